"""Keeps only those of a model's arguments that can have come from the user."""

import math
import re
from collections.abc import Callable
from typing import Any

from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.understanding import finding
from meanwhile.engines.local.understanding.samples import fixed_values, readable
from meanwhile.spoken import words
from meanwhile.spoken.durations import read_duration
from meanwhile.tools.phrases import slots
from meanwhile.tools.phrases.schemas import alternatives, choices, fields

_SCALES = (1, 12, 24, 60, 100, 1000, 3600)
_SENTENCE = re.compile(r"\b(?:i|me|you|we|us)\b", re.IGNORECASE)
_NO_VALUE = re.compile(r"\W*(?:(?:and|or|with|of|an|the)\b\W*)*", re.IGNORECASE)
_INTRODUCES = re.compile(
    r"\b(?:the|an?|my|our|your|this|that|for|of|off|from|with|(?:in|on)(?:to)?|is|it|as|called"
    r"|named?|labell?ed|titled|(?<!need )(?<!want )(?<!like )(?<!have )to)$"
)
_IMPLIED = {
    r"\b(?:mute|silence|off|none|no|rest)\b": 0,
    r"\b(?:an?|single|once|first)\b(?= (?:\w+ )?(?:minute|hour|day|week|month|year|shot))": 1,
    r"\b(?:double|twice|both|pair|second)\b": 2,
    r"\b(?:triple|third)\b": 3,
    r"\b(?:full|max|maximum)\b": 100,
}


class Grounds:
    """`said` is what the arguments may draw on. `means` says whether it holds a synonym."""

    def __init__(self, tool: ToolSpec, said: str, means: Callable[[str], bool]) -> None:
        self._tool, self._said, self._means = tool, said, means
        self._stems = words.stems(said)
        implied = [n for pattern, n in _IMPLIED.items() if re.search(pattern, said.lower())]
        self._numbers = finding.numbers_in(said) + implied

    def kept(self, arguments: dict[str, Any]) -> dict[str, Any]:
        return {
            name: arguments[name]
            for name, schema, required in fields(self._tool.parameters)
            if name in arguments and self._holds(name, arguments[name], schema, required)
        }

    def _holds(self, name: str, value: Any, schema: Any, required: bool) -> bool:
        if value is None:
            return required and any(each.get("type") == "null" for each in alternatives(schema))
        if isinstance(value, bool):
            return required or bool(words.telling(readable(name)) & self._stems)
        if value in choices(schema):
            return self._has_choice(name, value, required)
        if isinstance(value, str) and slots.is_spoken(schema):
            return any(_same(value, each) for each in finding.spoken_values(self._said, schema))
        if not required and name.endswith("name") and not self._is_a_name(str(value)):
            return False
        return self._has(value)

    def _is_a_name(self, value: str) -> bool:
        """Asked for a name that was not given, a weak model offers any words of the request."""
        if _SENTENCE.search(value):
            return False
        if not self._tool.parameters.get("required"):  # it is all that there is to say
            return True
        name, own = words.plain(value), set(readable(self._tool.name).split())
        if name.partition(" ")[0] in own:  # "get a timer going"
            return False
        before, _, after = f" {words.plain(self._said)} ".partition(f" {name} ")
        is_introduced = _INTRODUCES.search(before) or _INTRODUCES.match(name.partition(" ")[0])
        is_capitalised = value[:1].isupper() and f" {value}" in self._said
        describes = own & {*name.split()[1:], *after.split()[:1]}  # "pasta timer"
        return bool(is_introduced or is_capitalised or describes)

    def _has_choice(self, name: str, value: Any, required: bool) -> bool:
        # What phrases fix, such as "up" for "louder", is the request itself and not a detail of it.
        is_action = (name, value) in fixed_values(self._tool)
        if finding.is_said(value, self._said) or (is_action and required):
            return True
        return self._means(readable(value)) if isinstance(value, str) else self._has(value)

    def _has(self, value: Any) -> bool:
        match value:
            case bool():
                return True
            case int() | float():
                return any(
                    math.isclose(abs(value), said * scale) or math.isclose(abs(value) * scale, said)
                    for said in self._numbers
                    for scale in _SCALES
                )
            case str():
                return self._has_text(value)
            case list():
                return any(map(self._has, value))
            case dict():
                return any(map(self._has, value.values()))
        return False

    def _has_text(self, text: str) -> bool:
        if numbers := finding.numbers_in(text):
            return any(number in self._numbers for number in numbers)
        stems = words.telling(re.sub(r"[./@]", " ", text)) or words.stems(text)
        heard = words.stems(re.sub(r"[./@]", " ", self._said))
        # "Set a reminder" does not ask for a reminder of "reminder".
        is_own = stems <= words.stems(readable(self._tool.name))
        is_echo = is_own and not finding.find(self._tool, self._said).rest
        is_empty = slots.is_vague(text) or is_echo or bool(_NO_VALUE.fullmatch(text))
        return not is_empty and 2 * len(stems & heard) > len(stems)


def _same(value: str, said: str) -> bool:
    try:
        return read_duration(value) == read_duration(said)
    except ValueError:
        return words.telling(value) <= words.stems(said) and all(
            number in finding.numbers_in(said) for number in finding.numbers_in(value)
        )
