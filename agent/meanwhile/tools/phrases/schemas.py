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


def choices(schema: Any) -> list[Any]:
    """The values that `schema` lists, if it lists any."""
    options = alternatives(schema)
    return [value for each in options for value in each.get("enum", ()) if value is not None]


def is_composed(name: str, schema: Any) -> bool:
    """Whether it is text in some notation, such as a sum or a date, and so no mere quotation."""
    (option, *_) = alternatives(schema) or [{}]
    is_notation = "pattern" in option or option.get("format") in ("date", "date-time", "time")
    return option.get("type") == "string" and (
        is_notation or name in ("expression", "formula", "equation", "function", "code")
    )
