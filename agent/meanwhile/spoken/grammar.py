"""Puts a phrase's pieces together. Each is used or checked against the others, and none dropped.

"Starting", "until" and "except" each open a clause, which holds the days and times after it.
"""

import contextlib
import re
from dataclasses import replace
from datetime import datetime, timedelta

from meanwhile.spoken.clock_times import ClockTime, read_clock_times
from meanwhile.spoken.days import DAY_KINDS, WORKDAYS, Day, Shift, read_day, read_days
from meanwhile.spoken.durations import read_duration
from meanwhile.spoken.numbers import with_digits
from meanwhile.spoken.pieces import Piece, UnreadableError, of_kind, only, pieces_of
from meanwhile.spoken.repeats import Repeat
from meanwhile.spoken.timing import TODAY, Limit, Timing
from meanwhile.spoken.unclear import UnclearError

MAX_COUNT = 1000
_CLAUSES = ("start", "end", "except")
_CLOCK_KINDS = ("clock", "part")
_Clauses = dict[str, list[Piece]]


def read_timing(plain: str) -> Timing:
    if re.fullmatch(r"\d{4}-\d\d-\d\d[t ]\d\d:[\d:.+z-]+", plain):
        return Timing(moment=datetime.fromisoformat(plain.upper()))
    if counted := _counted(plain):
        return counted
    pieces = pieces_of(plain)
    _check_lists(pieces)
    clauses = _clauses(pieces)
    if of_kind(pieces, "interval"):
        timing = _interval(clauses)
    elif _repeats(clauses["main"]) and not of_kind(pieces, "once"):
        timing = _repeat(clauses)
    else:
        return _once(pieces)
    return _with_extent(timing, pieces)


def _counted(plain: str) -> Timing | None:
    """A length of time from now. Whole days are left to the calendar."""
    plain = {"every second": "every 1 second"}.get(plain, plain)
    plain = re.sub(r"^in \d\d?$", r"\g<0> minutes", with_digits(plain))
    found = re.fullmatch(
        r"(?:(every|each)|after|within)? ?(.*?)(?:'? time| from now| later)?", plain
    )
    if not found or re.search(
        r":|^\d{4} hours$|(?<![.\d])(?:\d+|a) (?:day|week|fortnight)s?$", found[2]
    ):
        return None
    with contextlib.suppress(ValueError):
        if length := read_duration(found[2]):
            return Timing(interval=length) if found[1] else Timing(delay=length)
    return None


def _check_lists(pieces: list[Piece]) -> None:
    """An "and" joins days to days or times to times, not "Monday at 8" to "Friday at 9"."""
    kinds = ["", *(piece.kind for piece in pieces), ""]
    for before, kind, after in zip(kinds, kinds[1:], kinds[2:], strict=False):
        are_times = before in _CLOCK_KINDS and after in _CLOCK_KINDS
        are_days = before in DAY_KINDS and after in (*DAY_KINDS, "every")
        if kind == "and" and not (are_times or are_days):
            raise UnreadableError
    runs = "".join("t" if kind in _CLOCK_KINDS else "d" * (kind in DAY_KINDS) for kind in kinds)
    if "and" in kinds and re.search(r"td+t", runs) and not of_kind(pieces, *_CLAUSES):
        raise UnreadableError


def _clauses(pieces: list[Piece]) -> _Clauses:
    clauses: _Clauses = {name: [] for name in ("main", *_CLAUSES)}
    current = "main"
    for piece in pieces:
        if piece.kind in _CLAUSES:
            # In "except May 3 until May 9", what ends may be the exception.
            if current == "except" and of_kind(clauses[current][-1:], "date", "near"):
                raise UnreadableError
            current = piece.kind
            continue
        is_habit = piece.kind == "weekdays" and current != "except" and _is_habit(piece)
        if is_habit or piece.kind not in ("and", *DAY_KINDS, *_CLOCK_KINDS):
            current = "main"
        clauses[current].append(piece)
    if any(only(pieces, name) and not clauses[name] for name in _CLAUSES):
        raise UnreadableError
    return clauses


def _is_habit(weekdays: Piece) -> bool:
    """Such as "on Mondays" and "Monday to Friday"."""
    return bool(weekdays["first"] or re.search(r"(?:day|end)s\b", weekdays["names"]))


def _repeats(main: list[Piece]) -> bool:
    """Whether it may be a repeat, as "on Monday and Thursday" and "the 1st of the month" may."""
    if of_kind(main, "every") or any(map(_is_habit, of_kind(main, "weekdays"))):
        return True
    if any(each["which"] for each in main):
        return False
    return any(" " in each["names"] for each in of_kind(main, "weekdays")) or any(
        each["any_month"] for each in main
    )


