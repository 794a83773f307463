"""The functions that a script may call, and their signatures as Python."""

import json
import keyword
from collections.abc import Iterable, Iterator
from typing import Any

from meanwhile.core.tool_spec import ToolSpec
from meanwhile.scripts.waits import WAITS
from meanwhile.tools.schema import Schema

Toolbox = dict[str, ToolSpec]
"""By the name that the script uses."""

_SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}


def toolbox_of(specs: Iterable[ToolSpec]) -> Toolbox:
    """A tool may take the name of a wait."""
    tools = {python_name(spec.name): spec for spec in specs}
    return tools | {wait.name: wait for wait in WAITS if wait.name not in tools}


def python_name(name: str) -> str:
    return name.replace("-", "_") + "_" * keyword.iskeyword(name)


def result_fields(toolbox: Toolbox) -> set[str]:
    return {name for spec in toolbox.values() for name in _fields_in(spec.returns)}


def _fields_in(node: object) -> Iterator[str]:
    if isinstance(node, dict):
        if isinstance(fields := node.get("properties"), dict):
            yield from fields
        node = list(node.values())
    if isinstance(node, list):
        for each in node:
            yield from _fields_in(each)


def loose_type(schema: object) -> str:
    """Admits all that validation might. A checker would refuse a `str` for a `Literal`."""
    kind = schema.get("type") if isinstance(schema, dict) else None
    if isinstance(schema, dict) and kind == "string" and "format" in schema:
        return "Any"
    loose = {
        **_SCALARS,
        "integer": "float",
        "array": "list[Any] | tuple[Any, ...] | set[Any]",
        "object": "Mapping[str, Any]",
    }
    return loose.get(kind, "Any") if isinstance(kind, str) else "Any"


class Signatures:
    """Writes types as Python, and collects the classes that they need."""

    def __init__(self) -> None:
        self.classes: dict[str, str] = {}

    def of(self, name: str, spec: ToolSpec, *, loose: bool = False) -> str:
        """The parameter list and return type, as in `(a: int) -> str`."""
        fields = spec.parameters.get("properties", {})
        required = spec.parameters.get("required", ())
        parts: list[str] = []
        has_default = False
        for field, schema in fields.items():
            if not _is_name(field):
                continue
            kind = loose_type(schema) if loose else self.type_of(schema, field)
            if field in required:
                if has_default and "*" not in parts:
                    parts.append("*")
                parts.append(f"{field}: {kind}")
            else:
                has_default = True
                known = not loose and isinstance(schema, dict) and "default" in schema
                default = repr(schema["default"]) if known else "..."
                parts.append(f"{field}: {kind}{' | None' * loose} = {default}")
        if spec.parameters.get("additionalProperties") or not all(map(_is_name, fields)):
            parts.append("**others: Any")
        return f"({', '.join(parts)}) -> {self.type_of(spec.returns, f'{name}_result')}"

    def shape(self, output: Schema | None) -> str:
        """A dict is shown as one, so that the model does not try to call a class."""
        if fields := (output or {}).get("properties"):
            shown = (f'"{name}": {self.type_of(each, name)}' for name, each in fields.items())
            return f"{{{', '.join(shown)}}}"
        return self.type_of(output, "output")

    def type_of(self, schema: object, hint: str) -> str:
        if not isinstance(schema, dict):
            return "Any"
        kind = schema.get("type")
        values = [schema["const"]] if "const" in schema else schema.get("enum")
        if values and all(isinstance(value, str | int) for value in values):
            return f"Literal[{', '.join(map(_literal, values))}]"
        options = schema.get("anyOf") or schema.get("oneOf")
        if isinstance(kind, list):
            options = [schema | {"type": each} for each in kind]
        if options:
            return " | ".join(dict.fromkeys(self.type_of(each, hint) for each in options))
        if kind == "array":
            return f"list[{self.type_of(schema.get('items'), f'{hint}_item')}]"
        if kind == "object":
            return self._object(schema, hint)
        return _SCALARS.get(str(kind), "Any")

    def _object(self, schema: Schema, hint: str) -> str:
        fields: dict[str, Any] = schema.get("properties", {})
        if not fields:
            return f"dict[str, {self.type_of(schema.get('additionalProperties'), hint)}]"
        if schema.get("additionalProperties") or not all(map(_is_name, fields)):
            return "dict[str, Any]"
        body = "".join(f"\n    {name}: {self.type_of(each, name)}" for name, each in fields.items())
        name = "".join(filter(str.isalnum, hint.title()))
        name = name if _is_name(name) else f"Type{name}"
        while self.classes.setdefault(name, text := f"class {name}(TypedDict):{body}") != text:
            name += "_"
        return name


def _is_name(name: str) -> bool:
    return name.isidentifier() and not keyword.iskeyword(name)


def _literal(value: str | int) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)
