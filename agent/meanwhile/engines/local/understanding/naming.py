"""Which name the model would write next, and how likely it finds it."""

import logging
import math
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

CLOSENESS_WEIGHT = 10
"""A tool that is closer to the request by 0.1 gets e times the model's odds."""
TIPPED_BELOW = 0.75
"""A token that is likelier than this is left as the model has it."""
SHARED_WORD_WEIGHT = 2
"""For each word of the request that a tool has, against those whose names begin alike."""
MADE_UP_WEIGHT = 0.6
"""A name that is not listed may be a tool that is lacking, or merely another word for one."""
WANTED_FROM = 0.12
"""The odds from which a made-up name is worth a look."""

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Choice:
    """A name, with its share of the model's probability."""

    name: str
    odds: float
    is_call: bool
    bracket: str = ""
    """The token that the model would write after the name, such as `(id`."""
    made_up: str = ""
    """How the unlisted name begins that the model wanted more than any listed one."""
    corrects: bool = False
    """The call is to take the place of the previous request's."""
    is_far_fetched: bool = False
    """The model has doubts, and neither the request's words nor their meaning point to the tool."""
    follows_look_up: bool = False
    cue: str = ""
    """A line that the model read before it chose, beyond the transcript."""


class Fit(NamedTuple):
    """What speaks for a tool besides the model's odds. It counts only against other tools."""

    closeness: float = 0
    shared_words: int = 0
    favour: float = 1


async def choose_name(
    next_tokens: Callable[[str], Awaitable[Mapping[str, float]]],
    tools: Mapping[str, Fit],
    words: Mapping[str, float],
    lacking: str,
) -> Choice:
    """A best-first search, a token at a time, so that only a listed name can come out.

    `words` are the names that call no tool, each with a weight: they count together against any
    one tool. `lacking` stands for made-up names.
    """
    talk, begun, made_up = dict.fromkeys(words, 0.0), {"": 1.0}, {"": 0.0}
    likeliest: dict[str, str] = {}
    while begun and begun[text := max(begun, key=begun.__getitem__)] > _total(talk):
        odds, names = begun.pop(text), _fitting(text, tools)
        if text.endswith("("):
            odds /= odds + _total(begun, talk)
            return Choice(names[0], odds, True, bracket=likeliest.get(text[:-1], ""))
        tokens: dict[str, float] = defaultdict(float)
        following = await next_tokens(text)
        likeliest[text] = max(following, key=following.__getitem__, default="")
        for token, probability in following.items():
            if token.strip():  # a name ends at its bracket, whatever the token has after that
                tokens[text + "".join(token.partition("(")[:2])] += probability
        logger.debug("After %r: %s", text, {t: round(p, 2) for t, p in tokens.items() if p > 0.02})
        scale = odds / (sum(tokens.values()) or 1)
        calls = {t: p * scale for t, p in tokens.items() if _fitting(t, tools)}
        for longer in tokens.keys() - calls.keys():
            if kinds := _fitting(longer, words):
                talk[kinds[0]] += tokens[longer] * scale * words[kinds[0]]
            else:
                made_up[longer] = tokens[longer] * scale
                talk[lacking] += made_up[longer] * MADE_UP_WEIGHT
        is_open = max(calls.values(), default=0) < TIPPED_BELOW * odds
        begun |= _tipped(calls, {n: _weight(fit, text, is_open) for n, fit in tools.items()})
    name = max(talk, key=talk.__getitem__)
    wanted = max(made_up, key=made_up.__getitem__)
    wanted = wanted if name == lacking and made_up[wanted] >= WANTED_FROM else ""
    return Choice(name, _total(talk) / (_total(begun, talk) or 1), False, made_up=wanted)


def _weight(fit: Fit, begun: str, is_open: bool) -> float:
    """The embedder tells subjects apart, but not opening from closing. Words do that."""
    by_words = SHARED_WORD_WEIGHT ** min(fit.shared_words, 4)
    prior = by_words if begun else math.exp(CLOSENESS_WEIGHT * fit.closeness)
    return fit.favour * (prior if is_open else 1)


def _total(*odds: Mapping[str, float]) -> float:
    return sum(sum(each.values()) for each in odds)


def _fitting(text: str, names: Collection[str]) -> list[str]:
    return [name for name in names if f" {name}(".startswith(text) or text.startswith(f" {name}(")]


def _tipped(odds: dict[str, float], weights: Mapping[str, float]) -> dict[str, float]:
    """The total stays, as a remark is no more a request for being about a tool's subject."""
    tipped = {t: p * max(weights[name] for name in _fitting(t, weights)) for t, p in odds.items()}
    scale = sum(odds.values()) / (sum(tipped.values()) or 1)
    return {text: p * scale for text, p in tipped.items()}