def _once(pieces: list[Piece]) -> Timing:
    """One moment, or a few that are listed."""
    doubt = ""
    if (length := only(pieces, "length")) and length["unit"] and not of_kind(pieces, *DAY_KINDS):
        doubt = "Do you mean once, or every day until then?"
        pieces = [replace(each, kind="shift") if each is length else each for each in pieces]
    if of_kind(pieces, *_CLAUSES, "count", "frequency", "every", "length"):
        raise UnreadableError
    days = tuple(each for day in read_days(pieces) for each in _one_by_one(day))
    clocks = read_clock_times(pieces)
    if not (days or clocks) or any(_is_one_of_many(day) for day in days):
        raise UnreadableError
    if any(day.is_stretch for day in days):
        doubt = "On which day?"
    return Timing(clocks=clocks, days=days, doubt=doubt)


def _one_by_one(day: Day) -> list[Day]:
    if len(day.places) > 1:
        return [replace(day, places=(each,)) for each in day.places]
    if day.places or day.weekdays == (5, 6):
        return [day]
    if day.weekdays[1:] and (day.weekdays == WORKDAYS or day.which not in ("", "this")):
        raise UnreadableError
    return [replace(day, weekdays=(each,)) for each in day.weekdays] or [day]


def _is_one_of_many(day: Day) -> bool:
    """Such as "in May" and "Monday next month"."""
    is_long = bool(day.month or (day.period and day.period[0] != "week"))
    return not (day.day or day.places) and bool(day.month or (day.weekdays and is_long))


def _repeat(clauses: _Clauses, window: tuple[ClockTime, ...] = ()) -> Timing:
    main = clauses["main"]
    timed = [pieces for pieces in clauses.values() if of_kind(pieces, *_CLOCK_KINDS)]
    # "Every morning until Friday at 8" has one time of day, wherever its words stand.
    if sum(bool(of_kind(pieces, "clock")) for pieces in timed) > 1 or any(
        not of_kind(clauses[name], *DAY_KINDS) and clauses[name] for name in ("end", "except")
    ):
        raise UnreadableError
    if timed[1:] and any(of_kind(clauses[name], "part") for name in _CLAUSES):
        raise UnreadableError
    clocks = window or read_clock_times([piece for pieces in timed for piece in pieces])
    repeat, stretch, doubt = _rule(main)
    start, end = _limit_day(clauses["start"]), _limit_day(clauses["end"])
    if stretch and (start or (end and stretch.is_stretch)):
        raise UnreadableError
    if end and end.is_stretch:
        doubt = "Until which day?"
    if frequency := only(main, "frequency"):
        days = sum(max(1, len(day.places or day.weekdays)) for day in repeat.on)
        is_daily = any(each["unit"] == "day" for each in of_kind(main, "every"))
        if not is_daily and days != frequency.count:
            doubt = f"On which {frequency.count} days?"
        if is_daily and len(clocks) != frequency.count:
            doubt = f"At which {frequency.count} times of day?"
    return Timing(
        clocks=clocks,
        repeat=replace(repeat, exceptions=read_days(clauses["except"])),
        start=Limit(stretch or start),
        end=Limit(stretch if stretch and stretch.is_stretch else end),
        doubt=doubt,
    )


def _rule(main: list[Piece]) -> tuple[Repeat, Day | None, str]:
    """Also the day on which it starts or the stretch that it fills, if it says, and any doubt."""
    everies = of_kind(main, "every")
    steps = {each.count for each in everies if each["count"]} or {1}
    units = {each["unit"] for each in everies if each["unit"]}
    if len(steps) > 1 or len(units) > 1 or (everies[1:] and of_kind(main, "and") and steps != {1}):
        raise UnreadableError
    step, said_unit = min(steps), min(units, default="")
    if not 1 <= step <= 365:
        raise UnclearError("How often should it repeat?")
    monthly = [each for each in main if each["any_month"]]
    is_placed = bool(of_kind(main, "nth", "last"))
    kinds = ("near", "shift", "period") if is_placed else ("near", "shift", "period", "month")
    framing = [each for each in of_kind(main, *kinds) if each not in monthly]
    on = read_days([each for each in main if each not in framing and each not in monthly])
    needed = {_unit_of(day) for day in on}
    unit = min(needed, default=said_unit or "day")
    if len(needed) > 1 or not all(day.comes_again for day in on) or (monthly and unit != "month"):
        raise UnreadableError
    if said_unit not in ("", unit) and (said_unit, step, unit) != ("day", 1, "week"):
        raise UnreadableError
    if not (on or units or of_kind(main, *_CLOCK_KINDS)) or any(d.day and d.weekdays for d in on):
        raise UnreadableError
    if unit == "week" and on:
        on = (Day(tuple(sorted({each for day in on for each in day.weekdays}))),)
    repeat, doubt = Repeat(unit, step, on), ""
    if not (everies or any(map(_is_habit, of_kind(main, "weekdays"))) or _names_weekday(main)):
        doubt = f"Do you mean every {unit}, or just this {unit}?"
    elif is_placed and not (units or monthly or on[0].month) and on[0].places in ((2,), (3,), (4,)):
        # "Every second Friday"
        repeat = Repeat("week", on[0].places[0], (Day(on[0].weekdays),))
        doubt = f"Do you mean {repeat.in_words()}, or {Repeat(unit, step, on).in_words()}?"
    elif step > 1 and on and on[0].weekdays == WORKDAYS and not units and not is_placed:
        doubt = "On which days of the week?"
    return repeat, read_day(framing) if framing else None, doubt


