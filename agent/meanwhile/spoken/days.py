"""The day, or the repeating days, in a phrase."""

import calendar
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from meanwhile.spoken.remainder import Remainder
from meanwhile.spoken.saying import MONTHS, WEEKDAYS, listed

_LEAP_YEAR = 2000
_WEEKDAY = (
    r"(?:mon|tues?|wed(?:nes)?|thur?s?|fri|sat(?:ur)?|sun)(?:days?)?"  # its first 3 letters name it
)
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS).lower() + "|sept"
_YEAR = r"(?: (?:in )?(?P<year>[12]\d{3}|(?:19|20) \d\d))?"
_DATES = (
    rf"(?P<day>\d\d?)th (?:of )?(?P<month>{_MONTH}){_YEAR}",
    rf"(?P<month>{_MONTH}) (?:the )?(?P<day>\d\d?)(?:th|(?! [ap]m| o'clock)){_YEAR}",
    rf"(?P<day>\d\d?) (?:of )?(?P<month>{_MONTH}){_YEAR}",
    r"(?P<day>\d\d?)th(?: day)?",
)
_UNIT = r"(day|week|month|year)s?"
_NEAR = {"day after tomorrow": 2, "day before yesterday": -2, "tomorrow": 1, "yesterday": -1}
_GROUPS = {"weekday": (0, 1, 2, 3, 4), "weekend": (5, 6)}


@dataclass(frozen=True)
class Days:
    """What a phrase says about the day, or about the days on which something repeats."""

    weekdays: tuple[int, ...] = ()
    day: int | None = None
    month: int | None = None
    year: int | None = None
    which: str | None = None
    """The word before a weekday or a date: this, next or last."""
    shift_days: int = 0
    shift_months: int = 0
    period: tuple[str, int] | None = None
    """The week, month or year to look in: "next week" is ("week", 1)."""
    every: tuple[str, int] | None = None
    """The unit and the step of a repeat."""

    def counted_from(self, today: date) -> Iterator[date]:
        """The dates that may be meant, the likeliest first; or all those of a repeat."""
        if self.every:
            return self._repeated(today, *self.every)
        shift = timedelta(days=self.shift_days)
        return (_months_on(day, self.shift_months) + shift for day in self._single(today))

    def repeat_in_words(self) -> str:
        if not self.every:
            return ""
        unit, step = self.every
        every = {1: f"every {unit}", 2: f"every other {unit}"}.get(step, f"every {step} {unit}s")
        if self.weekdays:
            names = listed([WEEKDAYS[each] for each in self.weekdays])
            names = "weekday" if self.weekdays == _GROUPS["weekday"] else names
            return every.replace("week", names) if step < 3 else f"{every} on {names}"
        if self.day and self.month:
            return f"{every} on {MONTHS[self.month - 1]} {self.day}"
        if self.day:
            suffix = {1: "st", 2: "nd", 3: "rd"}.get(0 if 10 < self.day < 14 else self.day % 10)
            return f"{every} on the {self.day}{suffix or 'th'}"
        return every

    def _single(self, today: date) -> list[date]:
        if self.year and self.month and self.day:
            return [date(self.year, self.month, self.day)]
        start = self._start(today)
        if not (self.weekdays or self.day):
            return [start]
        way = -1 if self.which == "last" else 1
        first = int(self.which in ("next", "last"))
        scanned = (start + timedelta(days=way * n) for n in range(first, 9 * 366))
        return list(itertools.islice(filter(self._fits, scanned), 1 if self.period or first else 2))

    def _start(self, today: date) -> date:
        if not self.period:
            return today
        unit, count = self.period
        if unit == "week":
            return today + timedelta(days=7 * count - (today.weekday() if self.weekdays else 0))
        if self.day:
            today = today.replace(day=1, month=1 if unit == "year" else today.month)
        return _months_on(today, count * (12 if unit == "year" else 1))

    def _fits(self, day: date) -> bool:
        if self.day:  # beside a date, a weekday is only a remark
            return day.day == self.day and self.month in (None, day.month)
        return day.weekday() in self.weekdays

    def _repeated(self, today: date, unit: str, step: int) -> Iterator[date]:
        start = today + timedelta(days=self.shift_days)
        for count in itertools.count(step=step):
            if unit == "day":
                yield start + timedelta(days=count)
            elif unit == "week":
                week = [start + timedelta(days=7 * count + n) for n in range(7)]
                yield from filter(self._fits, week) if self.weekdays else week[:1]
            else:
                first = start.replace(day=1, month=self.month or start.month)
                months = count * (12 if unit == "year" else 1)
                yield _months_on(first, months, self.day or start.day)


