"""Tools, declared in the part of OpenAPI that Gemini accepts. The runner checks the rest."""

import json
import re
from typing import Any

from meanwhile.core import prompts
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.cloud.json_socket import Json

_PARAMETER_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")
_KEPT = {
    "STRING": ("pattern", "minLength", "maxLength"),
    "INTEGER": ("minimum", "maximum"),
    "NUMBER": ("minimum", "maximum"),
    "ARRAY": ("minItems", "maxItems"),
}
_TOLD_IN_WORDS = ("enum", "format", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "default")
_TYPES = {bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}


def declaration(tool: ToolSpec) -> Json:
    declared: Json = {
        "name": tool.name,
        "description": tool.description,
        "behavior": "NON_BLOCKING",
    }
    names = tool.parameters.get("properties") or {}
    if not all(map(_PARAMETER_NAME.fullmatch, names)):
        declared["parametersJsonSchema"] = tool.parameters
    elif names:
        declared["parameters"] = reduced(tool.parameters)
    return declared


def reduced(schema: Any) -> Json:
    node: Json = dict(schema) if isinstance(schema, dict) else {}
    for part in node.pop("allOf", []):
        node = part | node
    if "const" in node:
        node["enum"] = [node.pop("const")]
    if isinstance(kinds := node.get("type"), list):
        bare = {key: value for key, value in node.items() if key not in ("description", "default")}
        return _union(node, [bare | {"type": kind} for kind in kinds])
    if choices := node.get("anyOf") or node.get("oneOf"):
        return _union(node, choices)
    return _single(node)


def _union(node: Json, choices: list[Any]) -> Json:
    real = [each for each in choices if not (isinstance(each, dict) and each.get("type") == "null")]
    nullable = {"nullable": True} if len(real) < len(choices) else {}
    beside: Json = {key: node[key] for key in ("description", "default") if key in node}
    if len(real) > 1:
        return _described({"anyOf": [reduced(each) for each in real]}, beside) | nullable
    only = real[0] if real and isinstance(real[0], dict) else {}
    return reduced(only | beside) | nullable


def _single(node: Json) -> Json:
    values = [value for value in node.get("enum", []) if value is not None]
    guess = "object" if "properties" in node else _TYPES.get(type(values[0])) if values else None
    kind = (node.get("type") or guess or "string").replace("null", "string").upper()
    plain: Json = {"type": kind} | {key: node[key] for key in _KEPT.get(kind, ()) if key in node}
    if values and all(isinstance(value, str) for value in values):
        plain["enum"] = values
    if kind == "ARRAY":
        members = node.get("prefixItems")
        distinct = list({json.dumps(each): each for each in members or []}.values())
        plain["items"] = reduced({"anyOf": distinct} if distinct else node.get("items"))
    if kind == "OBJECT" and (properties := node.get("properties")):
        plain["properties"] = {name: reduced(each) for name, each in properties.items()}
        if required := [name for name in node.get("required", []) if name in properties]:
            plain["required"] = required
    return _described(plain, node)


def _described(plain: Json, node: Json) -> Json:
    """What the schema could not keep, the model still reads in the description."""
    lost = {k: node[k] for k in _TOLD_IN_WORDS if node.get(k) is not None and k not in plain}
    rules = prompts.schema_rules(json.dumps(lost, ensure_ascii=False)) if lost else ""
    description = f"{node.get('description', '')} {rules}".strip()
    return plain | {"description": description} if description else plain
