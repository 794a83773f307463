"""Makes sure that a result is really said, however weak the model that words it."""

import re

from meanwhile.core.conductor.commands import Result
from meanwhile.core.conductor.stock_replies import LONGEST
from meanwhile.spoken import with_digits

MOST_COUNTED = 20
"""A wording may count a result's items. Any other figure must come from the result."""
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
# A capital at the start of a sentence marks no name.
_NAME = re.compile(r"(?<![.!?]\s)(?<!^)\b[A-Z][^\W\d_]+", re.MULTILINE)
_DATA = re.compile(r"[\[{].*|\S*[@/\\_=]\S*", re.DOTALL)
_WITHHOLDS = re.compile(r"\b(only|never|not|don['\u2019]t|without|omit|leave out)\b", re.IGNORECASE)
_EMPTY_WORDS = re.compile(
    r"about|also|been|could|done|false|from|have|here|into|just|null|result|said|says|some|than"
    r"|that|their|them|then|there|these|they|this|true|were|what|when|which|will|with|would|your"
)


def needs_model(result: Result) -> bool:
    """A short result in plain words is said as written, and so is a failure."""
    if result.status != "done":
        return result.misuse
    if result.is_worded:
        return bool(result.instruction)
    message = result.message.strip()
    return bool(result.instruction or len(message) > LONGEST or _DATA.fullmatch(message))


def tells(text: str, result: Result) -> bool:
    """Whether `text` carries something of the result, and no figure in place of its figures."""
    if result.misuse:
        return "?" in text  # asking for what was missing is useful; anything else may be a boast
    numbers, said_figures = _figures(result.message), _figures(text)
    if (numbers | set(map(round, numbers))) & (said_figures | _figures(with_digits(text))):
        return True
    if (numbers and said_figures) or any(n > MOST_COUNTED or n % 1 for n in said_figures):
        return False
    names, said = {name.lower() for name in _NAME.findall(result.message)}, _words(text)
    # An instruction to keep something back must not make code read all of it out.
    if (numbers or names) and not _WITHHOLDS.search(result.instruction or ""):
        return bool(names & said)
    telling = {w for w in _words(result.message) if len(w) > 3 and not _EMPTY_WORDS.fullmatch(w)}
    return bool((telling | names) & said) if telling or names else bool(said)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", text.lower()))


def _figures(text: str) -> set[float]:
    plain = re.sub(r"(?<=\d),(?=\d{3})", "", text)
    return {float(number[:30]) for number in _NUMBER.findall(plain)}
