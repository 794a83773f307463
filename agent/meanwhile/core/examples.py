"""Sentences that a user can try, made from a tool's phrases or else from its description."""

import re
from collections.abc import Iterable, Mapping

from meanwhile.core.tool_spec import ToolSpec

LONGEST = 80
BLANK = "…"

_INNERMOST = re.compile(r"\([^()\[\]]*\)|\[[^()\[\]]*\]")
_NEEDED_BY_GRAMMAR = {"a", "an", "the", "my", "for", "to", "of", "on", "in", "at", "is", "it"}
_SLOT = re.compile(r"\{(\w+)[^}]*\}")
_BEFORE_A_NOUN = re.compile(rf"(?:(?<=\ba )|(?<=\bthe )){_SLOT.pattern}(?= +\w)")
_BY_FORMAT = {"spoken-duration": "ten minutes", "spoken-time": "tomorrow at 9 AM"}


def of_tool(tool: ToolSpec, most: int = 2) -> list[str]:
    """A value that only the user knows is left as `BLANK`."""
    fields = tool.parameters.get("properties", {})
    ranks: dict[str, tuple[bool, bool]] = {}
    for phrase, fixed in tool.phrases:
        needed = set(tool.parameters.get("required", ())) - fixed.keys()
        plain = " ".join(_one_reading(phrase, needed).split())
        sentence = _BEFORE_A_NOUN.sub(lambda slot: _modifier(fields, slot), plain)
        sentence = _tidy(_SLOT.sub(lambda slot: _value(fields.get(slot[1])), sentence))
        ranks.setdefault(sentence, (bool(needed - set(_SLOT.findall(plain))), BLANK in sentence))
    return sorted(ranks, key=ranks.__getitem__)[:most] or [_from_description(tool)]


def of_tools(tools: Iterable[ToolSpec], most: int) -> list[str]:
    """One for each tool that a user can ask for."""
    return list(dict.fromkeys(of_tool(tool)[0] for tool in tools if not tool.hidden))[:most]


def _one_reading(phrase: str, needed: set[str]) -> str:
    """The first of each choice, and only those optional parts that the sentence needs."""

    def choose(group: re.Match[str]) -> str:
        first = group[0][1:-1].split("|")[0].replace(";", " ").strip()
        if group[0][0] == "(":
            return first
        if slots := _SLOT.findall(first):
            return first if needed.issuperset(slots) else ""
        return first if group.start() == 0 or first in _NEEDED_BY_GRAMMAR else ""

    changes = 1
    while changes:
        phrase, changes = _INNERMOST.subn(choose, phrase)
    return phrase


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


def _modifier(fields: Mapping[str, object], slot: re.Match[str]) -> str:
    """One sets "a ten minute timer"."""
    return re.sub(r"(?<= minute)s$", "", _value(fields.get(slot[1])))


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
