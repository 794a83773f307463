"""Moments and repeats."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from pydantic_core import core_schema

from meanwhile.spoken.clock_times import HALF_DAY, ClockTime, take_clock_time
from meanwhile.spoken.days import Days, take_days
from meanwhile.spoken.durations import read_duration
from meanwhile.spoken.numbers import tidied, with_digits, without_fractions
from meanwhile.spoken.remainder import Remainder
from meanwhile.spoken.saying import in_words

DAY = timedelta(days=1)
_DEFAULT_TIME = ClockTime(timedelta(hours=9), exact=False)
_SOON = timedelta(hours=3)
_ORDINAL_WORDS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
_ORDINALS = {word: n for n, word in enumerate(_ORDINAL_WORDS.split(), start=1)} | {"thirtieth": 30}
_REWRITES = [
    (r"(?<![a-z])([ap])\.? ?m\b\.?", r"\1m"),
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
    (r"\blater today\b|^(?:right )?now$", "today"),
    (r"^for ", ""),
    (r"\blast night\b", "yesterday night"),
    (r"\blunch time\b|(?<=at )lunch\b", "lunchtime"),
    (r"\beach\b|\bonce (?:a|every)\b", "every"),
    (r"\bevery (?:other|2th(?= \w*day| week| month))\b", "every 2"),
    (r"\bevery fortnight\b|\bfortnightly\b", "every 2 weeks"),
    (r"\ba fortnight\b", "2 weeks"),
    (r"\b(?:daily|everyday)\b", "every day"),
    (r"\bnightly\b", "every night"),
    (r"\bannually\b", "every year"),
    (r"\b(week|month|year)ly\b", r"every \1"),
    (r"\b(?:week|work|working) ?day", "weekday"),
    (r"(day|weekend) (morning|afternoon|evening|night)s\b", r"\1s \2"),
]
_FILLER = r"(?:[| ]|\b(?:at|on|in|the|of|by|around|about|sharp|exactly|starting)\b)*"
# In "turn the heating on at 7" and "date night at 8", the time begins with "at".
_STRAY_EDGE = (
    r"^(?:(?:on|in|by|around|about|morning|evening|night) (?:at|on|in|by)\b|of\b|in [\d:.]+$"
    r"|(?:on|in) (?:today|tomorrow|every|next|this)\b)|\b(?:at|on|in|the|of|by|about)$"
)


@dataclass(frozen=True)
class When:
    """A tool's parameter that takes "tomorrow at half past eight" or "every weekday at 7".

    Only `words` and the methods are public. To keep one, store its words and read them again
    with `When.read`.
    """

    words: str
    _days: Days | None = None
    _clock: ClockTime | None = None
    _delay: timedelta | None = None
    _is_interval: bool = False
    _moment: datetime | None = None

    @staticmethod
    def read(words: str) -> "When":
        """Raises `ValueError` unless all of the words are understood."""
        return read_when(words)

    @property
    def has_day(self) -> bool:
        return bool(self._days or self._moment)

    @property
    def has_time(self) -> bool:
        """False where `resolve` fills in the hour: 9 AM, or a usual one for "this evening"."""
        return bool(self._delay or self._moment or (self._clock and self._clock.exact))

    @property
    def repeats(self) -> str:
        """Such as "every weekday". Empty for a single moment."""
        if self._delay and self._is_interval:
            return "every " + re.sub(r"^1 (?=\w+$)", "", in_words(self._delay))
        return self._days.repeat_in_words() if self._days else ""

    def day(self, today: date) -> date:
        """The date that is meant, whatever the time of day."""
        if self._moment:
            return self._moment.date()
        return next(self._days.counted_from(today)) if self._days else today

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
        after = after if after and self.repeats else said_at
        if self._moment:
            return self._moment
        if self._delay:
            start = said_at.astimezone(UTC)  # a sum in a zone would count wall-clock hours
            passed = max(0, (after.astimezone(UTC) - start) // self._delay)
            return start + (passed + 1) * self._delay
        limit = after.replace(tzinfo=None)
        for moment in self._candidates(said_at.replace(tzinfo=None), early):
            if moment > limit:
                break
        return moment

    def _candidates(self, now: datetime, early: bool) -> Iterator[datetime]:
        clock, today = self._clock or _DEFAULT_TIME, now.date()
        if clock.since_midnight >= DAY and self._days in (None, Days()):
            # At half past midnight, "tonight at 1" is in half an hour.
            yield datetime.combine(today - DAY, time()) + clock.since_midnight
        for day in self._days.counted_from(today) if self._days else (today, today + DAY):
            first = datetime.combine(day, time()) + clock.since_midnight
            if not clock.either_half:
                yield first
            elif day != today or self._days not in (None, Days()):
                yield first if first.hour >= (4 if early else 7) else first + HALF_DAY
            else:
                yield first
                second = first + HALF_DAY
                if not early or self._days or first.hour < 4 or second - now < _SOON:
                    yield second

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
    plain = tidied(text)
    if re.fullmatch(r"\d{4}-\d\d-\d\d[t ]\d\d:[\d:.+z-]+", plain):
        return When(text, _moment=datetime.fromisoformat(plain.upper()))
    if counted := _counted(text, plain):
        return counted
    words = Remainder(_regular(plain))
    strays = re.search(_STRAY_EDGE, words.text)
    days = take_days(words)
    clock = take_clock_time(words)
    if strays or not (days or clock) or not re.fullmatch(_FILLER, words.text):
        raise ValueError(
            f"{text!r} is not a time that I can read. Say one such as 8:30 PM, "
            "tomorrow at noon, May 3, in 20 minutes or every weekday at 7"
        )
    return When(text, days, clock)


def _counted(text: str, plain: str) -> When | None:
    """A length of time from now. Whole days are left to the calendar."""
    plain = {"hourly": "every hour", "every second": "every 1 second"}.get(plain, plain)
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
            return When(text, _delay=length, _is_interval=bool(found[1]))
    return None


def _regular(plain: str) -> str:
    """One spelling for each thing. Every ordinal ends in "th"."""
    plain = re.sub(r"\b(\d{4})-(\d\d)-(\d\d)\b", _date_in_words, plain)
    plain = re.sub(
        rf"\b(?:([23]0)[ -])?({'|'.join(_ORDINALS)})\b",
        lambda found: f"{int(found[1] or 0) + _ORDINALS[found[2]]}th",
        without_fractions(plain),
    )
    for pattern, replacement in _REWRITES:
        plain = re.sub(pattern, replacement, plain)
    return plain


def _date_in_words(found: re.Match[str]) -> str:
    return in_words(date.fromisoformat(found[0])).partition(", ")[2].lower()
