"""Finding, anywhere in a request, the arguments that code can recognise better than a model."""

import re
from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import permutations
from typing import Any, NamedTuple

from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.understanding.samples import (
    fixed_values,
    readable,
    sampled,
    sentences_of,
)
from meanwhile.spoken import with_digits, words
from meanwhile.tools.phrases import slots
from meanwhile.tools.phrases.schemas import alternatives, choices, fields

MAX_WORDS = 60
MAX_SPAN = 9
LEAST_LIKENESS = 0.84
_DENIALS = ("no", "not", "without")
_SHORT_FORMS = {"oz": "ounce", "km": "kilometre", "kg": "kilogram", "lb": "pound"}


class Found(NamedTuple):
    arguments: dict[str, Any]
    unsure: set[str]
    """Parameters for which the request holds several values, or one that two could take."""
    rest: set[str]
    """The stems of telling words that neither these nor the tool's own wording account for."""


class _Claim(NamedTuple):
    name: str
    value: Any
    span: frozenset[int]
    strength: float


def find(tool: ToolSpec, text: str) -> Found:
    heard = _regular(text)
    taken = _strongest(
        [
            claim
            for name, schema, _ in fields(tool.parameters)
            for claim in _claims(name, schema, heard)
        ]
    )
    arguments = {claim.name: claim.value for claim in taken}
    unsure = {
        claim.name
        for claim, other in permutations(taken, 2)
        if (claim.name == other.name and claim.value != other.value) or claim.span == other.span
    }
    used = {index for claim in taken for index in claim.span}
    rest = words.telling(" ".join(word for n, word in enumerate(heard) if n not in used))
    spoken = [
        (name, schema) for name, schema, _ in fields(tool.parameters) if slots.is_spoken(schema)
    ]
    for name, schema in spoken:
        said = spoken_values(text, schema)
        if len(said) == 1 and len(spoken) == 1:
            arguments[name] = said[0]
            rest -= words.stems(with_digits(said[0]))
        elif said:
            unsure.add(name)
    sure = {name: value for name, value in arguments.items() if name not in unsure}
    return Found(sure, unsure, rest - own_words(tool))


def own_words(tool: ToolSpec) -> set[str]:
    """The stems of the words by which one asks for `tool`, whatever its arguments."""
    summary = sentences_of(tool)[0].partition(",")[0]
    own = words.stems(" ".join([readable(tool.name), summary, *sampled(tool, filled=False)]))
    values = " ".join(str(value) for _, value in fixed_values(tool))
    return own - words.stems(f"0 {values}")


def without_order(value: str, tool: ToolSpec, request: str) -> str:
    """A weak model may quote the whole request: "make a note to buy milk" for "buy milk"."""
    heard, own = words.words_of(value), own_words(tool)
    if len(heard) < 3 or not words.plain(words.bare(request)).startswith(words.joined(heard[:2])):
        return value
    start = 0
    for index, word in enumerate(heard[:-1]):
        if words.stems(word.plain) <= own or (index and word.plain in ("to", "that", "about")):
            start = index + 1
        if word.plain in ("to", "that", "about") or (index and words.telling(word.plain) - own):
            break
    return words.as_written(value, heard[start:])


def is_said(value: Any, text: str) -> bool:
    """Whether `text` holds this one of a parameter's choices, perhaps a little misheard."""
    return any(_claims("", {"enum": [value]}, _regular(text)))


def spoken_values(text: str, schema: Any) -> list[str]:
    """The durations or times in `text`. A day and an hour that were said apart are joined."""
    heard = words.words_of(text)[:MAX_WORDS]
    found, start = [], 0
    while start < len(heard):
        for end in range(min(len(heard), start + MAX_SPAN), start, -1):
            said = words.as_written(text, heard[start:end])
            if _is_value(said, schema) and not _is_accident(heard[start:end]):
                found.append(said)
                start = end - 1
                break
        start += 1
    is_time = any(option.get("format") == "spoken-time" for option in alternatives(schema))
    if is_time and len(found) == 2 and _is_value(" ".join(found), schema):
        return [" ".join(found)]
    return found


def numbers_in(text: str) -> list[float]:
    digits = re.findall(r"\d+(?:\.\d+)?(?:e[-+]?\d{1,2}\b)?", with_digits(text[:2000]))
    return [float(number) for number in digits]


def _strongest(claims: list[_Claim]) -> list[_Claim]:
    """Those that no stronger one overlaps. In "medium dark", the roast leaves "medium" alone."""
    kept = [
        claim
        for claim in claims
        if not any(each.span & claim.span and each.strength > claim.strength for each in claims)
    ]
    shared = [claim for claim, other in permutations(kept, 2) if claim.span == other.span]
    settled = {claim.name for claim in kept if claim not in shared}
    return [claim for claim in kept if claim not in shared or claim.name not in settled]


def _is_value(said: str, schema: Any) -> bool:
    with suppress(ValueError):
        slots.read(said, schema)
        return True
    return False


def _is_accident(span: list[words.Word]) -> bool:
    """Amid other words, a bare number is no time, and nor is "may" or "the sun"."""
    plain = with_digits(words.joined(span))
    return bool(
        re.fullmatch(r"(?:(?:the|in|of|on|about) )*(?:\d+|may|sun|sat|second|wed|march)", plain)
        or re.search(r"\b(?:the|of|in|on|at|about|by|for|around)$|^(?:the|of|about) ", plain)
    )


def _regular(text: str) -> list[str]:
    spaced = re.sub(r"(?<=\d)(?=[a-z])", " ", with_digits(words.plain(text[:2000])))
    return [_SHORT_FORMS.get(word, word) for word in spaced.split()[: 2 * MAX_WORDS]]


def _claims(name: str, schema: Any, heard: list[str]) -> Iterator[_Claim]:
    """Each place where one of the parameter's choices is said. A longer one is stronger."""
    label = set(readable(name).split())
    for value in choices(schema):
        wanted = _regular(readable(str(value)))
        for start in range(len(heard)):
            if start and heard[start - 1] in _DENIALS:
                continue
            for end in range(start + 1, min(start + len(wanted) + 1, len(heard)) + 1):
                if likeness := _likeness("".join(wanted), "".join(heard[start:end])):
                    is_labelled = bool(label & set(heard[max(start - 1, 0) : end + 1]))
                    strength = len("".join(wanted)) * likeness**3 + is_labelled / 2
                    yield _Claim(name, value, frozenset(range(start, end)), strength)


def _likeness(wanted: str, heard: str) -> float:
    if heard in (wanted, f"{wanted}s"):
        return 1.0
    if len(wanted) < 5 or re.sub(r"\D", "", wanted) != re.sub(r"\D", "", heard):
        return 0.0
    matcher = SequenceMatcher(None, wanted, heard)
    close = matcher.real_quick_ratio() >= LEAST_LIKENESS and matcher.ratio() >= LEAST_LIKENESS
    return matcher.ratio() if close else 0.0
