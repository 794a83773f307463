"""The time and the date, here and elsewhere."""

import re
import unicodedata
from contextlib import suppress
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache
from importlib.resources import files
from typing import Annotated
from zoneinfo import ZoneInfo

from meanwhile import MeanwhileError, RunContext, Scheduler, Tools
from meanwhile.spoken import When, in_words, with_digits

tools = Tools()

Place = Annotated[str, "Empty for here"]
HERE = ("", "here", "local", "my", "mine", "me")
# The zone database names one city for each zone. These are other names that people use.
OTHER_NAMES = {
    "UTC": "utc,gmt,zulu,greenwich mean",
    "Europe/London": "uk,united kingdom,britain,great britain,england,scotland,wales,bst,british,"
    "manchester,birmingham,liverpool,leeds,bristol,edinburgh,glasgow,cardiff,belfast",
    "Europe/Berlin": "cet,cest,central european,munich,hamburg,frankfurt,cologne",
    "Europe/Madrid": "spain,barcelona,valencia,seville",
    "Europe/Lisbon": "portugal,porto",
    "Europe/Paris": "lyon,marseille,nice",
    "Europe/Rome": "milan,venice,florence,naples",
    "Europe/Zurich": "geneva,bern",
    "Europe/Amsterdam": "holland,rotterdam",
    "Europe/Prague": "czechia",
    "Europe/Kyiv": "ukraine,kiev",
    "Europe/Moscow": "st petersburg,saint petersburg",
    "Europe/Istanbul": "ankara,turkiye",
    "America/New_York": "eastern,est,edt,et,east coast,nyc,washington dc,dc,boston,miami,atlanta,"
    "philadelphia,orlando,pittsburgh,baltimore,charlotte,florida,massachusetts,new jersey,ohio,"
    "pennsylvania,virginia,north carolina,south carolina,michigan,maryland,connecticut,maine",
    "America/Chicago": "central,cst,cdt,ct,dallas,houston,austin,san antonio,new orleans,nashville,"
    "minneapolis,st louis,texas,illinois,minnesota,wisconsin,louisiana,missouri,alabama,iowa",
    "America/Denver": "mountain,mst,mdt,salt lake city,colorado,utah,new mexico,montana",
    "America/Phoenix": "arizona",
    "America/Los_Angeles": "pacific,pst,pdt,pt,west coast,la,san francisco,san diego,seattle,"
    "las vegas,vegas,portland,sacramento,california,oregon,nevada,washington state",
    "America/Anchorage": "alaska",
    "Pacific/Honolulu": "hawaii",
    "America/Toronto": "montreal,ottawa,quebec,ontario",
    "America/Edmonton": "calgary,alberta",
    "America/Sao_Paulo": "rio,rio de janeiro,brasilia",
    "America/Santiago": "chile",
    "America/Guayaquil": "ecuador,quito",
    "Africa/Johannesburg": "cape town,durban,pretoria",
    "Asia/Jerusalem": "tel aviv",
    "Asia/Dubai": "uae,abu dhabi",
    "Asia/Qatar": "doha",
    "Asia/Karachi": "islamabad,lahore",
    "Asia/Kolkata": "ist,delhi,new delhi,mumbai,bombay,bangalore,bengaluru,chennai,hyderabad,pune",
    "Asia/Shanghai": "china,beijing,shenzhen,guangzhou",
    "Asia/Ho_Chi_Minh": "hanoi,saigon",
    "Asia/Makassar": "bali",
    "Asia/Seoul": "korea",
    "Asia/Tokyo": "jst,osaka,kyoto",
    "Australia/Sydney": "aest,aedt,canberra",
    "Pacific/Auckland": "new zealand,wellington,christchurch",
}
SHORT_NAMES = dict.fromkeys(("us", "usa", "america", "states"), "united states")

TIME = (
    "(what time is it|[tell me] what (time it|the time) is|(what is|tell me) the [current] time)"
    " [now|right now]"
)
DAY = "(day|date|day of the week)"


@tools.action(
    "Tell the time, here or in another place",
    read_only=True,
    idempotent=True,
    phrases=[f"{TIME} [in {{place}}]", "(do you have|have you got) the time"],
)
def clock_time(scheduler: Scheduler, ctx: RunContext, place: Place = "") -> str:
    place = narrowed(place, scheduler.now(), ctx)
    zone, now = zone_of(place), scheduler.now()
    if zone is None:
        return f"It is {in_words(now.time())}."
    there = now.astimezone(zone)
    gap = there.replace(tzinfo=None) - now.replace(tzinfo=None)
    way = "ahead" if gap > timedelta() else "behind"
    compared = f"{in_words(gap)} {way}" if gap else "the same as here"
    return f"It is {beside(there, now)} in {place}, {compared}."


@tools.action(
    "Tell the date and weekday of today or another day",
    read_only=True,
    idempotent=True,
    phrases=[
        "(what is|tell me) (the|today's) date [today]",
        f"what ({DAY}|month|year) is (it|it today|today)",
        f"what {DAY} (is|was) [it] {{day}}",
        f"what ({DAY}|time) will it be {{day}}",
        f"what {DAY} does {{day}} fall on",
    ],
)
def clock_date(scheduler: Scheduler, day: When | None = None) -> str:
    now = scheduler.now()
    if day and day.has_time:
        return f"That is {in_words(day.resolve(now).astimezone(), now.date())}."
    meant = day.day(now.date()) if day else now.date()
    opening = "Today is" if meant == now.date() else "That is" if meant > now.date() else "That was"
    return f"{opening} {in_words(meant)}."


