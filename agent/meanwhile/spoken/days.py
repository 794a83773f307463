"""The days that a phrase names. Where it names one in two ways, they must agree."""

import calendar
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta

from meanwhile.spoken.pieces import NEAR_DAYS, WEEKDAY, Piece, UnreadableError, of_kind, only
from meanwhile.spoken.saying import MONTHS, WEEKDAYS, in_words
from meanwhile.spoken.unclear import UnclearError

DAY = timedelta(days=1)
DAY_KINDS = ("near", "shift", "period", "last", "nth", "date", "month", "weekdays")
WORKDAYS = (0, 1, 2, 3, 4)
_GROUPS = {"weekday": WORKDAYS, "weekend": (5, 6), "day": tuple(range(7))}
_LEAP_YEAR = 2000
_NO_SUCH_DATE = "There is no such date. Which day do you mean?"


@dataclass(frozen=True)
class Shift:
    """A distance on the calendar."""

    days: int = 0
    months: int = 0

    @staticmethod
    def read(piece: Piece) -> "Shift":
        count = piece.count * (-1 if piece["way"] in ("ago", "before") else 1)
        days = count * {"day": 1, "week": 7}.get(piece["unit"], 0)
        months = count * {"month": 1, "year": 12}.get(piece["unit"], 0)
        if abs(months) > 1200:
            raise UnclearError("That is more than a hundred years away. When do you mean?")
        return Shift(days, months)

    def of(self, start: date) -> date:
        """A month that lacks the day gives its last."""
        year, month = divmod(start.year * 12 + start.month - 1 + self.months, 12)
        last = last_of_month(date(year, month + 1, 1))
        return last.replace(day=min(start.day, last.day)) + self.days * DAY


@dataclass(frozen=True)
class Day:
    """What a phrase says about one day, or about a stretch such as "next week"."""

    weekdays: tuple[int, ...] = ()
    places: tuple[int, ...] = ()
    """Which of the month's `weekdays`: 1 for the first, -1 for the last."""
    day: int = 0
    month: int = 0
    year: int = 0
    which: str = ""
    """The word before a weekday or a date: this, next or last."""
    period: tuple[str, int] | None = None
    """The week, month or year to look in: "next week" is ("week", 1)."""
    away: Shift | None = None
    """From today: "tomorrow", "in two weeks"."""
    offset: Shift = Shift()
    """From the day that the rest names: "two days before Christmas"."""

    @property
    def is_stretch(self) -> bool:
        return not (self.weekdays or self.day or self.away)

    @property
    def comes_again(self) -> bool:
        """True of "Sunday" and "May 3", and not of "next Sunday" or "tomorrow"."""
        return not (self.away or self.which or self.period or self.year or self.offset != Shift())

    def dates(self, today: date) -> list[date]:
        """The dates that may be meant, the likeliest first."""
        return [self.offset.of(day) for day in self._dates(today)]

    def bounds(self, today: date) -> tuple[date, date]:
        """Its first and last day."""
        if self.is_stretch:
            return self._stretch(today)
        first = self.dates(today)[0]
        return first, first + DAY * (self.weekdays == (5, 6) and first.weekday() == 5)

    def fits(self, day: date) -> bool:
        return (
            self.day in (0, day.day)
            and self.month in (0, day.month)
            and self.year in (0, day.year)
            and (not self.weekdays or day.weekday() in self.weekdays)
            and (not self.places or self._has_place(day))
        )

    def _has_place(self, day: date) -> bool:
        month = _days_between(day.replace(day=1), last_of_month(day))
        alike = [each for each in month if each.weekday() in self.weekdays]
        return bool({alike.index(day) + 1, alike.index(day) - len(alike)} & set(self.places))

    def _dates(self, today: date) -> list[date]:
        if self.away:
            return [self._agreeing(self.away.of(today), today)]
        if self.is_stretch:
            unit, count = self.period or ("week", 0)
            months = count * {"month": 1, "year": 12}.get(unit, 0)
            return [Shift(7 * count * (unit == "week"), months).of(today)]
        if self.weekdays and self.day:
            return [self._agreeing(replace(self, weekdays=())._dates(today)[0], today)]
        if self.period or self.year:
            days = _days_between(*self._stretch(today))
        else:
            way = -1 if self.which == "last" else 1
            first = int(self.which in ("next", "last"))
            if self.weekdays == (5, 6) and self.which == "next" and today.weekday() == 5:
                first = 2
            days = (today + way * n * DAY for n in range(first, 29 * 366))
        if found := list(itertools.islice(filter(self.fits, days), 2)):
            return found
        raise UnclearError(_NO_SUCH_DATE)

    def _agreeing(self, day: date, today: date) -> date:
        if self.fits(day):
            return day
        if self.away and not self.day:
            other = replace(self, away=None)._dates(today)[0]
            later = self.away.of(other)
            is_whole_weeks = self.away.days and not self.away.days % 7
            if is_whole_weeks and later.isocalendar()[:2] == day.isocalendar()[:2]:
                return later  # "on Friday in two weeks"
            if is_whole_weeks:
                day, other = later - 7 * DAY, later
        elif self.away:
            other = replace(self, away=None, weekdays=())._dates(today)[0]
        else:
            other = replace(self, day=0, month=0, year=0, period=None)._dates(day - 3 * DAY)[0]
        one, two = (in_words(each).rpartition(",")[0] for each in (day, other))
        raise UnclearError(f"Do you mean {one}{f', or {two}' if two != one else ''}?")

    def _stretch(self, today: date) -> tuple[date, date]:
        unit, count = self.period or ("", 0)
        if unit == "week":
            monday = today + (7 * count - today.weekday()) * DAY
            return monday, monday + 6 * DAY
        if unit == "month":
            first = Shift(months=count).of(today.replace(day=1))
            return first, last_of_month(first)
        year = self.year or today.year + (count if unit else self.month < today.month)
        return date(year, self.month or 1, 1), last_of_month(date(year, self.month or 12, 1))


