"""The thing that is asked of a tool that orders things: "latte" in "a large latte with sugar".

Asked for it, a weak model quotes the whole order, or its last words.
"""

import re
from typing import Any

from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.understanding.details import details_of
from meanwhile.engines.local.understanding.samples import readable
from meanwhile.spoken import words
from meanwhile.tools.phrases import slots
from meanwhile.tools.phrases.schemas import fields

MAX_WORDS = 3
_ORDERS = re.compile(r"\b(?:order|buy|purchase|brew|prepare)\b", re.I)
_GOODS = frozenset({"drink", "beverage", "dish", "food", "meal", "item", "product"})
_NOUN_PHRASE = re.compile(
    r"\b(?:an?|some|one) (.+?)(?:,? (?:with|without|no|for|to|from|at)\b|$)", re.I
)
_PORTION = re.compile(
    r"\b(?:(?:single|double|triple|extra)[ -])?(?:shot|cup|mug|glass|portion)(?: of)? ", re.I
)


def find_goods(tool: ToolSpec, text: str, found: dict[str, Any]) -> dict[str, str]:
    """The argument, if it is clear. `found` holds the others, whose words are no part of it."""
    name, phrase = _parameter(tool), _NOUN_PHRASE.search(words.bare(text))
    if name is None or phrase is None:
        return {}
    taken = words.stems(" ".join(f"{readable(key)} {value}" for key, value in found.items()))
    taken |= {"oz"} if "ounce" in str(found) else set()
    heard = _PORTION.sub("", phrase[1]).replace(",", " ").split()
    left = [word for word in heard if not words.stems(word) <= taken]
    thing = " ".join(left)
    is_clear = 0 < len(left) <= MAX_WORDS and all(map(words.telling, left))
    return {name: thing} if is_clear and words.plain(thing) not in _GOODS else {}


def _parameter(tool: ToolSpec) -> str | None:
    """Only where no other text could claim the same words."""
    parameters = fields(tool.parameters)
    if tool.phrases or len(parameters) < 2 or not _ORDERS.search(readable(tool.name)):
        return None
    details = details_of(tool)
    texts = [
        (name, required)
        for name, schema, required in parameters
        if slots.is_free(schema) and name not in details
    ]
    if len(texts) != 1:
        return None
    [(name, required)] = texts
    kinds = _GOODS | set(readable(tool.name).split()[1:])
    return name if required and kinds & set(readable(name).split()) else None
