"""Lengths of time."""

import re
from datetime import timedelta
from fractions import Fraction
from typing import Annotated, Any

from pydantic import PlainValidator, WithJsonSchema

from meanwhile.spoken.numbers import DECIMAL, tidied, with_digits
from meanwhile.spoken.saying import in_words
from meanwhile.spoken.unclear import AmbiguousError, UnclearError

LONGEST = timedelta(days=36525)
_SECONDS = {"f": 1209600, "w": 604800, "d": 86400, "h": 3600, "m": 60, "s": 1}
_UNIT = (
    r"(?:fortnights?|weeks?|wks?|days?|hours?|hrs?|minutes?|mins?|seconds?|secs?|[wdhms])(?![a-z])"
)
_ISO = (
    rf"p(?:{DECIMAL}w)?(?:{DECIMAL}d)?(?:t(?:{DECIMAL}h)?(?:{DECIMAL}m)?(?:{DECIMAL}s)?)?(?<![pt])"
)
_REWRITES = [
    (r"^(?:(?:for|in|about|around|roughly|exactly|just|another|an extra) )+", ""),
    (r"\b(?:more|extra|additional|further|long)\b|(?<=\w)-|,", " "),
    (r" +", " "),
    (r"\((\d+/\d+)\)", r"\1"),
    (r"(\b0\.\d+|\d/\d+) (?:of )?an? ", r"\1 "),
    (rf"\ban? (?={DECIMAL})", ""),
    (r"\ban?\b", "1"),
    (r"^(?=(?:hour|minute)\b)", "1 "),
    (r"^(\d+):([0-5]\d):([0-5]\d)$", r"\1h \2m \3s"),
    (r"^(\d+):([0-5]\d) ?(?:hours?|hrs?|h)$", r"\1h \2m"),
    (r"^(\d+):([0-5]\d) ?(?:minutes?|mins?)$", r"\1m \2s"),
    (r"^(2[5-9]|[3-9]\d|\d{3}):([0-5]\d)$", r"\1m \2s"),  # nobody means 45 hours by "45:00"
    # "An hour twenty", "two minutes thirty".
    (r"(?<![a-z])(h(?:ours?|rs?)? ?(?:and )?[0-5]?\d)$", r"\1 m"),
    (r"(?<![a-z])(m(?:inutes?|ins?)? ?(?:and )?[0-5]?\d)$", r"\1 s"),
]
_PART = rf"(\d+/[1-9]\d*|{DECIMAL}) ?({_UNIT})"
_AND_A_HALF = r" and (0\.\d+|1/[234]|[23]/[34])"


def read_duration(text: str) -> timedelta:
    """Such as "an hour and a half", "10-minute", "90s", "PT10M" and "1:30:00"."""
    words = tidied(text)
    if found := re.search(r"\b(\d+)\.(15|30|45) ?(?:hour|hr|minute|min)", words):
        raise UnclearError(f"Is {found[1]}.{found[2]} a decimal? Say the length with each unit")
    if re.fullmatch(_ISO, words):
        words = re.sub("[pt]", "", words)
    else:
        words = with_digits(words)
        for pattern, replacement in _REWRITES:
            words = re.sub(pattern, replacement, words).strip()
    if found := re.fullmatch(r"(\d\d?):([0-5]\d)", words):
        first, second = int(found[1]), int(found[2])
        longer = in_words(timedelta(hours=first, minutes=second))
        shorter = in_words(timedelta(minutes=first, seconds=second))
        raise AmbiguousError(f"Do you mean {longer}, or {shorter}?")
    whole = re.fullmatch(rf"{_PART}(?: ?(?:and )?{_PART})*(?:{_AND_A_HALF})?", words)
    parts = [(Fraction(count), _SECONDS[unit[0]]) for count, unit in re.findall(_PART, words)]
    # In "5 minutes, 10 minutes", the second may correct the first.
    if not whole or len({size for _, size in parts}) < len(parts):
        raise UnclearError(
            f"{text!r} is not a length of time. How long? Say it with its unit, such as 10 minutes"
        )
    seconds = sum(count * size for count, size in parts) + Fraction(whole[5] or 0) * parts[-1][1]
    if seconds > LONGEST.total_seconds():
        raise ValueError(f"{text!r} is longer than a hundred years")
    return timedelta(seconds=float(seconds))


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
