"""Whether the words after a town's name, as in "Austin, TX", describe a place."""

import re
import unicodedata

# The service's name or country code for a region, and then what else people call it.
_OTHER_NAMES = """
    GB=UK,Britain,Great Britain; US=USA,America,United States of America; NL=Holland; AE=UAE;
    CZ=Czech Republic,Czechia; TR=Turkey,Turkiye; KR=Korea; CI=Ivory Coast; MM=Burma; IE=Eire;
    Alabama=AL; Alaska=AK; Arizona=AZ; Arkansas=AR; California=CA; Colorado=CO; Connecticut=CT;
    Delaware=DE; District of Columbia=DC; Washington, D.C.=DC; Florida=FL; Georgia=GA; Hawaii=HI;
    Idaho=ID; Illinois=IL; Indiana=IN; Iowa=IA; Kansas=KS; Kentucky=KY; Louisiana=LA; Maine=ME;
    Maryland=MD; Massachusetts=MA; Michigan=MI; Minnesota=MN; Mississippi=MS; Missouri=MO;
    Montana=MT; Nebraska=NE; Nevada=NV; New Hampshire=NH; New Jersey=NJ; New Mexico=NM;
    New York=NY; North Carolina=NC; North Dakota=ND; Ohio=OH; Oklahoma=OK; Oregon=OR;
    Pennsylvania=PA; Rhode Island=RI; South Carolina=SC; South Dakota=SD; Tennessee=TN; Texas=TX;
    Utah=UT; Vermont=VT; Virginia=VA; Washington=WA; West Virginia=WV; Wisconsin=WI; Wyoming=WY;
    Alberta=AB; British Columbia=BC; Manitoba=MB; New Brunswick=NB; Nova Scotia=NS; Nunavut=NU;
    Newfoundland and Labrador=NL,Newfoundland; Northwest Territories=NT; Ontario=ON; Quebec=QC;
    Prince Edward Island=PE,PEI; Saskatchewan=SK; Yukon=YT;
    Australian Capital Territory=ACT; New South Wales=NSW; Northern Territory=NT; Queensland=QLD;
    South Australia=SA; Tasmania=TAS; Victoria=VIC; Western Australia=WA
"""


def plain(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.casefold())
    found = re.findall(r"\w+", re.sub(r"[.\u0300-\u036f]", "", letters))
    return " ".join(word for word in found if word not in ("the", "state", "county", "of"))


OTHER_NAMES = {
    plain(name): [plain(other) for other in others.split(",")]
    for name, others in (entry.split("=") for entry in _OTHER_NAMES.split(";"))
}


def describes(said: str, regions: list[str]) -> bool:
    """Whether each word of `said` is part of a name for one of a place's `regions`."""
    names = {plain(region) for region in regions} - {""}
    names.update(*(OTHER_NAMES.get(name, ()) for name in list(names)))
    any_name = "|".join(map(re.escape, names))
    return bool(re.fullmatch(f"(?:(?:{any_name}) ){{1,4}}", f"{plain(said).removeprefix('in ')} "))