def read_days(pieces: list[Piece]) -> tuple[Day, ...]:
    """One for each that "and" joins."""
    groups: list[list[Piece]] = [[]]
    for piece in of_kind(pieces, "and", *DAY_KINDS):
        if piece.kind == "and":
            groups.append([])
        else:
            groups[-1].append(piece)
    days = [read_day(group) for group in groups if group]
    if days[1:] and of_kind(pieces, "shift", "period", "month"):
        raise UnreadableError  # it may belong to one of them, or to all
    # In "the 3rd and 5th of May", both are in May.
    dated = [day for day in days if day.day]
    for field in ("month", "year"):
        said = {getattr(day, field) for day in dated}
        if 0 in said and len(said) > 2:
            raise UnreadableError
    month, year = (max((getattr(d, name) for d in dated), default=0) for name in ("month", "year"))
    return tuple(
        replace(day, month=day.month or month, year=day.year or year) if day.day else day
        for day in days
    )


def read_day(pieces: list[Piece]) -> Day:
    day = Day()
    if named := only(pieces, "weekdays", "nth", "last"):
        day = Day(_weekdays(named), _places(named), which=named["which"])
    if dated := only(pieces, "date", "month"):
        month = _index(dated["month"], MONTHS) + 1 if dated["month"] else 0
        number, year = int(dated["day"] or 0), int(dated["year"].replace(" ", "") or 0)
        try:
            date(year or _LEAP_YEAR, month or 1, number if dated["day"] else 1)
        except ValueError:
            raise UnclearError(_NO_SUCH_DATE) from None
        day = replace(day, day=number, month=month, year=year, which=dated["which"] or day.which)
    if period := only(pieces, "period") or (named if named and named["unit"] else None):
        day = replace(day, period=(period["unit"], {"next": 1, "last": -1}.get(period["which"], 0)))
        if day.places and period["unit"] == "year" and not day.month:
            day = replace(day, month=12 if named and named.kind == "last" else 0)
        if (day.places and period["unit"] == "week") or day.year:
            raise UnreadableError
    if near := only(pieces, "near"):
        day = replace(day, away=Shift(NEAR_DAYS[near["near"]]))
    if shift := only(pieces, "shift"):
        day = _shifted(day, shift, is_first=pieces[0] is shift)
    if day.period and day.away:
        raise UnreadableError
    return day


def _shifted(day: Day, shift: Piece, is_first: bool) -> Day:
    is_alone = day == Day()
    if shift["way"] in ("before", "after", "from"):
        if is_alone or not is_first or day.is_stretch:
            raise UnreadableError
        return replace(day, offset=Shift.read(shift))
    if not (is_alone or shift["lead"] or shift["way"] or day.day) and shift["unit"] == "week":
        return replace(day, offset=Shift.read(shift))  # "a week on Friday"
    if day.away or not (is_alone or shift["lead"] in ("in ", "after ") or shift["way"]):
        raise UnreadableError
    return replace(day, away=Shift.read(shift))


def last_of_month(day: date) -> date:
    return day.replace(day=calendar.monthrange(day.year, day.month)[1])


def _days_between(first: date, last: date) -> Iterator[date]:
    return (first + n * DAY for n in range((last - first).days + 1))


def _weekdays(piece: Piece) -> tuple[int, ...]:
    if piece["first"]:
        first, last = _index(piece["first"], WEEKDAYS), _index(piece["to"], WEEKDAYS)
        return tuple(sorted((first + n) % 7 for n in range((last - first) % 7 + 1)))
    names = piece["names"] or "day"
    return _GROUPS.get(names.removesuffix("s")) or tuple(
        sorted({_index(name, WEEKDAYS) for name in re.findall(WEEKDAY, names)})
    )


def _places(piece: Piece) -> tuple[int, ...]:
    words = re.findall(r"\d|last", "last" if piece.kind == "last" else piece["places"])
    return tuple(-1 if word == "last" else int(word) for word in words)


def _index(word: str, names: tuple[str, ...]) -> int:
    return [name[:3].lower() for name in names].index(word[:3])
