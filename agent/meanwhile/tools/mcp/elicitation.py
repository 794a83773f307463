"""Fills in a server's form by asking the user, one field at a time."""

import math
import re
from typing import Any

import mcp_types as types
from jsonschema import Draft202012Validator

from meanwhile.core.conductor.wording import label
from meanwhile.core.question import YES_OR_NO, Question
from meanwhile.spoken.numbers import read_number
from meanwhile.spoken.words import plain
from meanwhile.tools.context import MAX_CHOICES, MAX_UPDATE_CHARACTERS
from meanwhile.tools.results import cut
from meanwhile.tools.source import Ask

MAX_TRIES = 3
SKIP = "Skip"


class _UnansweredError(Exception):
    pass


async def elicit(message: str, form: dict[str, Any], ask: Ask) -> types.ElicitResult:
    """A form with no fields asks for a yes. The server's message opens the first question."""
    message = cut(message.strip(), MAX_UPDATE_CHARACTERS)
    fields: dict[str, Any] = form.get("properties") or {}
    if not fields:
        answer = await ask(Question(message or "Go on?", YES_OR_NO))
        if answer == YES_OR_NO[0]:
            return types.ElicitResult(action="accept", content={})
        return types.ElicitResult(action="decline" if answer else "cancel")
    content: dict[str, Any] = {}
    for name, field in fields.items():
        wanted = cut(str(field.get("description") or field.get("title") or label(name)), 200)
        is_clear = len(fields) == 1 and message and field.get("type") != "boolean"
        is_clear = is_clear or (len(fields) == 1 and message.endswith("?"))
        text = message if is_clear else f"{message} {wanted.rstrip('.?')}?".strip()
        try:
            value = await _value(text, field, ask, is_optional=name not in form.get("required", ()))
        except _UnansweredError:
            return types.ElicitResult(action="cancel")
        content |= {} if value is None else {name: value}
        message = ""
    return types.ElicitResult(action="accept", content=content)


async def _value(text: str, field: dict[str, Any], ask: Ask, *, is_optional: bool) -> Any:
    """None if the user skips it."""
    options = _options(field)
    choices = tuple(options) if len(options) <= MAX_CHOICES else ()
    if is_optional and not choices:
        text += " Or say skip."
    elif is_optional and choices != YES_OR_NO:
        choices = tuple(dict.fromkeys((*choices, SKIP)))
    if field.get("type") == "array" and (several := _options(field.get("items", {}))):
        text += cut(f" Name any of: {', '.join(several)}.", MAX_UPDATE_CHARACTERS)
    for tries in range(MAX_TRIES):
        answer = await ask(Question("That does not fit. " * bool(tries) + text, choices))
        if answer is None:
            break
        if is_optional and answer not in options and plain(answer) == plain(SKIP):
            return None
        try:
            value = _read(answer, field)
        except ValueError:
            continue
        limits = {key: field[key] for key in field if key.startswith(("min", "max"))}
        if Draft202012Validator(limits).is_valid(value):
            return value
    raise _UnansweredError


def _options(field: dict[str, Any]) -> dict[str, Any]:
    """The values that a field lists, by the words that the user is offered."""
    if field.get("type") == "boolean":
        return dict(zip(YES_OR_NO, (True, False), strict=True))
    if values := field.get("enum"):
        return dict(zip(map(str, field.get("enumNames") or values), values, strict=False))
    titled = [each for each in field.get("oneOf") or field.get("anyOf") or () if "const" in each]
    return {str(each.get("title") or each["const"]): each["const"] for each in titled}


def _read(words: str, field: dict[str, Any]) -> Any:
    if options := _options(field):
        if (choice := Question("", tuple(options)).picked(words)) is None:
            raise ValueError(words)
        return options[choice]
    match field.get("type"):
        case "array":
            return [_read(each, field.get("items", {})) for each in re.split(r",? and |, ", words)]
        case "integer" | "number" as kind:
            number = float(read_number(words.rstrip(".")))
            if not math.isfinite(number) or (kind == "integer" and not number.is_integer()):
                raise ValueError(words)
            return int(number) if number.is_integer() else number
    return words
