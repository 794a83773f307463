"""GBNF grammars that let the model write one line of speech, or one tool's arguments."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from meanwhile.core.conductor.arguments import as_json
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.understanding.syntax import UNKNOWN
from meanwhile.tools.phrases.schemas import alternatives, fields

MAX_DEPTH = 6

SPEECH_GRAMMAR = r'root ::= " " [^\[<{`( \t\r\n] [^\n]* "\n"?'
NAME_GRAMMAR = 'root ::= [a-zA-Z0-9_ .-]{0,40} "(" [^\\n]*'
QUOTE_GRAMMAR = r'root ::= [^"\n]{0,500} "\"" [^\n]*'

_SHARED_RULES = r"""
string ::= "\"" ([^"\\\x00-\x1f] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4}))* "\""
integer ::= "-"? ("0" | [1-9] [0-9]{0,17})
number ::= integer ("." [0-9]{1,17})? ([eE] [-+]? [0-9]{1,2})?
boolean ::= "true" | "false"
null ::= "null"
object ::= "{" (string ": " value (", " string ": " value)*)? "}"
value ::= string | number | boolean | null | object | "[" (value (", " value)*)? "]"
"""
_PLAIN_TYPES = ("string", "integer", "number", "boolean", "null", "object")


def settled_key(tool: ToolSpec, bracket: str) -> str:
    """The first argument's name, if the tool or the model's `bracket` leaves only one.

    It is then read, which is quicker than having it written.
    """
    names = [name for name, _, _ in fields(tool.parameters)]
    is_forced = [is_required for _, _, is_required in fields(tool.parameters)] == [True]
    begun = bracket.removeprefix("(")
    fitting = [name for name in names if is_forced or (begun and name.startswith(begun))]
    return fitting[0] if len(fitting) == 1 else ""


def arguments_grammar(
    tool: ToolSpec, limited: Mapping[str, Sequence[str]] | None = None, after: str = ""
) -> str:
    """Any of the tool's parameters, in any order, in brackets, and the end of the line.

    `limited` has the only texts that some parameters may take. `after` is what the text already
    ends with, if more than the tool's name: a parameter's name, or a comma.
    """
    schemas = {name: schema for name, schema, _ in fields(tool.parameters)}
    schemas |= {name: {"enum": list(texts)} for name, texts in (limited or {}).items() if texts}
    values = {n: f"({_value(schema, 0)} | {_literal(UNKNOWN)})" for n, schema in schemas.items()}
    members = [f"{_literal(f'{name}=')} {value}" for name, value in values.items()]
    more = f'(", " member){{0,{len(members) - 1}}}' if members[1:] else ""
    starts = {name: f'"=" {value} {more}' for name, value in values.items()}
    starts |= {"": f'"(" (member {more})?', ",": f'" " member {more}'}
    member = " | ".join(members) or '""'
    return f'root ::= {starts[after]} ")\\n"\nmember ::= {member}{_SHARED_RULES}'


def _value(schema: Any, depth: int) -> str:
    if depth > MAX_DEPTH:
        return "value"
    return f"({' | '.join(_plain(option, depth) for option in alternatives(schema))})"


def _plain(schema: dict[str, Any], depth: int) -> str:
    kind = schema.get("type")
    if "enum" in schema:
        return " | ".join(_literal(as_json(value)) for value in schema["enum"])
    if kind == "array":
        item = _value(schema.get("items"), depth + 1)
        return f'"[" ({item} (", " {item})*)? "]"'
    if kind == "object" and fields(schema):
        member = " | ".join(
            f"{_literal(f'{as_json(name)}: ')} {_value(inner, depth + 1)}"
            for name, inner, _ in fields(schema)
        )
        return f'"{{" (({member}) (", " ({member}))*)? "}}"'
    return kind if kind in _PLAIN_TYPES else "value"


def _literal(text: str) -> str:
    escaped = re.sub(r'["\\\x00-\x1f]', lambda found: f"\\x{ord(found[0]):02x}", text)
    return f'"{escaped}"'
