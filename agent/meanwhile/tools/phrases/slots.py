"""Reading a few spoken words as the value of one parameter."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from meanwhile.core.question import the_same
from meanwhile.spoken.durations import read_duration
from meanwhile.spoken.numbers import read_number, with_digits
from meanwhile.spoken.unclear import AmbiguousError
from meanwhile.spoken.when import read_when
from meanwhile.spoken.words import plain
from meanwhile.tools.phrases.schemas import alternatives

_READERS: dict[str, Callable[[str], object]] = {
    "spoken-duration": read_duration,
    "spoken-time": read_when,
}
_TRUTHS = dict.fromkeys(("on", "yes", "true"), True) | dict.fromkeys(("off", "no", "false"), False)
_VAGUE = re.compile(
    r"(?:an?|the|my|our|this|that|these|those|some|another|a new)(?: (?:one|item|thing)s?)?"
    r"|it|them|there|something|new"
)


def read(words: str, schema: Any) -> Any:
    """The value that `words` are for a parameter with `schema`. Raises ValueError if none."""
    for option in sorted(alternatives(schema), key=_takes_any_words):
        with suppress(ValueError):
            return _read(words, option)
    raise ValueError(f"{words!r} does not fit")


def keeps_to(words: str, vocabulary: frozenset[str], is_sum: bool) -> bool:
    """Whether `words` are only numbers and `vocabulary`. A sum needs a number, and more."""
    digits = with_digits(words)
    others = [word for word in plain(digits).split() if not re.fullmatch(r"\d[\dx/,]*", word)]
    if is_sum and (not re.search(r"\d", digits) or re.fullmatch(r"(?:the |a )?[\d.]+", digits)):
        return False
    return vocabulary.issuperset(others)


def is_free(schema: Any) -> bool:
    """Whether any words at all will do."""
    return any(map(_takes_any_words, alternatives(schema)))


def is_vague(words: str) -> bool:
    """Whether `words` only point at something, as "that" and "an item" do."""
    return bool(_VAGUE.fullmatch(plain(words)))


def can_be_said(schema: Any) -> bool:
    return any(option.get("type") not in ("object", "null") for option in alternatives(schema))


def _takes_any_words(option: dict[str, Any]) -> bool:
    if option.get("type") == "array":
        return is_free(option.get("items"))
    is_text = option.get("type", "string") == "string"
    return is_text and "enum" not in option and option.get("format") not in _READERS


def _read(words: str, option: dict[str, Any]) -> Any:
    if "enum" in option:
        return _one_of(words, option["enum"])
    match option.get("type", "string"):
        case "string":
            if reader := _READERS.get(option.get("format", "")):
                with suppress(AmbiguousError):  # the call will ask
                    reader(words)
            return words
        case "integer" | "number":
            return _number(words, option)
        case "boolean" if plain(words) in _TRUTHS:
            return _TRUTHS[plain(words)]
        case "array":
            items = re.split(r",? and |, ", words)
            return [read(item, option.get("items")) for item in items if item]
    raise ValueError(words)


def _one_of(words: str, values: list[Any]) -> Any:
    if (text := the_same(words, [each for each in values if isinstance(each, str)])) is not None:
        return text
    numbers = [value for value in values if type(value) in (int, float)]
    if not numbers:
        raise ValueError(words)
    return numbers[numbers.index(read_number(words))]


def _number(words: str, option: dict[str, Any]) -> float:
    number = read_number(words)
    is_whole = float(number).is_integer()
    if not (
        (is_whole or option["type"] == "number")
        and option.get("minimum", -math.inf) <= number <= option.get("maximum", math.inf)
        and option.get("exclusiveMinimum", -math.inf) < number
        and number < option.get("exclusiveMaximum", math.inf)
    ):
        raise ValueError(words)
    return int(number) if is_whole else number
