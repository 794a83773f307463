"""What to ask before acting on a time whose words could be taken in two ways."""

from datetime import datetime, timedelta

from meanwhile.spoken.clock_times import HALF_DAY, ClockTime
from meanwhile.spoken.days import DAY, Day, Shift
from meanwhile.spoken.saying import WEEKDAYS, in_words
from meanwhile.spoken.timing import SOON, TODAY, Timing

_TOMORROW = Day(away=Shift(1))
_BOTH_AWAKE = range(6, 10)
"""The hours at which people are up and about both in the morning and in the evening."""
_NIGHT_OR_NAP = range(4)


def doubt_about(timing: Timing, now: datetime, first: datetime, early: bool) -> str:
    """A question, or nothing. `first` is the first moment as it was read, on the local clock."""
    if timing.doubt:
        return timing.doubt
    limits = [limit.clock for limit in (timing.start, timing.end) if limit.clock]
    for clock in (*timing.clocks, *limits):
        if clock.bare and not early and not timing.clocks[1:]:
            return am_or_pm(clock.since_midnight)
        if clock.either_half and (
            limits or timing.clocks[1:] or _could_be_either(timing, clock, now, first, early)
        ):
            return am_or_pm(clock.since_midnight)
    if timing.days == (_TOMORROW,) and now.hour < 3 and now < first - DAY and first.hour < 12:
        today, tomorrow = WEEKDAYS[now.weekday()], WEEKDAYS[first.weekday()]
        return f"It is past midnight. Do you mean today, {today}, or {tomorrow}?"
    if any(day.which == "next" and day.weekdays for day in timing.days) and (
        first.date() - now.date() <= 2 * DAY
    ):
        near, far = (
            in_words(day).rpartition(",")[0] for day in (first.date(), first.date() + 7 * DAY)
        )
        return f"Do you mean {near}, or {far}?"
    return ""


def am_or_pm(since_midnight: timedelta) -> str:
    morning = datetime.min + since_midnight % HALF_DAY
    return f"Do you mean {in_words(morning.time())} or {in_words((morning + HALF_DAY).time())}?"


def _could_be_either(
    timing: Timing, clock: ClockTime, now: datetime, first: datetime, early: bool
) -> bool:
    is_open = clock.since_midnight.seconds // 3600 in (_NIGHT_OR_NAP if early else _BOTH_AWAKE)
    if timing.days == (TODAY,):
        return is_open and first.hour < 12
    if timing.days or timing.repeat:
        return is_open
    if first - HALF_DAY > now:  # the other one comes sooner
        return is_open or first - HALF_DAY - now < SOON
    # At 5 PM, "wake me at 7" may be after a nap or after the night.
    return early and first.hour >= 16 and first - now > timedelta(hours=1)
