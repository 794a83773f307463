"""A server's tools, with schemas that every engine accepts."""

from typing import Any
from urllib.parse import unquote

from meanwhile.tools.schema import Schema, simplified

MAX_SCHEMA_NODES = 2_000
_DEEPEST = 6
_DEFINITIONS = {"$defs", "definitions", "$schema", "$id", "$dynamicRef"}


def parameters_of(schema: Schema) -> Schema:
    plain = plain_schema(schema)
    # JSON Schema allows `true` for a property, and no engine expects that.
    properties = {
        name: each if isinstance(each, dict) else {}
        for name, each in plain.get("properties", {}).items()
    }
    if not isinstance(plain.get("required", []), list):
        del plain["required"]
    return plain | {"type": "object", "properties": properties}


def plain_schema(schema: Schema) -> Schema:
    """With references spelled out as deeply as the size allows."""
    for depth in range(_DEEPEST, -1, -1):
        try:
            return simplified(_Inliner(schema, depth).inline(schema, ()))
        except (OverflowError, RecursionError):
            continue
        except (AttributeError, KeyError, TypeError):  # it is no schema
            break
    return {}


class _Inliner:
    def __init__(self, root: Schema, depth: int) -> None:
        self._root = root
        self._depth = depth
        self._nodes = 0

    def inline(self, node: Any, inside: tuple[str, ...], names: bool = False) -> Any:
        """With `names`, the keys of `node` are the names of properties, and not keywords."""
        if isinstance(node, list):
            return [self.inline(each, inside) for each in node]
        if not isinstance(node, dict):
            return node
        self._nodes += 1
        if self._depth and self._nodes > MAX_SCHEMA_NODES:
            raise OverflowError
        if names:
            return {name: self.inline(each, inside) for name, each in node.items()}
        if "$ref" in node:
            reference = str(node["$ref"])
            target = self._target(reference)
            if reference in inside or len(inside) >= self._depth:
                target = {key: target[key] for key in ("type", "description") if key in target}
            beside = {key: value for key, value in node.items() if key != "$ref"}
            return self.inline(target | beside, (*inside, reference))
        return {
            key: self.inline(value, inside, names=key == "properties")
            for key, value in node.items()
            if key not in _DEFINITIONS
        }

    def _target(self, reference: str) -> Schema:
        """Anything will do for one that points nowhere, or outside the schema."""
        start, *steps = unquote(reference).split("/")
        node: Any = self._root if start == "#" else None
        try:
            for step in steps:
                key = step.replace("~1", "/").replace("~0", "~")
                node = node[int(key) if isinstance(node, list) else key]
        except (LookupError, TypeError, ValueError):
            return {}
        return node if isinstance(node, dict) else {}


def may_reach_others(schema: Schema, open_world_hint: bool | None) -> bool:
    """Where the server does not say, a tool may if it takes text, which could be an address."""
    if open_world_hint is not None:
        return open_world_hint
    fields = parameters_of(schema).get("properties", {}).values()
    return bool(schema.get("additionalProperties")) or not all(map(_holds_no_text, fields))


def _holds_no_text(field: object) -> bool:
    if not isinstance(field, dict):
        return False
    if options := field.get("anyOf"):
        return all(map(_holds_no_text, options))
    return "enum" in field or field.get("type") in ("integer", "number", "boolean", "null")
