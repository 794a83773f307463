"""Cuts a phrase about time into pieces. Every word belongs to one, or the phrase is refused."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from meanwhile.spoken.numbers import ORDINAL_WORDS, without_fractions
from meanwhile.spoken.saying import MONTHS, in_words
from meanwhile.spoken.unclear import UnclearError

WEEKDAY = r"(?:mon|tues?|wed(?:nes|s)?|thur?s?|fri|sat(?:ur)?|sun)(?:days?)?"
NEAR_DAYS = {"today": 0, "tomorrow": 1, "yesterday": -1}
_MONTH = "(?:" + "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS).lower() + "|sept)"
_YEAR = r"(?: (?:in )?(?P<year>[12]\d{3}|(?:19|20) \d\d)(?! ?[ap]m))?"
_UNIT = r"(?P<unit>day|week|month|year)s?"
_PART = r"(?:early |late )?(?P<part>morning|lunchtime|afternoon|evening|night)"
_WHICH = r"(?:(?P<which>this|next|last) )?(?:coming )?"
_HOUR = r"(?P<hour>\d\d?|noon|midday|midnight)"
_OF_PART = rf"(?: (?:in the|at) {_PART}(?! at \d))?"
_HALF = rf"(?: o'?clock)?(?: ?(?P<half>[ap])m)?{_OF_PART}(?: sharp| exactly)?"
_NO_CLOCK = r"(?![:.]\d| ?[ap]m| o'?clock)"
_SHORT = r"(?:(?:[\d.]+|an?|half|quarters?|of|couple) )*(?:hour|hr|minute|min|sec(?:ond)?)s?"
_SHORT_LENGTH = rf"(?P<length>{_SHORT}(?: (?:and )?{_SHORT})?(?: and a (?:half|quarter))?)"
_AMOUNT = r"(?:the (?:next |following ))?(?:next (?=\d))?(?P<count>\d{1,4} |a |a couple (?:of )?)?"
_NTH = r"(?:[1-5]th|last)"
_PLACES = rf"(?P<places>{_NTH}(?:(?: [1-5]th)* and (?:the )?{_NTH})?)"
_AT = r"(?:(?:at|on|by|for) )?(?:(?:around|about|exactly) )?"
_ON = r"(?:(?:on|at|by|for|around|about) )?(?:the )?"
_IN = r"(?:(?:in|of|during|for|by) )?(?:the )?"


def _weeks_and_days(found: re.Match[str]) -> str:
    weeks, days = (int(count.replace("a", "1")) for count in found.groups())
    return f"{7 * weeks + days} days"


_SPELLINGS: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"(?<![a-z])([ap])\.? ?m\b\.?", r"\1m"),
    (rf"\b(\d\d?)\.(?= (?:of )?{_MONTH}\b)", r"\1th"),
    (rf"\b({WEEKDAY}) ?[-\u2013] ?(?={WEEKDAY}\b)", r"\1 to "),
    (r"(?<=\d)-(?=\d\b|\d\d? ?[ap]m)|(?<=[ap]m) ?- ?(?=\d)", " until "),
    (r"[,-]|(?<=[a-z])\.", " "),
    (r" +", " "),
    (r"\bo clock\b", "o'clock"),
    (r"\b(?:oh|o|0) (?=\d)", "0"),
    (r"(?<=\d)(?:st|nd|rd)\b", "th"),
    (r"\b(?:christmas|xmas) eve\b", "december 24th"),
    (r"\b(?:christmas|xmas)(?: day)?\b", "december 25th"),
    (r"\bboxing day\b", "december 26th"),
    (r"\bnew year'?s eve\b", "december 31th"),
    (r"\bnew year(?:'?s)?(?: day)?\b", "january 1th"),
    (r"\bvalentine'?s(?: day)?\b", "february 14th"),
    (r"\bhallowe'?en\b", "october 31th"),
    (r"\b(?:later )?(?:tonight|this night)\b", "today night"),
    (r"\b(?:later )?this (?=morning|afternoon|evening|lunch)", "today "),
    (r"\blater today\b|^(?:right )?now$|(?<=starting )now\b", "today"),
    (r"\bfrom now on\b", "starting today"),
    (r"\blast night\b", "yesterday night"),
    (r"\blunch time\b|(?<=at )lunch\b", "lunchtime"),
    (r"\btwice\b", "2 times"),
    (r"\bonce (?:an?|per|every|each|(?=daily|weekly))\b|\beach\b", "every "),
    (r"\btimes (?:an?|per)\b", "times every"),
    (r" +", " "),
    (r"\bevery other\b|\b(?:on )?alternate\b", "every 2"),
    (r"\bevery (\d+)th(?= (?:day(?! of)|week|month|year)\b)", r"every \1"),
    (r"\bevery fortnight\b|\bfortnightly\b", "every 2 weeks"),
    (r"\ba fortnight\b", "2 weeks"),
    (r"\b(\d+|a) weeks? (?:and )?(\d+|a) days?\b", _weeks_and_days),
    (r"\b(?:every )?(?:daily|everyday)\b|\bevery single day\b", "every day"),
    (r"\bnightly\b", "every night"),
    (r"\bannually\b", "every year"),
    (r"\bquarterly\b", "every 3 months"),
    (r"\b(?:every )?(hour|week|month|year)ly\b", r"every \1"),
    (r"\b(?:week|work|working|business) ?day", "weekday"),
    (r"(day|weekend) (morning|afternoon|evening|night)s\b", r"\1s \2"),
    (r"\bbetween (.+?) and\b", r"from \1 until"),
    (rf"\b(from (?!{WEEKDAY} to {WEEKDAY})(?:(?!quarter).)+?) to\b", r"\1 until"),
]
# In "turn the heating on at 7" and "date night at 8", the time begins with "at".
_STRAY_START = r"(?:(?:morning|evening|night) (?:at|on|in|by)|of|on (?:today|tomorrow|next|this))\b"

_FORMS = [
    ("and", r"and(?: again| also| then)?"),
    ("once", r"(?:just |only )?once(?: only)?"),
    ("start", r"(?:and )?(?:start(?:ing)?|beginning)(?: from| in(?= [a-z]{3}))?|from|as of"),
    ("end", r"(?:and )?(?:(?:up )?(?:until|till?)|through|thru|up to|ending)(?: and including)?"),
    ("except", r"(?:except|but not|but|not|apart from|other than|excluding|skipping)"),
    ("count", r"(?:for )?(?:a total of )?(?P<count>\d{1,4}) times(?: in (?:all|total))?"),
    ("frequency", r"(?P<count>\d\d?) times(?= every (?:day|week|month|year)\b)"),
    ("every", rf"(?:of )?every (?:(?P<count>\d+) )?{_UNIT}"),
    ("every", r"every(?: (?P<count>[2-9])(?= [a-z]+(?:day|end|ing|ight)))?(?= [a-z]| \d\d?th)"),
    ("interval", rf"every {_SHORT_LENGTH}"),
    ("length", rf"for (?:the next )?{_SHORT_LENGTH}"),
    (
        "shift",
        rf"(?P<lead>in |for |after )?(?:(?P<count>\d{{1,4}}|a|a couple(?: of)?) ){_UNIT}'?"
        r"(?: time)?(?: (?P<way>ago|later|from now|before|after|from))?",
    ),
    ("shift", rf"(?:on |for )?(?:the )?{_UNIT} (?P<way>before|after)(?= .)"),
    ("length", rf"for {_AMOUNT}{_UNIT}(?: in a row| straight)?"),
    ("near", r"(?:(?:on|by|for) )?(?P<near>today|tomorrow|yesterday)"),
    ("period", rf"{_IN}(?P<which>this|next|last) (?P<unit>week|month|year)"),
    ("period", r"(?P<any_month>of|in) the (?P<unit>month)"),
    ("period", r"for the rest of (?:the|this) (?P<unit>week|month|year)"),
    ("last", rf"{_ON}end(?: of the (?P<unit>month|year)|(?= of))"),
    ("date", rf"{_ON}{_WHICH}(?P<day>\d\d?)th (?:day )?(?:of )?(?P<month>{_MONTH}){_YEAR}"),
    ("date", rf"{_ON}{_WHICH}(?P<month>{_MONTH}) (?:the )?(?P<day>\d\d?)(?:th|{_NO_CLOCK}){_YEAR}"),
    (
        "date",  # in "at 8 May 3", the 8 is the hour
        rf"{_ON}(?P<day>\d\d?) (?:of )?(?P<month>{_MONTH})"
        rf"(?! (?:the )?\d\d?(?:th\b|\b{_NO_CLOCK}(?! \d))){_YEAR}",
    ),
    ("date", rf"{_ON}{_WHICH}(?P<day>\d\d?)th(?: day)?"),
    ("month", rf"{_IN}(?P<month>{_MONTH}){_YEAR}"),
    ("weekdays", rf"(?:from |on )?(?P<first>{WEEKDAY}) (?:to|through|thru|till) (?P<to>{WEEKDAY})"),
    ("weekdays", rf"(?:{_ON}|over the |during the ){_WHICH}(?P<names>week(?:day|end)s?)"),
    ("weekdays", rf"{_ON}{_WHICH}(?P<names>{WEEKDAY}(?: (?:and )?(?:on )?{WEEKDAY})*)"),
    (
        "nth",
        rf"{_ON}{_PLACES} (?P<names>{WEEKDAY}|weekday|day)"
        rf"(?= (?:of|in) (?:the|every|this|next|{_MONTH})\b| every (?:\d+ )?month)",
    ),
    ("nth", rf"(?<=every ){_PLACES} (?P<names>{WEEKDAY})"),
    ("nth", rf"(?<=month ){_ON}(?P<places>{_NTH}) (?P<names>{WEEKDAY}|weekday|day)"),
    ("part", rf"(?:(?:in|at|on|by|for|around) )?(?:the )?{_PART}"),
    (
        "clock",
        rf"{_AT}(?:a )?(?P<by>half|quarter|5|10|2[05]|\d\d?(?= (?:min|past|after)))"
        rf"(?: min(?:ute)?s?)? (?P<way>past|after|to|till?|before) {_HOUR}{_HALF}",
    ),
    ("clock", rf"{_AT}(?P<by>half) {_HOUR}{_HALF}"),
    ("clock", rf"{_AT}12 (?:o'?clock )?(?P<hour>noon|midday|midnight)"),
    ("clock", rf"{_AT}{_HOUR}[:. ](?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?{_HALF}"),
    ("clock", rf"{_AT}(?P<hour>\d\d?)(?P<minute>[0-5]\d)(?: hours)?{_HALF}"),
    ("clock", rf"{_AT}{_HOUR}{_HALF}"),
]
_COMPILED = [(kind, re.compile(rf"(?:{form})(?= |$)")) for kind, form in _FORMS]


@dataclass(frozen=True)
class Piece:
    """A few words that say one thing about a time, such as "on May 3" or "except"."""

    kind: str
    words: str
    fields: dict[str, str]

    def __getitem__(self, name: str) -> str:
        return self.fields.get(name, "")

    @property
    def count(self) -> int:
        words = self["count"].strip()
        return int(words) if words.isdigit() else 2 if "couple" in words else 1


class UnreadableError(UnclearError):
    """The words fit together in no known way."""


def pieces_of(plain: str) -> list[Piece]:
    """From left to right, the longest form wins, and of equals the one that is listed last."""
    text, position, pieces = _one_spelling(plain), 0, []
    if re.match(_STRAY_START, text):
        raise UnreadableError
    while position < len(text):
        fitting = [
            (kind, found) for kind, form in _COMPILED if (found := form.match(text, position))
        ]
        if not fitting:
            raise UnreadableError
        kind, found = max(reversed(fitting), key=lambda each: each[1].end())
        pieces.append(Piece(kind, found[0], found.groupdict("")))
        position = found.end() + 1
    return pieces


def of_kind(pieces: list[Piece], *kinds: str) -> list[Piece]:
    return [piece for piece in pieces if piece.kind in kinds]


def only(pieces: list[Piece], *kinds: str) -> Piece | None:
    """A second one would have to be dropped, so it is refused."""
    found = of_kind(pieces, *kinds)
    if found[1:]:
        raise UnreadableError
    return found[0] if found else None


def _one_spelling(plain: str) -> str:
    """Every ordinal ends in "th"."""
    plain = re.sub(r"\b(\d{4})-(\d\d)-(\d\d)\b", _iso_date, plain)
    plain = re.sub(r"\b(\d\d?)([-/.])(\d\d?)\2(\d{4})\b", _date_in_figures, plain)
    plain = re.sub(
        rf"\b(?:([23]0)[ -])?({'|'.join(ORDINAL_WORDS)})\b",
        lambda found: f"{int(found[1] or 0) + ORDINAL_WORDS[found[2]]}th",
        without_fractions(plain),
    )
    for pattern, replacement in _SPELLINGS:
        plain = re.sub(pattern, replacement, plain)
    return plain.strip()


def _iso_date(found: re.Match[str]) -> str:
    return _date_in_words(*map(int, found.groups()))


def _date_in_figures(found: re.Match[str]) -> str:
    month, day = sorted((int(found[1]), int(found[3])))
    if month != day <= 12:
        raise UnclearError(f"Countries read {found[0]} differently. Which month do you mean?")
    return _date_in_words(int(found[4]), month, day)


def _date_in_words(year: int, month: int, day: int) -> str:
    try:
        return in_words(date(year, month, day)).partition(", ")[2].lower()
    except ValueError:
        raise UnclearError("There is no such date. Which day do you mean?") from None
