"""The compact way to write tools and calls: `[name(key="a JSON value"), other()]`.

It takes less than half the tokens of JSON, and a slow computer makes a dozen tokens a second.
"""

import json
import re
import textwrap
from collections.abc import Iterable
from typing import Any

from meanwhile.core.conductor.arguments import as_json
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.parts import RequestedCall
from meanwhile.tools.phrases.schemas import alternatives, fields

MAX_DESCRIPTION = 200
MAX_NOTE = 60
_EXAMPLE = re.compile(r"(?:\W*\b(?:such as|for example|e\.g)\b|\.\s).*", re.IGNORECASE | re.DOTALL)
_TYPE_NAMES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}
_CALL_START = re.compile(r"[\[,] ?([^\s(]+)\(")
_KEY = re.compile(r"(?:, )?([^=()]+)=")


def signature(tool: ToolSpec) -> str:
    """One line that tells the model what `tool` does and takes."""
    parameters, notes = [], []
    for name, schema, required in fields(tool.parameters):
        details = schema if isinstance(schema, dict) else {}
        parameters.append(f"{name}{'' if required else '?'}: {_type_name(schema)}")
        # An example in a description would be copied.
        if about := _EXAMPLE.sub("", str(details.get("description", ""))):
            notes.append(f"{name}: {_sentence(about, MAX_NOTE)}")
    head = f"{tool.name}({', '.join(parameters)}) -"
    return " ".join([head, _sentence(tool.description, MAX_DESCRIPTION), *notes])


def write_calls(calls: Iterable[tuple[str, str]]) -> str:
    """Calls, each a name and a JSON object, exactly as the grammar has the model write them."""
    written = []
    for name, arguments in calls:
        pairs = (f"{key}={as_json(value)}" for key, value in json.loads(arguments).items())
        written.append(f"{name}({', '.join(pairs)})")
    return f"[{', '.join(written)}]"


def read_calls(text: str) -> list[RequestedCall]:
    """The calls in `text`. One that was cut off keeps its broken arguments, so it cannot run."""
    calls: list[RequestedCall] = []
    position = 0
    while start := _CALL_START.match(text, position):
        arguments, position = {}, start.end()
        try:
            while key := _KEY.match(text, position):
                arguments[key[1]], position = json.JSONDecoder().raw_decode(text, key.end())
        except ValueError:
            position = len(text)
        if not text.startswith(")", position):
            return [*calls, RequestedCall(start[1], "{" + text[start.end() :])]
        calls.append(RequestedCall(start[1], as_json(arguments)))
        position += 1
    return calls


def _type_name(schema: Any) -> str:
    names: list[str] = []
    for option in alternatives(schema):
        kind = option.get("type", "any")
        if "enum" in option:
            names += map(as_json, option["enum"])
        elif kind == "array":
            names.append(f"list[{_type_name(option.get('items'))}]")
        elif kind == "object" and fields(option):
            inner = (f"{as_json(name)}: {_type_name(value)}" for name, value, _ in fields(option))
            names.append(f"{{{', '.join(inner)}}}")
        elif kind != "null":
            names.append(_TYPE_NAMES.get(kind, kind))
    return " | ".join(names) or "null"


def _sentence(description: str, longest: int) -> str:
    text = textwrap.shorten(description, longest, placeholder="")
    return text if text.endswith((".", "?", "!")) else f"{text}."
