"""Optional words that qualify a request, as in "a large pizza, thin crust".

Shown several optional texts, a weak model fills them all, so code looks for these instead.
"""

import re
from typing import Any

from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.understanding.samples import readable
from meanwhile.spoken import words
from meanwhile.tools.phrases import slots
from meanwhile.tools.phrases.schemas import fields

MAX_VALUE_WORDS = 3
_CONTENT = re.compile(
    r"text|body|message|note|content|query|subject|title|name|place|city|location|date|day|time"
)
_SIZE = re.compile(
    r"\b(?:(?:extra[ -])?(?:small|large)|medium|regular|big|\w+[ -]?(?:ounce|oz|inch|ml))\b", re.I
)


def details_of(tool: ToolSpec) -> dict[str, Any]:
    """The schemas of such parameters. Phrases show a model where words go, so those need none."""
    texts = [
        (name, schema, required)
        for name, schema, required in fields(tool.parameters)
        if slots.is_free(schema) and isinstance(schema, dict) and schema.get("type") != "array"
    ]
    found = {n: schema for n, schema, required in texts if not (required or _CONTENT.search(n))}
    is_qualified = len(found) > 1 and any(required for _, _, required in texts)
    return found if is_qualified and not tool.phrases else {}


def find_details(tool: ToolSpec, text: str) -> tuple[dict[str, str], str]:
    """Their values, and `text` with a line break in the place of each."""
    schemas, found = details_of(tool), {}
    for patterns in (_labelled, _suggested):
        for name, schema in schemas.items():
            for pattern in patterns(name, schema) if name not in found else ():
                said = next(
                    (m for m in pattern.finditer(text) if words.telling(m[0].split()[0])), None
                )
                if said:
                    found[name] = said[0]
                    text = f"{text[: said.start()]}\n{text[said.end() :]}"
                    break
    return found, text


def _labelled(name: str, _: Any) -> list[re.Pattern[str]]:
    """A word before the parameter's own name: "thin crust"."""
    label = readable(name).partition(" ")[0]
    return [re.compile(rf"\b\w+[ -]{re.escape(label)}(?:e?d|s)?\b", re.I)] if label else []


def _suggested(name: str, schema: Any) -> list[re.Pattern[str]]:
    """Values that its description lists, the longest first, and for a size the usual ones."""
    about = re.split(r"such as|for example|e\.g\.|:|\(", str(schema.get("description", "")))[-1]
    listed = [each.strip(" .)'\"") for each in re.split(r",|\bor\b", about)]
    values = [each for each in listed if listed[1:] and 0 < len(each.split()) <= MAX_VALUE_WORDS]
    longest = sorted(values, key=len, reverse=True)
    patterns = [re.compile(rf"\b{re.escape(value)}\b", re.I) for value in longest]
    return patterns + [_SIZE] * ("size" in name.lower())
