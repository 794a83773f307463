"""Moments and repeats, as a tool's parameter."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

from pydantic_core import core_schema

from meanwhile.spoken.days import Shift
from meanwhile.spoken.doubts import doubt_about
from meanwhile.spoken.grammar import read_timing
from meanwhile.spoken.numbers import tidied
from meanwhile.spoken.pieces import UnreadableError
from meanwhile.spoken.saying import in_words, listed
from meanwhile.spoken.timing import Timing
from meanwhile.spoken.unclear import UnclearError

_MAX_LISTED = 6


@dataclass(frozen=True)
class When:
    """A tool's parameter that takes "tomorrow at half past eight" or "every weekday at 7".

    Only `words` and the methods are public. To keep one, store its words and read them again
    with `When.read`. A method that meets a contradiction, such as a weekday that is not its
    date's, raises `MeanwhileError` with a question.
    """

    words: str
    _timing: Timing

    @staticmethod
    def read(words: str) -> "When":
        """Raises `ValueError` unless all of the words are understood."""
        return read_when(words)

    @property
    def has_day(self) -> bool:
        return bool(self._timing.days or self._timing.repeat or self._timing.moment)

    @property
    def has_time(self) -> bool:
        """False where `resolve` fills in the hour: 9 AM, or a usual one for "this evening"."""
        timing = self._timing
        is_exact = bool(timing.clocks) and all(clock.exact for clock in timing.clocks)
        return bool(is_exact or timing.delay or timing.interval or timing.moment)

    @property
    def lacks_am_or_pm(self) -> bool:
        return any(clock.either_half for clock in self._timing.clocks)

    @property
    def repeats(self) -> str:
        """Such as "every weekday". Empty for a single moment."""
        timing = self._timing
        if timing.interval:
            return "every " + re.sub(r"^1 (?=\w+$)", "", in_words(timing.interval))
        if timing.repeat:
            return timing.repeat.in_words()
        return f"{timing.listed_moments} times" if timing.listed_moments > 1 else ""

    def day(self, today: date) -> date:
        """The date that is meant, whatever the time of day."""
        if self._timing.days:
            return self._timing.days[0].dates(today)[0]
        return self.resolve(datetime.combine(today, time())).date() if self.has_day else today

    def resolve(
        self, said_at: datetime, *, after: datetime | None = None, early: bool = False
    ) -> datetime:
        """The moment that is meant. It is past only if the words say so, as "yesterday" does.

        It is naive, meaning the local wall clock, unless the words fix an instant, as "in an
        hour" does. `Scheduler.call_at` takes either.

        Args:
            said_at: The local time at which the words were said.
            after: For a repeat, the local time after which to look. By default, `said_at`.
            early: Lean to the morning where neither AM nor PM was said, as for an alarm.
        """
        if not self.repeats:
            return next(self._timing.moments(said_at, said_at, early))
        if moment := self.following(said_at, after or said_at, early=early):
            return moment
        raise UnclearError("None of those times is still to come. When do you mean?")

    def following(
        self, said_at: datetime, after: datetime, *, early: bool = False
    ) -> datetime | None:
        """As `resolve`, but None where no moment is left after `after`."""
        for moment in self._timing.moments(said_at, after, early):
            if moment > (after.astimezone() if moment.tzinfo else after.replace(tzinfo=None)):
                return moment
        return None

    def question(self, said_at: datetime, *, early: bool = False) -> str:
        """What to ask before acting on it, such as "Do you mean 8 AM or 8 PM?". Often empty."""
        try:
            first = self.resolve(said_at, early=early)
        except UnclearError as error:
            return str(error)
        first = first.astimezone() if first.tzinfo else first
        now = said_at.replace(tzinfo=None)
        return doubt_about(self._timing, now, first.replace(tzinfo=None), early)

    def described(self, said_at: datetime, today: date, *, early: bool = False) -> str:
        """All that was understood, but for a repeat's start: "every day at 8 AM for 7 days"."""
        timing = self._timing
        if timing.interval:
            return self.repeats + self._ending(said_at.date())
        if timing.repeat:
            times = [in_words((datetime.min + each).time()) for each in timing.offsets(early)]
            rule = timing.repeat.in_words(said_at.date())
            return f"{rule} at {_some(times)}{self._ending(said_at.date())}"
        moments = list(timing.moments(said_at, said_at, early))
        local = [each.astimezone() if each.tzinfo else each for each in moments]
        coming = [each for each in local if each.timestamp() > said_at.timestamp()] or local
        return _some([in_words(each, today) for each in coming])

    def _ending(self, said_on: date) -> str:
        timing = self._timing
        if timing.count:
            return f", {timing.count} time{'s' * (timing.count > 1)} in all"
        if isinstance(timing.length, Shift) and (months := timing.length.months):
            return f" for {months} month{'s' * (months > 1)}"
        if length := timing.length:
            return (
                f" for {in_words(timedelta(length.days) if isinstance(length, Shift) else length)}"
            )
        ends = []
        if day := timing.last_day(said_on):
            ends.append(in_words(day).removesuffix(f", {said_on.year}"))
        if clock := timing.end.clock:
            ends.append(in_words((datetime.min + clock.since_midnight).time()))
        return f" until {' at '.join(ends)}" if ends else ""

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> core_schema.CoreSchema:
        return core_schema.no_info_plain_validator_function(
            lambda value: value if isinstance(value, cls) else read_when(str(value)),
            serialization=core_schema.plain_serializer_function_ser_schema(lambda when: when.words),
        )

    @classmethod
    def __get_pydantic_json_schema__(cls, *_: Any) -> dict[str, str]:
        description = "A time or a day, in the user's words"
        return {"type": "string", "format": "spoken-time", "description": description}


def read_when(text: str) -> When:
    try:
        return When(text, read_timing(tidied(text)))
    except UnreadableError:
        raise UnclearError(
            f"{text!r} is not a time that I can read whole. When do you mean? "
            "Say one such as tomorrow at noon, in 20 minutes or every weekday at 7 AM"
        ) from None


def _some(items: list[str]) -> str:
    if len(items) > _MAX_LISTED:
        return f"{items[0]}, {items[1]} and so on up to {items[-1]}"
    return listed(items)
