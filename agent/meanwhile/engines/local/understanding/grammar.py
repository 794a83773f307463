"""GBNF grammars that let the model write one line of speech, or one tool's arguments."""

import re
from collections.abc import Collection
from typing import Any

from meanwhile.core.conductor.arguments import as_json
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.understanding.syntax import UNKNOWN
from meanwhile.tools.phrases.schemas import alternatives, fields

MAX_DEPTH = 6

SPEECH_GRAMMAR = r'root ::= " " [^\[<{`( \t\r\n] [^\n]* "\n"?'

_SHARED_RULES = r"""
string ::= "\"" ([^"\\\x00-\x1f] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4}))* "\""
words ::= "\"" [0-9]{0,2} [^"\\\x00-\x1f0-9] [^"\\\x00-\x1f]* "\""
integer ::= "-"? ("0" | [1-9] [0-9]{0,17})
number ::= integer ("." [0-9]{1,17})? ([eE] [-+]? [0-9]{1,2})?
boolean ::= "true" | "false"
null ::= "null"
object ::= "{" (string ": " value (", " string ": " value)*)? "}"
value ::= string | number | boolean | null | object | "[" (value (", " value)*)? "]"
"""
_PLAIN_TYPES = ("string", "integer", "number", "boolean", "null", "object")


def arguments_grammar(tool: ToolSpec, in_words: Collection[str] = ()) -> str:
    """Any of the tool's parameters, in any order, in brackets, and the end of the line.

    The parameters `in_words` take only text that does not begin like an ISO date.
    """
    values = {name: _value(schema, 0) for name, schema, _ in fields(tool.parameters)}
    members = [
        f"{_literal(f'{name}=')} ({value} | {_literal(UNKNOWN)})"
        for name, value in (values | dict.fromkeys(in_words, "words")).items()
    ]
    inside = f'(member (", " member){{0,{len(members) - 1}}})?' if members[1:] else "member?"
    member = " | ".join(members) or '""'
    return f'root ::= "(" {inside} ")\\n"\nmember ::= {member}{_SHARED_RULES}'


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
