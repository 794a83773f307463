"""Reads the calls that a server failed to parse, and left in the reply's text."""

import ast
import contextlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from meanwhile.core.conductor.arguments import as_json
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.language.chat_calls import requested
from meanwhile.engines.local.parts import RequestedCall

_Calls = Iterator[tuple[Any, Any]]
"""Names and arguments, as the model wrote them."""

# A call and an argument: Qwen3-Coder's, MiniMax's and GLM's.
_TAGGED = (
    (
        r"<function=([\w.-]+)>((?:\s*<parameter=.*?)?)\s*</function>",
        r"<parameter=([^>]+)>\n?(.*?)\n?</parameter>",
    ),
    (
        r'<invoke name="([\w.-]+)">(.*?)</invoke>',
        r'<parameter name="([^"]+)"[^>]*>(.*?)</parameter>',
    ),
    (
        r"<tool_call>\s*([\w.-]+)\s*((?:<arg_key>.*?)?)</tool_call>",
        r"<arg_key>(.*?)</arg_key>\s*<arg_value>(.*?)</arg_value>",
    ),
)
# Where the name stands before the JSON: Mistral's, Llama's, DeepSeek's, gpt-oss's and Kimi's.
_NAME_BEFORE = re.compile(
    r"(?:\[TOOL_CALLS\]|<function=|to=|<tool_call>\s*|[|\uff5c]>)"
    r"(?:functions\.)?([\w.-]+?)(?::\d+)?"
    r"(?:\[ARGS\]|>|\s|```json|<\|constrain\|>json|<[|\uff5c][^>]*>)*\Z"
)
_WRAPPING = re.compile(r"\A(?:\s|<[^>]*>|```\w*)+|(?:\s|<[^<>]*>|```)+\Z")


def calls_in_text(text: str, tools: Sequence[ToolSpec]) -> list[RequestedCall]:
    """The whole calls to `tools`. One format counts, so that an argument is never run as a call."""
    by_name = {tool.name: tool for tool in tools}
    written = list(_tagged(text, by_name)) or list(_python(text)) or list(_json(text, by_name))
    return [
        requested(name, arguments if isinstance(arguments, str) else as_json(arguments))
        for name, arguments in written
        if isinstance(name, str) and name in by_name
    ]


def _tagged(text: str, tools: Mapping[str, ToolSpec]) -> _Calls:
    if not re.match(r"(?:<[\w:]+>\s*)*<(?:function=|invoke |tool_call>\s*\w)", text):
        return
    for call, argument in _TAGGED:
        for name, body in re.findall(call, text, re.DOTALL):
            properties = tools[name].parameters.get("properties", {}) if name in tools else {}
            pairs = re.findall(argument, body, re.DOTALL)
            if re.sub(argument, "", body, flags=re.DOTALL).strip():
                yield name, body  # not all of it can be read, which the model will be told
            else:
                yield name, {key: _typed(value, properties.get(key)) for key, value in pairs}


def _typed(text: str, schema: Any) -> Any:
    """Tags do not quote their values, so only the schema says whether 42 is text."""
    options = schema.get("anyOf", [schema]) if isinstance(schema, dict) else []
    if any("string" in option.get("type", "") for option in options if isinstance(option, dict)):
        return text
    with contextlib.suppress(ValueError):
        return json.loads(text)
    with contextlib.suppress(ValueError, SyntaxError, TypeError):
        return _literal(ast.parse(text.strip(), mode="eval").body)
    return text


def _python(text: str) -> _Calls:
    """`[f(a=1), g()]`, or a call as a dict in single quotes. All of the text must be that."""
    calls = []
    with contextlib.suppress(ValueError, SyntaxError, TypeError):
        tree = ast.parse(_WRAPPING.sub("", text), mode="eval").body
        for node in tree.elts if isinstance(tree, ast.List) else [tree]:
            if isinstance(node, ast.Call) and not node.args:
                arguments = {word.arg: _literal(word.value) for word in node.keywords}
                calls.append((ast.unparse(node.func), arguments))
            elif isinstance(node, ast.Dict) and "{'" in text[: text.index("{") + 2]:
                calls.append(_parts(_literal(node)))
            else:
                return
        yield from calls


def _literal(node: ast.expr) -> Any:
    """Raises ValueError or TypeError unless it is a value that JSON has too."""
    if isinstance(node, ast.Name):
        return json.loads(node.id)  # true, false and null
    return json.loads(json.dumps(ast.literal_eval(node)))


def _json(text: str, tools: Mapping[str, ToolSpec]) -> _Calls:
    position = 0
    while (start := text.find("{", position)) >= 0:
        named = _NAME_BEFORE.search(text[position:start])
        try:
            value, position = json.JSONDecoder(strict=False).raw_decode(text, start)
        except ValueError:
            return
        if named and named[1] in tools:
            yield named[1], value
        else:
            listed = value.get("tool_calls")
            yield from map(_parts, listed if isinstance(listed, list) else [value])


def _parts(value: Any) -> tuple[Any, Any]:
    if not isinstance(value, dict):
        return None, None
    call = value["function"] if isinstance(value.get("function"), dict) else value
    return call.get("name"), call.get("arguments") or call.get("parameters") or {}
