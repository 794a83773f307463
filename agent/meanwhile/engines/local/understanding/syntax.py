"""The compact way to write tools and calls: `name(key="a JSON value")`.

It takes less than half the tokens of JSON, and a slow computer writes eight tokens a second.
"""

import json
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from meanwhile.core.conductor.arguments import as_json
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.tools.phrases.schemas import alternatives, fields

MAX_DESCRIPTION = 160
MAX_NOTE = 70
MAX_CHOICES = 20
"""The grammar still allows the rest."""
UNKNOWN = "?"
"""What the model writes for a value that the user has not given."""

# An example in a description would be copied.
_EXAMPLE = re.compile(r"(?:\W*\b(?:such as|for example|e\.g)\b|\.\s).*", re.IGNORECASE | re.DOTALL)
_TYPE_NAMES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}
_KEY = re.compile(r"(?:\(|, )([^=()]+)=")


def tool_lines(tools: Sequence[ToolSpec], room: int) -> dict[str, str]:
    """A line for each tool, in as much detail as fits. The last tools may get their name alone."""
    tools = [_without_live_values(tool) for tool in tools]
    notes_given: set[str] = set()
    lines = {tool.name: tool_line(tool, notes_given) for tool in tools}
    excess = sum(map(len, lines.values())) - room
    for shorten in (tool_line, lambda tool: tool.name, lambda tool: ""):
        for tool in reversed(tools):
            if excess > 0:
                excess -= len(lines[tool.name]) - len(shorter := shorten(tool))
                lines[tool.name] = shorter
    return lines


def tool_line(tool: ToolSpec, notes_given: set[str] | None = None) -> str:
    """With `notes_given`, it has those descriptions of parameters that no earlier line had."""
    parameters, about = [], [_shortened(tool.description, MAX_DESCRIPTION)]
    for name, schema, required in fields(tool.parameters):
        kind = _type_name(schema)
        parameters.append(f"{name}{'' if required else '?'}{'' if kind == 'str' else f': {kind}'}")
        details = schema.get("description", "") if isinstance(schema, dict) else ""
        note = _shortened(_EXAMPLE.sub("", str(details)), MAX_NOTE)
        if note and notes_given is not None and note not in notes_given:
            notes_given.add(note)
            about.append(f"{name}: {note}")
    return f"{tool.name}({', '.join(parameters)}) # {'. '.join(about)}"


def write_call(name: str, arguments: Mapping[str, object], unknown: Sequence[str] = ()) -> str:
    pairs = [f"{key}={as_json(value)}" for key, value in arguments.items()]
    return f"{name}({', '.join(pairs + [f'{key}={UNKNOWN}' for key in unknown])})"


def read_arguments(text: str) -> dict[str, tuple[Any, int, int]]:
    """The values in `(a=1, b=?)`, each with its start and end. Raises ValueError if cut off."""
    arguments, position = {}, 0
    while key := _KEY.match(text, position):
        if text.startswith(UNKNOWN, key.end()):
            value, position = None, key.end() + len(UNKNOWN)
        else:
            value, position = json.JSONDecoder().raw_decode(text, key.end())
        arguments[key[1]] = value, key.end(), position
    if not text.startswith((")", "()"), position):
        raise ValueError("the arguments do not end")
    return arguments


def _without_live_values(tool: ToolSpec) -> ToolSpec:
    """They change often, and each change would have the model read all that follows again."""
    properties = {
        name: {k: v for k, v in schema.items() if k != "enum"} if name in tool.live else schema
        for name, schema, _ in fields(tool.parameters)
    }
    return replace(tool, parameters=tool.parameters | {"properties": properties})


def _type_name(schema: Any) -> str:
    names: list[str] = []
    for option in alternatives(schema):
        kind = option.get("type", "any")
        if "enum" in option:
            names += [as_json(value) for value in option["enum"][:MAX_CHOICES]]
            names += ["..."] if option["enum"][MAX_CHOICES:] else []
        elif kind == "array":
            names.append(f"list[{_type_name(option.get('items'))}]")
        elif kind == "object" and fields(option):
            inner = (f"{as_json(name)}: {_type_name(value)}" for name, value, _ in fields(option))
            names.append(f"{{{', '.join(inner)}}}")
        elif kind != "null":
            names.append(_TYPE_NAMES.get(kind, kind))
    return "|".join(names) or "null"


def _shortened(description: str, longest: int) -> str:
    return textwrap.shorten(description, longest, placeholder="").rstrip(".")
