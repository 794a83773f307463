"""All that a phrase says about time, and the moments that follow from it."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from meanwhile.spoken.clock_times import HALF_DAY, ClockTime
from meanwhile.spoken.days import DAY, Day, Shift
from meanwhile.spoken.repeats import Repeat

SOON = timedelta(hours=3)
TODAY = Day(away=Shift())
_DEFAULT_TIME = ClockTime(timedelta(hours=9), exact=False)
_LONGEST_GAP = 40 * 366
"""Days after which the search for a repeat's next day ends."""


@dataclass(frozen=True)
class Limit:
    """Where a repeat starts or ends."""

    day: Day | None = None
    clock: ClockTime | None = None


@dataclass(frozen=True)
class Timing:
    """It is a `moment`, a `delay`, an `interval`, or `clocks` on `days` or on a `repeat`."""

    moment: datetime | None = None
    delay: timedelta | None = None
    interval: timedelta | None = None
    clocks: tuple[ClockTime, ...] = ()
    days: tuple[Day, ...] = ()
    repeat: Repeat | None = None
    start: Limit = Limit()
    end: Limit = Limit()
    length: Shift | timedelta | None = None
    """How long a repeat goes on, from its first moment."""
    count: int | None = None
    doubt: str = ""
    """A question, where the words have another likely meaning."""

    @property
    def listed_moments(self) -> int:
        """More than one in "tomorrow at 8 AM and 8 PM"."""
        return max(1, len(self.days)) * max(1, len(self.clocks))

    def moments(self, said_at: datetime, after: datetime, early: bool) -> Iterator[datetime]:
        """In order. A repeat may leave out those up to `after`."""
        if self.moment:
            return iter([self.moment])
        if self.delay:  # a sum in a zone would count wall-clock hours
            return iter([said_at.astimezone(UTC) + self.delay])
        if self.interval:
            return self._at_intervals(self.interval, said_at, after, early)
        now = said_at.replace(tzinfo=None)
        if self.repeat:
            return self._repeated(self.repeat, now, after.replace(tzinfo=None), early)
        clocks = self.clocks or (_DEFAULT_TIME,)
        days = self.days or (None,)
        if clocks[1:] and self.days:
            return iter(
                sorted({each for day in self.days for each in _on(day, clocks, now, early)})
            )
        return iter(sorted({_next(day, clock, now, early) for day in days for clock in clocks}))

    def first_day(self, today: date) -> date:
        if not (day := self.start.day):
            return today
        keeps_its_day = self.repeat and self.repeat.unit != "day" and not self.repeat.on
        return day.dates(today)[0] if keeps_its_day and day.period else day.bounds(today)[0]

    def last_day(self, today: date) -> date | None:
        if not (day := self.end.day):
            return None
        if not day.comes_again or day.is_stretch:
            return day.bounds(today)[1]
        return day.bounds(self.first_day(today) + DAY * (not day.day))[1]

    def offsets(self, early: bool) -> list[timedelta]:
        """A repeat's times of day."""
        return sorted({clock.likeliest(early) for clock in self.clocks or (_DEFAULT_TIME,)})

    def _repeated(
        self, repeat: Repeat, now: datetime, after: datetime, early: bool
    ) -> Iterator[datetime]:
        start, last = self.first_day(now.date()), self.last_day(now.date()) or date.max
        patterns = [each for each in repeat.exceptions if each.comes_again]
        breaks = [each.bounds(now.date()) for each in repeat.exceptions if not each.comes_again]
        offsets = self.offsets(early)

        def since(moment: datetime) -> Iterator[datetime]:
            day, gap = max(start, moment.date() - DAY), 0
            while day <= last and gap < _LONGEST_GAP:
                if (
                    repeat.falls_on(day, start)
                    and not any(each.fits(day) for each in patterns)
                    and not any(first <= day <= final for first, final in breaks)
                ):
                    gap = 0
                    yield from (at for each in offsets if (at := _at(day, each)) > moment)
                day, gap = day + DAY, gap + 1

        moments = itertools.islice(since(now), self.count) if self.count else since(after)
        if self.length and (first := next(since(now), None)):
            end = self._end_of_length(first)
            return itertools.takewhile(lambda moment: moment < end, moments)
        return moments

    def _at_intervals(
        self, interval: timedelta, said_at: datetime, after: datetime, early: bool
    ) -> Iterator[datetime]:
        now = said_at.replace(tzinfo=None)
        first = said_at.astimezone(UTC) + interval
        if self.start.clock:
            now = _next(self.start.day, self.start.clock, now, early)
            first = now.astimezone(UTC)
        last = datetime.max.replace(tzinfo=UTC)
        if self.end.clock:
            last = _next(self.end.day, self.end.clock, now, early).astimezone(UTC)
        elif day := self.last_day(said_at.date()):
            last = datetime.combine(day, time.max).astimezone(UTC)
        if self.length:
            last = min(last, self._end_of_length(first) - timedelta.resolution)
        if self.count:
            last = min(last, first + (self.count - 1) * interval)
        passed = max(0, (after.astimezone(UTC) - first) // interval)
        moments = (first + n * interval for n in itertools.count(passed))
        return itertools.takewhile(lambda moment: moment <= last, moments)

    def _end_of_length(self, first: datetime) -> datetime:
        if isinstance(self.length, Shift):
            return datetime.combine(self.length.of(first.date()), first.timetz())
        return first + (self.length or timedelta())


def _at(day: date, offset: timedelta) -> datetime:
    return datetime.combine(day, time()) + offset


def _on(day: Day, clocks: tuple[ClockTime, ...], now: datetime, early: bool) -> list[datetime]:
    """Several times that share one date."""
    choices = [[_at(on, each.likeliest(early)) for each in clocks] for on in day.dates(now.date())]
    return next((each for each in choices if min(each) > now), choices[0])


def _next(day: Day | None, clock: ClockTime, now: datetime, early: bool) -> datetime:
    """The likeliest moment that is still to come, or else the last that is past."""
    choices = list(_choices(day, clock, now, early))
    return next((moment for moment in choices if moment > now), choices[-1])


def _choices(day: Day | None, clock: ClockTime, now: datetime, early: bool) -> Iterator[datetime]:
    is_near, today = day in (None, TODAY), now.date()
    if clock.since_midnight >= DAY and is_near:
        # At half past midnight, "tonight at 1" is in half an hour.
        yield _at(today - DAY, clock.since_midnight)
    for on in day.dates(today) if day else (today, today + DAY):
        if clock.either_half and is_near and on == today:
            yield (first := _at(on, clock.since_midnight))
            if not early or day or first.hour < 4 or first + HALF_DAY - now < SOON:
                yield first + HALF_DAY
        else:
            yield _at(on, clock.likeliest(early))