def take_days(words: Remainder) -> Days | None:
    before = words.text
    every = _take_repeat(words)
    shift_days, shift_months = _take_shift(words)
    period = words.take(r"(this|next|last) (week|month|year)")
    day, month, year = _take_date(words)
    weekdays, plural = _take_weekdays(words)
    which = words.take(r"(this|next|last)(?: coming)?|coming") if weekdays or day else None
    if words.take("every" if weekdays or day else r"every(?= [a-z])") or plural:
        every = every or ("day", 1)
    if every and ((weekdays and (day or every[0] in ("month", "year"))) or period or which):
        raise ValueError("I cannot repeat that way. Say the weekdays, or the day of the month")
    if every and (weekdays or day):
        every = ("year" if month else "month" if day else "week", every[1])
    if (weekdays or day) and not every and re.search(r"\b(tomorrow|yesterday)\b", before):
        raise ValueError("That names two days. Say just one")
    words.take("today")
    if words.text == before:
        return None
    shown = (period[2], {"this": 0, "next": 1, "last": -1}[period[1]]) if period else None
    return Days(
        weekdays,
        day,
        month,
        year,
        which[1] if which else None,
        shift_days,
        shift_months,
        shown,
        every,
    )


def _take_repeat(words: Remainder) -> tuple[str, int] | None:
    if found := words.take(rf"every (?:(\d+) )?{_UNIT}"):
        if not 1 <= int(found[1] or 1) <= 365:
            raise ValueError(f"I cannot repeat {found[0]}")
        return found[2], int(found[1] or 1)
    if found := words.take(rf"every ([2-9])(?= {_WEEKDAY})"):
        return "week", int(found[1])
    return None


def _take_shift(words: Remainder) -> tuple[int, int]:
    days = months = 0
    if near := words.take("|".join(_NEAR)):
        days = _NEAR[near[0]]
    if found := words.take(
        rf"(\d{{1,4}}|a) {_UNIT}'?(?: time)?(?: (ago|before|from now|from|after))?"
    ):
        count = (1 if found[1] == "a" else int(found[1])) * (
            -1 if found[3] in ("ago", "before") else 1
        )
        days += count * {"day": 1, "week": 7}.get(found[2], 0)
        months = count * {"month": 1, "year": 12}.get(found[2], 0)
    if abs(months) > 1200:
        raise ValueError("That is more than a hundred years away")
    return days, months


def _take_date(words: Remainder) -> tuple[int | None, int | None, int | None]:
    found = next(filter(None, map(words.take, _DATES)), None)
    if not found:
        return None, None, None
    said = found.groupdict()
    month = _index(said["month"], MONTHS) + 1 if "month" in said else None
    year = int(said["year"].replace(" ", "")) if said.get("year") else None
    try:
        return date(year or _LEAP_YEAR, month or 1, int(said["day"])).day, month, year
    except ValueError:
        raise ValueError("There is no such date") from None


def _take_weekdays(words: Remainder) -> tuple[tuple[int, ...], bool]:
    """The weekdays, and whether they were said as a habit: "on Mondays"."""
    if span := words.take(rf"(?:from )?({_WEEKDAY}) (?:to|through|thru|till) ({_WEEKDAY})"):
        first, last = _index(span[1], WEEKDAYS), _index(span[2], WEEKDAYS)
        return tuple(sorted((first + n) % 7 for n in range((last - first) % 7 + 1))), True
    if group := words.take(r"(weekday|weekend)(s?)"):
        return _GROUPS[group[1]], bool(group[2])
    if found := words.take(rf"{_WEEKDAY}(?: (?:and )?{_WEEKDAY})*"):
        names = re.findall(_WEEKDAY, found[0])
        weekdays = tuple(sorted({_index(name, WEEKDAYS) for name in names}))
        return weekdays, found[0].endswith("days") or len(weekdays) > 1
    return (), False


def _index(word: str, names: tuple[str, ...]) -> int:
    return [name[:3].lower() for name in names].index(word[:3])


def _months_on(start: date, months: int, day: int | None = None) -> date:
    """A month that lacks the day gives its last."""
    year, month = divmod(start.year * 12 + start.month - 1 + months, 12)
    return date(year, month + 1, min(day or start.day, calendar.monthrange(year, month + 1)[1]))
