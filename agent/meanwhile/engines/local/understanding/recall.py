"""The part of the conversation that a weak model reads.

Reading is its slowest work, and it copies the calls that it sees. So its lasting history is the
talk alone, and an exchange with a tool is brought back only when the user's words refer to it.
On 2 cores each such exchange takes 2 s to read, and with all of them a turn took up to 14 s.
"""

import re
from collections.abc import Sequence

from meanwhile.core.model_history import AssistantWords, Entry, LateResult, ModelCall, UserWords
from meanwhile.engines.local.understanding.context import Turn
from meanwhile.spoken import words

MOST_RECALLED = 2
RECENT_EXCHANGES = 10
_ASKS_ABOUT_LAST = re.compile(
    r"\b(?:did you|you (?:just )?(?:said|say|did)|(?:it|that|those|them|there)$)|^(?:why|really)$"
)

Exchange = list[Entry]


def talk_of(history: Sequence[Entry]) -> tuple[Entry, ...]:
    return tuple(_sorted_out(_exchanges(history))[0])


def recalled(history: Sequence[Entry], turn: Turn, *, by_words: bool) -> tuple[Entry, ...]:
    """The talk, what `turn` refers to, and the present exchange.

    With `by_words`, a word in common is reference enough.
    """
    *earlier, present = _exchanges(history)
    talk, with_tools = _sorted_out(earlier)
    said = words.telling(turn.words) - {"0"} if by_words else set()
    looks_back = turn.goes_on or turn.points_back
    looks_back |= by_words and bool(_ASKS_ABOUT_LAST.search(words.plain(turn.words)))
    wanted = [
        exchange
        for exchange in with_tools[-RECENT_EXCHANGES:]
        if (looks_back and exchange is with_tools[-1]) or said & _subjects(exchange)
    ]
    return (*talk, *(entry for each in wanted[-MOST_RECALLED:] for entry in each), *present)


def _exchanges(history: Sequence[Entry]) -> list[Exchange]:
    """Each begins with the user's words, apart from what came before any."""
    exchanges: list[Exchange] = [[]]
    for entry in history:
        if _is_request(entry) and not all(map(_is_request, exchanges[-1])):
            exchanges.append([])
        exchanges[-1].append(entry)
    return exchanges


def _sorted_out(exchanges: Sequence[Exchange]) -> tuple[list[Entry], list[Exchange]]:
    talk: list[Entry] = []
    with_tools: list[Exchange] = []
    for exchange in exchanges:
        if any(isinstance(entry, ModelCall) for entry in exchange):
            with_tools.append(exchange)
            continue
        talk += [entry for entry in exchange if not _is_news(entry)]
        if any(isinstance(entry, LateResult) for entry in exchange):
            with_tools.append([entry for entry in exchange if _is_news(entry)])
    return talk, with_tools


def _is_request(entry: Entry) -> bool:
    return isinstance(entry, UserWords) and not entry.handled


def _is_news(entry: Entry) -> bool:
    is_reply = isinstance(entry, AssistantWords) and entry.kind != "answer"
    return is_reply or isinstance(entry, LateResult)


def _subjects(exchange: Exchange) -> set[str]:
    return words.telling(" ".join(e.text for e in exchange if not isinstance(e, ModelCall)))
