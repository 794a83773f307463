"""GBNF grammars that let the model write plain text or well-formed calls, and nothing else."""

import re
from collections.abc import Sequence
from typing import Any

from meanwhile.engines.local.language.syntax import as_json
from meanwhile.routing.schemas import alternatives, fields
from meanwhile.tools.spec import ToolSpec

MAX_CALLS = 8
MAX_DEPTH = 6
MAX_QUOTED_WORDS = 100

TEXT_GRAMMAR = r"root ::= [^\[<{`\x22 \t\r\n] [^\[]*"

_SHARED_RULES = r"""
integer ::= "-"? ("0" | [1-9] [0-9]{0,17})
number ::= integer ("." [0-9]{1,17})? ([eE] [-+]? [0-9]{1,2})?
boolean ::= "true" | "false"
null ::= "null"
object ::= "{" (string ": " value (", " string ": " value)*)? "}"
value ::= string | number | boolean | null | object | "[" (value (", " value)*)? "]"
"""
_ANY_STRING = r'''"\"" ([^"\\\x00-\x1f] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4}))* "\""'''
_PLAIN_TYPES = ("string", "integer", "number", "boolean", "null", "object")
_WRITABLE_KEY = re.compile(r"[^=()]+")


def call_grammar(tools: Sequence[ToolSpec], quoting: str = "", most: int = MAX_CALLS) -> str:
    """Up to `most` calls to `tools`. With `quoting`, each string is a run of its words."""
    rules = _Rules()
    call = rules.add(" | ".join(rules.call(tool) for tool in tools))
    others = f'(", " {call}){{0,{min(most, MAX_CALLS) - 1}}}' if most > 1 else ""
    root = f'root ::= "[" {call} {others} "]"'
    string = rules.quotation(quoting) if quoting else _ANY_STRING
    return "\n".join([root, f"string ::= {string}", *rules.lines]) + _SHARED_RULES


class _Rules:
    def __init__(self) -> None:
        self.lines: list[str] = []

    def add(self, body: str) -> str:
        name = f"r{len(self.lines)}"
        self.lines.append(f"{name} ::= {body}")
        return name

    def call(self, tool: ToolSpec) -> str:
        members = [
            (f"{_literal(f'{name}=')} {self._value(schema, 0)}", required)
            for name, schema, required in fields(tool.parameters)
            if _WRITABLE_KEY.fullmatch(name)
        ]
        return f'{_literal(f"{tool.name}(")} {self._members(members)} ")"'

    def quotation(self, text: str) -> str:
        runs: list[str] = []
        for word in reversed(re.findall(r"[\w']+", text)[-MAX_QUOTED_WORDS:]):
            runs.append(self.add(_literal(word) + (f' (" " {runs[-1]})?' if runs else "")))
        return f'"\\"" ({" | ".join(runs) or _literal("")}) "\\""'

    def _members(self, members: list[tuple[str, bool]]) -> str:
        """`members` in order with commas between, where those not required may be left out."""
        opening = rest = '""'
        for member, required in reversed(members):
            opening = self.add(f"{member} {rest}" + ("" if required else f" | {opening}"))
            rest = self.add(f'(", " {member}){"" if required else "?"} {rest}')
        return opening

    def _value(self, schema: Any, depth: int) -> str:
        if depth > MAX_DEPTH:
            return "value"
        return self.add(" | ".join(self._plain(option, depth) for option in alternatives(schema)))

    def _plain(self, schema: dict[str, Any], depth: int) -> str:
        kind = schema.get("type")
        if "enum" in schema:
            return " | ".join(_literal(as_json(value)) for value in schema["enum"])
        if kind == "array":
            item = self._value(schema.get("items"), depth + 1)
            return f'"[" ({item} (", " {item})*)? "]"'
        if kind == "object" and fields(schema):
            members = [
                (f"{_literal(f'{as_json(name)}: ')} {self._value(inner, depth + 1)}", required)
                for name, inner, required in fields(schema)
            ]
            return f'"{{" {self._members(members)} "}}"'
        return kind if kind in _PLAIN_TYPES else "value"


def _literal(text: str) -> str:
    escaped = re.sub(r'["\\\x00-\x1f]', lambda found: f"\\x{ord(found[0]):02x}", text)
    return f'"{escaped}"'
