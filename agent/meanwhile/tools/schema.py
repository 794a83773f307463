"""pydantic's JSON Schema, reduced to what every model and engine can read."""

import json
from typing import Any, Literal

from pydantic import TypeAdapter

Schema = dict[str, Any]

_HOLDS_SCHEMAS = {"items", "prefixItems", "anyOf", "oneOf", "allOf", "not", "contains"} | {
    "additionalProperties",
    "propertyNames",
}
_HOLDS_NAMED_SCHEMAS = {"properties", "patternProperties"}
_NOISE = {"title", "$defs", "discriminator"}
MAX_RECURSION = 2
"""How often a model is spelled out inside itself. Deeper values are still validated."""


def schema_of(kind: Any, mode: Literal["validation", "serialization"] = "validation") -> Schema:
    return simplified(TypeAdapter(kind).json_schema(mode=mode))


def simplified(schema: Schema) -> Schema:
    plain: Schema = _simplify(schema, schema.get("$defs", {}), ())
    return plain


def _simplify(node: Any, definitions: Schema, inside: tuple[str, ...]) -> Any:
    if isinstance(node, list):
        return [_simplify(each, definitions, inside) for each in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        name = node["$ref"].rpartition("/")[2]
        if inside.count(name) >= MAX_RECURSION:
            return {"type": definitions[name].get("type", "object")}
        beside = {key: value for key, value in node.items() if key != "$ref"}
        return _simplify(definitions[name] | beside, definitions, (*inside, name))
    plain = {}
    for key, value in node.items():
        if key in _NOISE or (key == "additionalProperties" and value is False):
            continue
        if key in _HOLDS_NAMED_SCHEMAS:
            plain[key] = {
                name: _simplify(each, definitions, inside) for name, each in value.items()
            }
        elif key in _HOLDS_SCHEMAS:
            plain[key] = _simplify(value, definitions, inside)
        elif _is_json(value):
            plain[key] = value
    return plain


def _is_json(value: object) -> bool:
    """A default of infinity, for one, would make a server refuse the whole request."""
    try:
        json.dumps(value, allow_nan=False)
    except (TypeError, ValueError):
        return False
    return True
