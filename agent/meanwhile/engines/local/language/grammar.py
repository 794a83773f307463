"""GBNF grammars that let the model write plain text or well-formed calls, and nothing else."""

import re
from collections.abc import Sequence
from typing import Any

from meanwhile.core.conductor.arguments import as_json
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.tools.phrases.schemas import alternatives, fields, is_composed

MAX_CALLS = 8
MAX_DEPTH = 6

TEXT_GRAMMAR = r"root ::= [^\[<{`\x22 \t\r\n] [^\[]*"

_SHARED_RULES = r"""
integer ::= "-"? ("0" | [1-9] [0-9]{0,17})
number ::= integer ("." [0-9]{1,17})? ([eE] [-+]? [0-9]{1,2})?
boolean ::= "true" | "false"
null ::= "null"
object ::= "{" (any ": " value (", " any ": " value)*)? "}"
value ::= string | number | boolean | null | object | "[" (value (", " value)*)? "]"
"""
_ANY_STRING = r'''"\"" ([^"\\\x00-\x1f] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4}))* "\""'''
_PLAIN_TYPES = ("string", "integer", "number", "boolean", "null", "object")
_PUNCTUATION = ".,;:!?\"'"
_WRITABLE_KEY = re.compile(r"[^=()]+")


def call_grammar(
    tools: Sequence[ToolSpec], quoting: str = "", most: int = MAX_CALLS, *, begun: bool = False
) -> str:
    """Up to `most` calls to `tools`. With `quoting`, each string is a run of its words.

    With `begun`, the bracket and the name of the first tool have been written already.
    """
    rules = _Rules()
    arguments = [rules.arguments(tool) for tool in tools]
    named = zip(tools, arguments, strict=True)
    call = rules.add(" | ".join(f"{_literal(tool.name)} {rest}" for tool, rest in named))
    others = f'(", " {call}){{0,{min(most, MAX_CALLS) - 1}}}' if most > 1 else ""
    first = arguments[0] if begun else f'"[" {call}'
    root = f'root ::= {first} {others} "]"'
    string = rules.quotation(quoting) if quoting else _ANY_STRING
    return (
        "\n".join([root, f"string ::= {string}", f"any ::= {_ANY_STRING}", *rules.lines])
        + _SHARED_RULES
    )


class _Rules:
    def __init__(self) -> None:
        self.lines: list[str] = []

    def add(self, body: str) -> str:
        name = f"r{len(self.lines)}"
        self.lines.append(f"{name} ::= {body}")
        return name

    def arguments(self, tool: ToolSpec) -> str:
        members = [
            (f"{_literal(f'{name}=')} {self._argument(name, schema)}", required)
            for name, schema, required in fields(tool.parameters)
            if _WRITABLE_KEY.fullmatch(name)
        ]
        return f'"(" {self._members(members)} ")"'

    def quotation(self, text: str) -> str:
        """It may be empty, which is how the model says that the user gave no such text."""
        starts: list[str] = []
        for line in text.splitlines():
            rest = ""
            for word in reversed(line.split()):
                whole, last = (_literal(as_json(w)[1:-1]) for w in (word, word.strip(_PUNCTUATION)))
                goes_on = f' | {whole} " " {rest}' if rest else ""
                goes_on += f' | {last} " " {rest}' if rest and last != whole else ""
                starts.append(rest := self.add(last + goes_on))
        return f'"\\"" ({" | ".join([*starts, _literal("")])}) "\\""'

    def _members(self, members: list[tuple[str, bool]]) -> str:
        """`members` in order with commas between, where those not required may be left out."""
        opening = rest = '""'
        for member, required in reversed(members):
            opening = self.add(f"{member} {rest}" + ("" if required else f" | {opening}"))
            rest = self.add(f'(", " {member}){"" if required else "?"} {rest}')
        return opening

    def _argument(self, name: str, schema: Any) -> str:
        return "any" if is_composed(name, schema) else self._value(schema, 0)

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
