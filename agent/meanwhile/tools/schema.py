"""pydantic's JSON Schema, reduced to what every model and engine can read."""

import contextlib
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
_CONTAINERS: dict[type, str] = {list: "array", dict: "object"}
MAX_RECURSION = 2
"""How often a model is spelled out inside itself. Deeper values are still validated."""


def schema_of(kind: Any, mode: Literal["validation", "serialization"] = "validation") -> Schema:
    return simplified(TypeAdapter(kind).json_schema(mode=mode))


def simplified(schema: Schema) -> Schema:
    plain: Schema = _simplify(schema, schema.get("$defs", {}), ())
    return plain


def decode_json_strings(value: Any, schema: object) -> Any:
    """Reads each list or object that a model sent as JSON text, where `schema` takes no text."""
    options = _options(schema)
    if isinstance(value, str) and not any(_takes(each, "string") for each in options):
        with contextlib.suppress(ValueError, RecursionError):
            decoded = json.loads(value)
            kind = _CONTAINERS.get(type(decoded))
            if kind and any(_takes(each, kind) for each in options):
                value = decoded
    if (kind := _CONTAINERS.get(type(value))) is None:
        return value
    fitting = [each for each in options if _takes(each, kind)]

    def decode(key: str | int) -> Any:
        return decode_json_strings(value[key], {"anyOf": [_part(each, key) for each in fitting]})

    if isinstance(value, list):
        return [decode(index) for index in range(len(value))]
    return {name: decode(name) for name in value}


def _options(schema: object) -> list[Schema]:
    """The alternatives of a union, or else the schema itself."""
    if not isinstance(schema, dict):
        return [{}]
    union = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf")
    if isinstance(union, list) and "type" not in schema:
        return [option for each in union for option in _options(each)]
    return [schema]


def _takes(schema: Schema, kind: str) -> bool:
    allowed = schema.get("type", kind)
    return kind in (allowed if isinstance(allowed, list) else [allowed])


def _part(schema: Schema, key: str | int) -> object:
    """The schema of one property, or of one item."""
    if isinstance(key, str):
        return schema.get("properties", {}).get(key, schema.get("additionalProperties"))
    leading = schema.get("prefixItems")
    return leading[key] if isinstance(leading, list) and key < len(leading) else schema.get("items")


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
