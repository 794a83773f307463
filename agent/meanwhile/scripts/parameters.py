"""A saved script's parameters: the annotated names at its top, such as `city: str = "Oslo"`."""

import ast
import textwrap
from collections import Counter
from collections.abc import Mapping
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from meanwhile.core import prompts
from meanwhile.scripts.limits import ScriptError
from meanwhile.scripts.program import parse
from meanwhile.tools.schema import Schema

_TYPES: dict[str, type] = {"str": str, "int": int, "float": float, "bool": bool}
_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}


class Parameters:
    """Those of one script. One that cannot be parsed has none."""

    def __init__(self, code: str) -> None:
        self._lines = textwrap.dedent(code).split("\n")
        self._declared: dict[str, tuple[type, ast.AnnAssign]] = {}
        try:
            tree = parse(code)
        except ScriptError:
            return
        names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
        stores = Counter(name.id for name in names if isinstance(name.ctx, ast.Store))
        for node in tree.body[ast.get_docstring(tree) is not None :]:
            match node:
                # A name that is set again, as in `total: int = 0`, is a variable.
                case ast.AnnAssign(ast.Name(name), ast.Name(kind)) if (
                    kind in _TYPES and stores[name] == 1 and _is_literal(node.value)
                ):
                    self._declared[name] = (_TYPES[kind], node)
                case ast.Import() | ast.ImportFrom():
                    pass
                case _:
                    break

    @property
    def schema(self) -> Schema:
        fields = {
            name: {"type": _JSON_TYPES[kind]}
            | ({"default": ast.literal_eval(node.value)} if node.value else {})
            for name, (kind, node) in self._declared.items()
        }
        required = [name for name, field in fields.items() if "default" not in field]
        return {"type": "object", "properties": fields, "required": required}

    def faults(self, values: Mapping[str, Any]) -> list[str]:
        valid = list(self._declared)
        faults = [prompts.argument_unknown(name, valid) for name in values if name not in valid]
        for name, (kind, node) in self._declared.items():
            if name in values:
                try:
                    _as(kind, values[name])
                except ValidationError as error:
                    why = error.errors()[0]["msg"]
                    faults.append(prompts.argument_invalid(name, repr(values[name]), why))
            elif node.value is None:
                faults.append(prompts.argument_missing(name))
        return faults

    def bound(self, values: Mapping[str, Any]) -> str:
        """The script with these values, which have no `faults`, written in as literals."""
        lines = [line.encode() for line in self._lines]  # the parser counts in bytes
        for name, (kind, node) in reversed(self._declared.items()):
            if name in values:
                first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
                new = f"{name}: {kind.__name__} = {_as(kind, values[name])!r}".encode()
                line = lines[first][: node.col_offset] + new + lines[last][node.end_col_offset :]
                lines[first : last + 1] = [line]
        return b"\n".join(lines).decode()

    def with_samples(self) -> str:
        """The script with a value for each required parameter, so that it can be checked."""
        return self.bound({name: self._declared[name][0]() for name in self.schema["required"]})


def _as(kind: type, value: object) -> object:
    config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)
    return TypeAdapter(kind, config=config).validate_python(value)


def _is_literal(node: ast.expr | None) -> bool:
    match node:
        case None | ast.Constant(str() | int() | float()):
            return True
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float())):
            return True
    return False
