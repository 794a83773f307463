"""Lengths of time."""

import re
from datetime import timedelta
from typing import Annotated, Any

from pydantic import PlainValidator, WithJsonSchema

from meanwhile.spoken.numbers import DECIMAL, tidied, with_digits

LONGEST = timedelta(days=36525)
_SECONDS = {"w": 604800, "d": 86400, "h": 3600, "m": 60, "s": 1}
_UNIT = r"(?:weeks?|wks?|days?|hours?|hrs?|minutes?|mins?|seconds?|secs?|[wdhms])(?![a-z])"
_ISO = (
    rf"p(?:{DECIMAL}w)?(?:{DECIMAL}d)?(?:t(?:{DECIMAL}h)?(?:{DECIMAL}m)?(?:{DECIMAL}s)?)?(?<![pt])"
)
_REWRITES = [
    (r"^(?:(?:for|in|about|around|roughly|exactly|just|another|an extra) )+", ""),
    (r"\b(?:more|extra|additional|further|long)\b|(?<=\w)-|,", " "),
    (r" +", " "),
    (rf"({DECIMAL}) (?:of )?an? ", r"\1 "),
    (rf"\ban? (?={DECIMAL})", ""),
    (r"\ban?\b", "1"),
    (r"^(?=hour|minute)", "1 "),
    (r"\bfortnight\b", "fortnights"),
    (r"^(\d+):([0-5]\d):([0-5]\d)$", r"\1h \2m \3s"),
    (r"^(\d+):([0-5]\d) ?(?:hours?|hrs?|h)$", r"\1h \2m"),
    (r"^(\d+):([0-5]\d) ?(?:minutes?|mins?)?$", r"\1m \2s"),
    (r"(\d+) fortnights", r"\1 weeks \1 weeks"),
    # "An hour and a half", "an hour twenty", "two minutes thirty".
    (rf"(?<![a-z])({_UNIT}) and (0\.\d+)$", r"\1 \2 \1"),
    (r"(?<![a-z])(h(?:ours?|rs?)? ?(?:and )?[0-5]?\d)$", r"\1 m"),
    (r"(?<![a-z])(m(?:inutes?|ins?)? ?(?:and )?[0-5]?\d)$", r"\1 s"),
]


def read_duration(text: str) -> timedelta:
    """Such as "an hour and a half", "10-minute", "90s", "PT10M", and "1:30" for 90 seconds."""
    words = tidied(text)
    if re.fullmatch(_ISO, words):
        words = re.sub("[pt]", "", words)
    else:
        words = with_digits(words)
        words = re.sub(
            r"\b([13])/([24])\b", lambda found: str(int(found[1]) / int(found[2])), words
        )
        for pattern, replacement in _REWRITES:
            words = re.sub(pattern, replacement, words).strip()
    part = rf"({DECIMAL}) ?({_UNIT})"
    if not re.fullmatch(rf"{part}(?: ?(?:and )?{part})*", words):
        raise ValueError(
            f"{text!r} is not a length of time. Say one with its unit, such as 10 minutes"
        )
    seconds = sum(float(count) * _SECONDS[unit[0]] for count, unit in re.findall(part, words))
    if seconds > LONGEST.total_seconds():
        raise ValueError(f"{text!r} is longer than a hundred years")
    return timedelta(seconds=seconds)


def _validated(value: Any) -> timedelta:
    return value if isinstance(value, timedelta) else read_duration(str(value))


Duration = Annotated[
    timedelta,
    PlainValidator(_validated),
    WithJsonSchema(
        {
            "type": "string",
            "format": "spoken-duration",
            "description": "A length of time with its unit, in the user's words",
        }
    ),
]
"""A tool's parameter that takes "an hour and a half", and gives the tool a `timedelta`."""