@tools.action(
    "Tell how far off a date or an hour of the day is",
    read_only=True,
    idempotent=True,
    phrases=["how (long|many (days|hours|minutes|weeks)) [is it|are there] (until|till) {when}"],
)
def clock_until(when: When, scheduler: Scheduler) -> str:
    now = scheduler.now()
    if when.has_time:
        moment = when.resolve(now).astimezone()
        gap, named = moment - now.replace(second=0, microsecond=0), in_words(moment, now.date())
    else:
        day = when.day(now.date())
        gap, named = day - now.date(), in_words(day, now.date())
    if not gap:
        return f"That is {named}."
    if gap < timedelta():
        return f"That was {in_words(gap)} ago, {named}."
    return f"That is in {in_words(gap)}, {named}."


@tools.action(
    "Convert a time of day between time zones",
    read_only=True,
    idempotent=True,
    phrases=[
        "what time is {time} in {to_place}",
        "what time is it in {to_place} when it is {time} (here|in {from_place})",
        "(what is|what time is|convert) {time} {from_place} time (in|to) {to_place}",
    ],
)
def clock_convert(
    time: When, scheduler: Scheduler, ctx: RunContext, from_place: Place = "", to_place: Place = ""
) -> str:
    now = scheduler.now()
    from_place, to_place = narrowed(from_place, now, ctx), narrowed(to_place, now, ctx)
    source, target = zone_of(from_place), zone_of(to_place)
    if not is_one_time(time):
        time = with_time_of_day(time, ctx.ask("Which time of day should I convert?").rstrip(".!"))
    start = time.resolve(now.astimezone(source))
    start = (start if start.tzinfo else start.replace(tzinfo=source)).astimezone(source)
    return (
        f"{in_words(start.time())} {f'in {from_place}' if source else 'here'} is "
        f"{beside(start.astimezone(target), start)} {f'in {to_place}' if target else 'here'}."
    )


def beside(moment: datetime, other: datetime) -> str:
    """The time of day, with its weekday if that is not the other's."""
    weekday = in_words(moment.date()).partition(",")[0]
    return in_words(moment.time()) + ("" if moment.date() == other.date() else f" on {weekday}")


def is_one_time(time: When) -> bool:
    return time.has_time and not time.repeats.endswith("times")


def with_time_of_day(time: When, answer: str) -> When:
    day = "" if time.repeats else time.words
    for words in (f"{day} at {answer}", f"{day} {answer}"):
        with suppress(ValueError):
            if is_one_time(whole := When.read(words.strip())):
                return whole
    raise MeanwhileError(f"I could not read {answer} as a time of day.")


def narrowed(place: str, now: datetime, ctx: RunContext) -> str:
    """The place, or the user's choice of city where its clocks differ."""
    while len({now.astimezone(ZoneInfo(key)).utcoffset() for key in zone_keys(plain(place))}) > 1:
        city = ctx.ask(f"There are several time zones in {place}. Which city?")
        place = re.sub(r"(?i)^in |[.!?]+$", "", city.strip())
    return place


def zone_of(place: str) -> tzinfo | None:
    """None is this computer's zone."""
    signed = with_digits(place).replace("plus", "+").replace("minus", "-").replace(" ", "")
    if found := re.fullmatch(r"(?:utc|gmt)([+-])(1[0-4]|0?\d)(?::([0-5]\d))?", signed):
        offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return timezone(offset if found[1] == "+" else -offset)
    if plain(place) in HERE:
        return None
    if not (keys := zone_keys(plain(place))):
        raise MeanwhileError(f"I don't know where {place} is. Name its country or a large city.")
    return ZoneInfo(keys[0])


def zone_keys(name: str) -> list[str]:
    known = places()
    if keys := known.get(SHORT_NAMES.get(name, name)) or known.get(name.removesuffix(" city")):
        return keys
    # "Paris, France" is in France, and "Paris, Texas" in Texas.
    for gap in re.finditer(" ", name):
        region = name[gap.end() :]
        if around := known.get(SHORT_NAMES.get(region, region)):
            return [key for key in known.get(name[: gap.start()], []) if key in around] or around
    return []


@cache
def places() -> dict[str, list[str]]:
    zones = table("zone.tab")
    known: dict[str, list[str]] = {}
    for _, _, key, *_ in zones:
        known[plain(key)] = known[plain(key.rpartition("/")[2])] = [key]
    for code, country in table("iso3166.tab"):
        name = re.sub(r"(.+) \((North|South)\)", r"\2 \1", country).partition(" (")[0]
        known.setdefault(plain(name), [row[2] for row in zones if row[0] == code])
    return known | {name: [key] for key, names in OTHER_NAMES.items() for name in names.split(",")}


def table(name: str) -> list[list[str]]:
    lines = files("tzdata.zoneinfo").joinpath(name).read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]


def plain(name: str) -> str:
    letters = re.sub(r"[\u0300-\u036f.'\u2019]", "", unicodedata.normalize("NFKD", name.lower()))
    words = re.findall(r"[^\W_]+", letters)
    noise = ("the", "and", "time", "zone", "timezone", "standard", "daylight")
    return " ".join(word for word in words if word not in noise)