def _names_weekday(main: list[Piece]) -> bool:
    """People say "the first Monday of the month" of a repeat, and "the 1st" of either."""
    return any(each["names"] != "day" for each in of_kind(main, "nth"))


def _unit_of(day: Day) -> str:
    return "year" if day.month else "month" if day.day or day.places else "week"


def _limit_day(pieces: list[Piece]) -> Day | None:
    days = [each for day in read_days(pieces) for each in _one_by_one(day)]
    if days[1:]:
        raise UnreadableError
    return days[0] if days else None


def _interval(clauses: _Clauses) -> Timing:
    main = clauses["main"]
    said = only(main, "interval")
    interval = said and read_duration(said["length"])
    start, end = (_limit(clauses[name]) for name in ("start", "end"))
    if not interval or of_kind(main, *_CLOCK_KINDS, "frequency", "once"):
        raise UnreadableError
    if start.clock and end.clock and not (start.day or end.day):
        return _window(clauses, start.clock, end.clock, interval)
    if day := _limit_day(main):  # "every hour today", "tomorrow every hour from 9 AM"
        if start.day or end.day or _repeats(main):
            raise UnreadableError
        start, end = replace(start, day=day), replace(end, day=day)
    if clauses["except"] or of_kind(main, "every"):
        raise UnreadableError
    doubt = "Starting at what time?" if start.day not in (None, TODAY) and not start.clock else ""
    return Timing(interval=interval, start=start, end=end, doubt=doubt)


def _limit(pieces: list[Piece]) -> Limit:
    clocks = read_clock_times(pieces)
    if clocks[1:]:
        raise UnreadableError
    return Limit(_limit_day(pieces), clocks[0] if clocks else None)


def _window(clauses: _Clauses, start: ClockTime, end: ClockTime, interval: timedelta) -> Timing:
    """Makes "every 2 hours from 9 to 5" a list of times of day."""
    first, last = start.likeliest(early=False), end.likeliest(early=False)
    is_daytime = first < timedelta(hours=12) <= last
    if last <= first or ((start.either_half or end.either_half) and not is_daytime):
        raise UnclearError("From when until when? Say AM or PM, within one day.")
    if interval < timedelta(minutes=1):
        raise UnclearError("It can repeat once a minute at most. How often should it?")
    clocks = tuple(ClockTime(first + n * interval) for n in range((last - first) // interval + 1))
    main = [piece for piece in clauses["main"] if piece.kind != "interval"]
    if _repeats(main) and not of_kind(clauses["except"], *_CLOCK_KINDS):
        return _repeat({**clauses, "main": main, "start": [], "end": []}, clocks)
    if clauses["except"]:
        raise UnreadableError
    if not main:
        return Timing(clocks=clocks, doubt="Do you mean every day, or just today?")
    return replace(_once(main), clocks=clocks)


def _with_extent(timing: Timing, pieces: list[Piece]) -> Timing:
    said = only(pieces, "length", "count")
    if not said:
        return timing
    if not said.count or (said["length"] and not timing.interval) or timing.end != Limit():
        raise UnreadableError
    if said.kind != "count":
        length = read_duration(said["length"]) if said["length"] else Shift.read(said)
        if _is_within_one_round(length, timing):
            raise UnreadableError
        return replace(timing, length=length)
    if said.count > MAX_COUNT:
        raise UnclearError(f"It can repeat {MAX_COUNT} times at most. Until which day should it?")
    if timing.repeat and pieces[0] is said:
        # "Three times on Mondays" may be three each day.
        timing = replace(timing, doubt=f"Do you mean {said.count} times in all, or each day?")
    return replace(timing, count=said.count)


def _is_within_one_round(length: Shift | timedelta, timing: Timing) -> bool:
    """In "walk for 10 minutes every hour", the length is that of the walk."""
    if isinstance(length, Shift):
        length = timedelta(days=length.days + 30 * length.months)
    if not (repeat := timing.repeat):
        return length <= (timing.interval or timedelta())
    days = repeat.step * {"day": 1, "week": 7, "month": 30, "year": 360}[repeat.unit]
    each_round = sum(len(day.weekdays) or 1 for day in repeat.on) or 1
    return length.days * each_round * max(1, len(timing.clocks)) <= days
