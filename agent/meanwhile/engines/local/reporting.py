"""Makes sure that a result is really said, however weak the model that words it."""

import re

from meanwhile.conductor.commands import Result
from meanwhile.conductor.lines import LONGEST

_NUMBER = re.compile(r"\d+(?:\.\d+)?")
# A capital at the start of a sentence marks no name.
_NAME = re.compile(r"(?<![.!?]\s)(?<!^)\b[A-Z][^\W\d_]+", re.MULTILINE)
_LONG_WORD = re.compile(r"[^\W\d_]{4,}")


def needs_model(result: Result) -> bool:
    """A short result in plain words is said as written, and so is a failure."""
    if result.status != "done":
        return result.misuse
    message = result.message.strip()
    return bool(result.instruction) or len(message) > LONGEST or message.startswith(("{", "["))


def tells(text: str, result: Result) -> bool:
    """Whether `text` carries something of the result, and no figure in place of its figures."""
    if result.misuse:
        return "?" in text  # asking for what was missing is useful; anything else may be a boast
    numbers, said_numbers = _numbers(result.message), _numbers(text)
    if numbers and said_numbers:
        return bool(numbers & said_numbers)
    said_words = set(re.findall(r"[^\W\d_]+", text.lower()))
    names = _NAME.findall(result.message)
    if numbers or names:
        return any(name.lower() in said_words for name in names)
    words = _LONG_WORD.findall(result.message.lower())
    return any(word in said_words for word in words) if words else bool(said_words)


def _numbers(text: str) -> set[float]:
    return {float(number) for number in _NUMBER.findall(re.sub(r"(?<=\d),(?=\d{3})", "", text))}
