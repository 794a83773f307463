"""The time of day in a phrase."""

from dataclasses import dataclass
from datetime import timedelta

from meanwhile.spoken.remainder import Remainder

HALF_DAY = timedelta(hours=12)
_USUAL_HOUR = {"morning": 9, "lunchtime": 12, "afternoon": 15, "evening": 18, "night": 20}
_NAMED = {"noon": 12, "midday": 12, "midnight": 24}
_HOUR = r"(?P<hour>\d\d?|noon|midday|midnight)"
_END = r"(?: o'?clock)?(?: ?(?P<half>[ap])m)?"
_FORMS = (
    rf"(?:a )?(?P<by>half|quarter|\d\d?)(?: min(?:ute)?s?)? "
    rf"(?P<way>past|after|to|till?|before) {_HOUR}{_END}",
    rf"(?P<by>half) {_HOUR}{_END}",
    r"(?:12 (?:o'?clock )?)?(?P<hour>noon|midday|midnight)",
    rf"{_HOUR}(?:[:. ]| (?=0))(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?{_END}",
    rf"(?P<hour>\d\d?)(?P<minute>[0-5]\d)(?: hours)?{_END}",
    rf"{_HOUR}{_END}",
)


@dataclass(frozen=True)
class ClockTime:
    """A time of day as it was said, which may leave AM or PM open."""

    since_midnight: timedelta
    """More than a day for the small hours that end a night, as in "Friday night at 1"."""
    either_half: bool = False
    """Nothing said whether it is AM, as `since_midnight` has it, or PM."""
    exact: bool = True


def take_clock_time(words: Remainder) -> ClockTime | None:
    named_part = words.take(rf"(?:early |late )?({'|'.join(_USUAL_HOUR)})")
    part = named_part[1] if named_part else None
    found = next(filter(None, map(words.take, _FORMS)), None)
    if not found:
        return ClockTime(timedelta(hours=_USUAL_HOUR[part]), exact=False) if part else None
    said = found.groupdict()
    hour, half = _NAMED.get(said["hour"]) or int(said["hour"]), said.get("half")
    by = {"half": 30, "quarter": 15}.get(said.get("by", "")) or int(said.get("by", 0))
    minute = int(said.get("minute", 0))
    if hour * 60 + minute > 24 * 60 or by > 59 or (half == "a" and 12 < hour < 24):
        raise ValueError(f"There is no such time of day as {found[0]}")
    minute += by if said.get("way", "past") in ("past", "after") else -by
    on_24_hour_clock = hour > 12 or hour == 0 or said["hour"] in _NAMED
    either_half = not (on_24_hour_clock or half or part or said["hour"].startswith("0"))
    if not on_24_hour_clock:
        hour = _hour_of_day(hour % 12, half, part)
    offset = timedelta(hours=hour, minutes=minute, seconds=int(said.get("second") or 0))
    if offset < timedelta():  # a quarter to twelve
        offset += HALF_DAY if either_half else 2 * HALF_DAY
    return ClockTime(offset, either_half)


def _hour_of_day(hour: int, half: str | None, part: str | None) -> int:
    if part == "night" and half != "p" and hour < 5:
        return hour + 24
    if half:
        return hour + (12 if half == "p" else 0)
    return hour if part in (None, "morning") or (part, hour) == ("lunchtime", 11) else hour + 12
