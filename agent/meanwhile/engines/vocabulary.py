"""The names that a recogniser is told to expect."""

import re
from collections.abc import Iterable

from meanwhile.core.conductor.orders import recognise

MOST_WORDS = 100
LONGEST_WORD = 50


def vocabulary_of(words: Iterable[str]) -> tuple[str, ...]:
    """Without orders, as a doubtful sound must not be steered into a yes."""
    names: dict[str, None] = {}
    for word in words:
        name = " ".join(re.sub(r"[<>\x00-\x1f]", " ", word).split())
        if len(name) <= LONGEST_WORD and any(map(str.isalpha, name)) and not recognise(name):
            names[name] = None
        if len(names) == MOST_WORDS:
            break
    return tuple(names)
