"""The times of day in a phrase."""

import re
from dataclasses import dataclass
from datetime import timedelta

from meanwhile.spoken.pieces import Piece, UnreadableError, of_kind
from meanwhile.spoken.unclear import UnclearError

HALF_DAY = timedelta(hours=12)
_PARTS = {
    "morning": (9, range(12)),
    "lunchtime": (12, range(11, 15)),
    "afternoon": (15, range(12, 20)),
    "evening": (18, range(16, 25)),
    "night": (20, range(17, 30)),
}
"""Each part of the day's usual hour, and the hours that it can hold."""
_NAMED = {"noon": 12, "midday": 12, "midnight": 24}


@dataclass(frozen=True)
class ClockTime:
    """A time of day as it was said, which may leave AM or PM open."""

    since_midnight: timedelta
    """More than a day for the small hours that end a night, as in "Friday night at 1"."""
    either_half: bool = False
    """Nothing said whether it is AM, as `since_midnight` has it, or PM."""
    exact: bool = True
    bare: bool = False
    """It is only a number, which may be no time at all: "gate 5", "a table for 8"."""

    def likeliest(self, early: bool) -> timedelta:
        """Its time on a day that has not begun."""
        is_night = self.either_half and self.since_midnight < timedelta(hours=4 if early else 7)
        return self.since_midnight + HALF_DAY * is_night


def read_clock_times(pieces: list[Piece]) -> tuple[ClockTime, ...]:
    clocks = of_kind(pieces, "clock")
    parts = [piece["part"] for piece in of_kind(pieces, "part")]
    if (clocks[1:] and parts[1:]) or ((clocks[1:] or parts[1:]) and not of_kind(pieces, "and")):
        raise UnreadableError
    if parts and any(clock["part"] not in ("", *parts) for clock in clocks):
        raise UnreadableError
    if not clocks:
        return tuple(ClockTime(timedelta(hours=_PARTS[part][0]), exact=False) for part in parts)
    return tuple(_read(clock, clock["part"] or part) for clock in clocks for part in parts or [""])


def _read(said: Piece, part: str) -> ClockTime:
    hour, half = _NAMED.get(said["hour"]) or int(said["hour"]), said["half"]
    by = {"half": 30, "quarter": 15}.get(said["by"]) or int(said["by"] or 0)
    minute = int(said["minute"] or 0)
    is_24_hour = hour > 12 or hour == 0 or said["hour"] in _NAMED
    if hour * 60 + minute > 24 * 60 or by > 59 or (half == "a" and 12 < hour < 24):
        raise UnclearError("There is no such time of day. What time do you mean?")
    hours = [hour] if is_24_hour else [hour % 12, hour % 12 + 12]
    if not is_24_hour and (half or (said["hour"].startswith("0") and not part)):
        hours = [hours[half == "p"]]
    minute += by if said["way"] in ("", "past", "after") else -by
    if part:
        hours += [hours[0] + 24]
        hours = [each for each in hours if each - (minute < 0) in _PARTS[part][1]][:1]
        if not hours:
            raise UnclearError(f"That time is not in the {part}. What time do you mean?")
    offset = timedelta(hours=hours[0], minutes=minute, seconds=int(said["second"] or 0))
    if offset < timedelta():  # a quarter to twelve
        offset += HALF_DAY if hours[1:] else 2 * HALF_DAY
    bare = not part and bool(re.fullmatch(r"(?:for )?[1-9]\d*", said.words))
    return ClockTime(offset, either_half=bool(hours[1:]), bare=bare)
