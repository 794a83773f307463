"""Reading a tool's JSON Schema, however odd it is."""

from typing import Any


def fields(schema: Any) -> list[tuple[str, Any, bool]]:
    """The name and schema of each property of an object, and whether it is required."""
    properties, required = schema.get("properties"), schema.get("required")
    if not isinstance(properties, dict):
        return []
    needed = required if isinstance(required, list) else []
    return [(name, inner, name in needed) for name, inner in properties.items()]


def alternatives(schema: Any) -> list[dict[str, Any]]:
    """`schema` as a list of schemas with no unions. An empty one stands for any value."""
    if not isinstance(schema, dict):
        return [{}]
    if "const" in schema:
        return [{"enum": [schema["const"]]}]
    if isinstance(schema.get("enum"), list) and schema["enum"]:
        return [{"enum": schema["enum"]}]
    options = schema.get("anyOf") or schema.get("oneOf")
    if isinstance(options, list):
        return [plain for option in options for plain in alternatives(option)]
    kinds = schema.get("type")
    kinds = kinds if isinstance(kinds, list) else [kinds]
    return [{**schema, "type": kind} for kind in kinds if isinstance(kind, str)] or [{}]
