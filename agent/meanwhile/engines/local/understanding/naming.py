"""Which name the model would write next, and how likely it finds it."""

import logging
import math
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Mapping
from typing import NamedTuple

CLOSENESS_WEIGHT = 10
"""A tool that is closer to the request by 0.1 gets e times the model's odds."""
TIPPED_BELOW = 0.75
"""A first token that is likelier than this is left as the model has it."""
MADE_UP_WEIGHT = 0.25
"""A name that is not listed may be a tool that is lacking, or merely another word for one."""

logger = logging.getLogger(__name__)


class Choice(NamedTuple):
    """A name, with its share of the model's probability."""

    name: str
    odds: float
    is_call: bool


async def choose_name(
    next_tokens: Callable[[str], Awaitable[Mapping[str, float]]],
    tools: Mapping[str, float],
    words: Mapping[str, float],
    lacking: str,
) -> Choice:
    """A best-first search, a token at a time, so that only a listed name can come out.

    `tools` has each tool's closeness to the request. `words` are the names that call no tool, each
    with a weight: they count together against any one tool. `lacking` stands for made-up names.
    """
    talk = dict.fromkeys(words, 0.0)
    begun = {"": 1.0}
    while begun and begun[text := max(begun, key=begun.__getitem__)] > _total(talk):
        odds, names = begun.pop(text), _fitting(text, tools)
        if text.endswith("("):
            return Choice(names[0], odds / (odds + _total(begun, talk)), True)
        tokens: dict[str, float] = defaultdict(float)
        for token, probability in (await next_tokens(text)).items():
            if token.strip():  # a name ends at its bracket, whatever the token has after that
                tokens[text + "".join(token.partition("(")[:2])] += probability
        logger.debug("After %r: %s", text, {t: round(p, 2) for t, p in tokens.items() if p > 0.02})
        calls = {t: p for t, p in tokens.items() if _fitting(t, tools)}
        others = dict.fromkeys(words, 0.0)
        for longer in tokens.keys() - calls.keys():
            name, *_ = *_fitting(longer, words), None
            others[name or lacking] += tokens[longer] * (words[name] if name else MADE_UP_WEIGHT)
        if not text and max(calls.values(), default=1) < TIPPED_BELOW:
            calls = _tipped(calls, tools)
        scale = odds / (sum(tokens.values()) or 1)
        talk = {name: talk[name] + others[name] * scale for name in talk}
        begun |= {longer: probability * scale for longer, probability in calls.items()}
    return Choice(max(talk, key=talk.__getitem__), _total(talk) / (_total(begun, talk) or 1), False)


def _total(*odds: Mapping[str, float]) -> float:
    return sum(sum(each.values()) for each in odds)


def _fitting(text: str, names: Collection[str]) -> list[str]:
    return [name for name in names if f" {name}(".startswith(text) or text.startswith(f" {name}(")]


def _tipped(odds: dict[str, float], closeness: Mapping[str, float]) -> dict[str, float]:
    """For first tokens only: the embedder tells subjects apart, but not opening from closing.

    The total stays, as a remark is no more a request for being about a tool's subject.
    """
    nearest = {text: max(closeness[name] for name in _fitting(text, closeness)) for text in odds}
    tipped = {text: p * math.exp(CLOSENESS_WEIGHT * nearest[text]) for text, p in odds.items()}
    scale = sum(odds.values()) / (sum(tipped.values()) or 1)
    return {text: p * scale for text, p in tipped.items()}
