"""Whether a call is plainly what the user asked for, so that outside text had no say in it."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from meanwhile.core.conductor.evidence import Exchange
from meanwhile.core.conductor.wording import (
    ADDRESS,
    FUNCTION_WORDS,
    Value,
    Wording,
    label,
    values_in,
    words_in,
)
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.spoken.words import stem

_NEGATIONS = {"not", "dont", "never"}
_SAYS_NOTHING = {"a", "an", "the", "at", "am", "pm"}
_UNITS = {"second", "minut", "hour"}
_HALF_OF_DAY = re.compile(r"(?<![^\W\d])([ap])\.?m\b", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+")
_CLAUSE_END = re.compile(r"[.?!;,]\s|\s(?:and|then|but)\s", re.IGNORECASE)
_QUESTION = re.compile(
    r"(?:why|what|which|who|when|where|how|should|did|does|is|are|was|were|have|has)\b"
    r"(?! about\b).*\?",
    re.IGNORECASE,
)


def said_in(exchange: Exchange) -> Wording:
    return Wording(f"{exchange.answers} {exchange.words or ''}")


def is_users_own(
    tool: ToolSpec, arguments: dict[str, Any], asked: Exchange, offered: Iterable[str]
) -> bool:
    values = list(values_in(arguments, tool.parameters))
    subjects = _stems(word for name in offered for word in words_in(label(name))[:1])
    requests = _requests(tool, values, said_in(asked).text)
    return any(_is_request_for(tool, values, Wording(each), subjects) for each in requests)


def was_said(given: Value, said: Wording) -> bool:
    if isinstance(given.value, bool):
        return _stems(words_in(label(given.name))) <= said.stems and given.value
    if not isinstance(given.value, str):
        return given.value in said.numbers | said.lengths
    if ADDRESS.fullmatch(given.value):
        address = re.sub(r"^(?:https?://)?(?:www\.)?|/$", "", given.value.casefold())
        written = re.sub(r" dot ", ".", said.text.casefold())
        return bool(re.search(rf"(?:^|[\s/]|www\.){re.escape(address)}/?[.,;!?]?(?:\s|$)", written))
    halves, halves_said = (set(_HALF_OF_DAY.findall(t.lower())) for t in (given.value, said.text))
    if halves_said and not halves <= halves_said:
        return False
    value = Wording(given.value)
    words = {stem(word) for word in words_in(value.in_digits) if word.isalpha()} - _SAYS_NOTHING
    if value.lengths and words <= _UNITS:
        return max(value.lengths) in said.lengths
    return bool(value.words) and words <= said.stems and set(value.amounts) <= said.numbers


def _requests(tool: ToolSpec, values: list[Value], said: str) -> list[str]:
    """A question asks for no change, and a deletion must be asked for within one clause."""
    if not tool.changes_something:
        return [said]
    said = " ".join(each for each in _SENTENCE_END.split(said.strip()) if not _QUESTION.match(each))
    if not tool.destructive:
        return [said]
    for given in values:  # "milk and eggs" as one value is no end of a clause
        text = str(given.value)
        said = said.replace(text, text.replace(" ", "\0"))
    return [clause.replace("\0", " ") for clause in _CLAUSE_END.split(said)]


def _is_request_for(tool: ToolSpec, values: list[Value], said: Wording, subjects: set[str]) -> bool:
    name, about = _stems(words_in(label(tool.name))), Wording(tool.description)
    phrased = (word for template, _ in tool.phrases for word in _openings(template))
    verbs = _stems(word for word in [*about.words[:1], *phrased] if word not in _NEGATIONS)
    stems = _stems(said.words)
    if not (name | verbs) & stems:
        return False
    others = [given for given in values if not was_said(given, said)]
    has_own_value = len(others) < len(values)
    if has_own_value and not tool.destructive:
        # "Add milk to my list" may go to the shopping list that the tool itself names.
        others = [given for given in others if not was_said(given, about)]
    in_values = {word for given in values for word in words_in(str(given.value))}
    if others or _is_negated(said, name | verbs, in_values):
        return False
    if name and name <= stems:
        return True
    # "Set a timer for 5 minutes" has the verb and the value of setting the volume to 5.
    is_about_another = bool((stems & subjects) - verbs - about.stems - _stems(in_values))
    names_it = bool((name - verbs) & stems)
    return bool(verbs & stems) and (names_it or (has_own_value and not is_about_another))


def _is_negated(said: Wording, asking: set[str], in_values: set[str]) -> bool:
    """In "Note that it does not work", the negation is a part of the value."""
    start = next((at for at, word in enumerate(said.words) if _stems([word]) & asking), 0)
    later = [word for word in said.words[start:] if word not in in_values]
    return not _NEGATIONS.isdisjoint([*said.words[:start], *later])


def _openings(template: str) -> Iterator[str]:
    """The words that a phrase can begin with."""
    is_first, groups = True, []
    for token in re.findall(r"\{\w+\}|[][()|]|[\w']+", template):
        if token in "([":
            groups.append(is_first)
        elif token == "|":
            is_first = groups[-1] if groups else True
        else:
            if token in ")]":
                del groups[-1:]
            elif is_first and not token.startswith("{"):
                yield from words_in(token)
            is_first = False


def _stems(words: Iterable[str]) -> set[str]:
    return {stem(word) for word in words if word not in FUNCTION_WORDS}
