"""Sentences that a user can try, made from a tool's phrases or else from its description."""

import re
from collections.abc import Iterable
from typing import Any

from meanwhile.core.tool_spec import ToolSpec

LONGEST = 80
BLANK = "…"

_INNERMOST = re.compile(r"\([^()\[\]]*\)|\[[^()\[\]]*\]")
_NEEDED_BY_GRAMMAR = re.compile(r"(an?|the|my|for|to|of|on|in|at|is|are|it|up)( |$)")
_BY_FORMAT = {"spoken-duration": "ten minutes", "spoken-time": "tomorrow at 9 AM"}


def of_tool(tool: ToolSpec, most: int = 2) -> list[str]:
    """A value that only the user knows is left as `BLANK`."""
    fields = tool.parameters.get("properties", {})
    sentences = [_from_phrase(phrase, fields) for phrase, _ in tool.phrases]
    whole_first = sorted(dict.fromkeys(sentences), key=lambda each: BLANK in each)
    return whole_first[:most] or [_from_description(tool)]


def of_tools(tools: Iterable[ToolSpec], most: int) -> list[str]:
    """One for each tool that a user can ask for."""
    return list(dict.fromkeys(of_tool(tool)[0] for tool in tools if not tool.hidden))[:most]


def _from_phrase(phrase: str, fields: dict[str, Any]) -> str:
    def choose(group: re.Match[str]) -> str:
        first = group[0][1:-1].split("|")[0].replace(";", " ").strip()
        if group[0][0] == "(":
            return first
        opens_with_verb = group.start() == 0 and " " in group[0] and "|" not in group[0]
        is_kept = opens_with_verb or _NEEDED_BY_GRAMMAR.match(first)
        return first if is_kept and "{" not in first else ""

    changes = 1
    while changes:
        phrase, changes = _INNERMOST.subn(choose, phrase)
    return _tidy(re.sub(r"\{(\w+)[^}]*\}", lambda slot: _value(fields.get(slot[1])), phrase))


def _value(schema: object) -> str:
    if not isinstance(schema, dict):
        return BLANK
    for each in (schema, *schema.get("anyOf", ())):
        for values in (each.get("examples"), each.get("enum")):
            if values:
                return str(values[0]).replace("_", " ")
        if words := _BY_FORMAT.get(each.get("format", "")):
            return words
        if each.get("type") in ("integer", "number"):
            return f"{min(max(10, each.get('minimum', 10)), each.get('maximum', 10**9)):g}"
    return BLANK


def _from_description(tool: ToolSpec) -> str:
    words = re.split(r"[.:;](?:\s|$)|\n| \(", tool.description.strip())[0]
    if not words or len(words) > LONGEST or re.match(r"(This|An?|The|Use|Tool)\b", words):
        return _tidy(re.sub(r"[_-]+|(?<=[a-z])(?=[A-Z])", " ", tool.name).lower())
    # Servers describe a tool as "Shows the status" or "Searches the web".
    words = re.sub(r"^(\w+)ies\b", r"\1y", words)
    return _tidy(re.sub(r"^(\w+(?:ch|sh|ss|x))es\b|^(\w+[^su\W])s\b", r"\1\2", words))


def _tidy(sentence: str) -> str:
    sentence = " ".join(sentence.split())
    return sentence[:1].upper() + sentence[1:]
