"""Keeps a model from saying that it did something when it called no tool. English only."""

import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import TypeVar

from meanwhile.core import prompts
from meanwhile.spoken import words

Call = TypeVar("Call")

_CLAUSE_END = re.compile(r"(?<=[.!?]\s)|(?<=, )")
_ACT = (
    "set|add|remind|send|order|book|call|text|email|turn|switch|start|stop|cancel|delete|remove|"
    "save|open|close|play|pause|schedule|create|put|wake|back|lock|unlock|dim|adjust|note|update|"
    "change|mute|notify|alert|place|buy|run|launch|install|copy|move|clear|make|activate"
)
_ACTS = _ACT.split("|")
_ACTING = "|".join(f"{act.removesuffix('e')}{act[-1]}?ing" for act in _ACTS)
_ACTED = "|".join(f"{act.removesuffix('e')}{act[-1]}?ed" for act in _ACTS)
_DONE = rf"(?:{_ACTED}|set|sent|done|made|put|run|written|shut|bought|copied|notified|completed)"
_CLAIM = re.compile(
    r"(?:(?:ok|okay|sure|yes|alright|all right|of course|certainly|got it|no problem)\W+)*"
    rf"(?:i(?:'ve| have)?(?: just| now| already| successfully)? {_DONE}\b(?! to\b)"
    rf"|(?:i(?:'ll| will|'m going to| am going to)|let me)(?: now| go ahead and)? (?:{_ACT})\b"
    rf"|(?:i(?:'m| am)(?: now)? )?(?:{_ACTING}) (?:the|your|a|an|it|on|off|up)\b"
    r"(?!.*\b(?:is|can)\b)"
    r"|(?:the |your )?(?:\S+ ){1,5}(?:has been|have been|(?:is|are) (?:now|turned|switched))"
    rf" (?:{_DONE}|on|off)\b"
    r"|(?:\S+ ){1,6}(?:is|are) (?:already|now) (?:listed|(?:on|in) (?:your|the) (?:\S+ )?list)\b"
    rf"|your (?:\S+ ){{1,4}}(?:is|are) (?:{_DONE}|on (?:its|the) way)\b"
    rf"|(?:\w+ )?{_DONE}(?:[.!]|$| for\b))"
)
_ASKS_FOR_WORDS = re.compile(
    r"(?:wh\w+|how|is|are|was|were|did|do|does|has|have|tell me|explain|describe|write|thanks?"
    r"|hello|hi|good|great|ok|okay)\b"
)


def claims_action(sentence: str) -> bool:
    """Whether `sentence` says that something was done or will be, as in "Reminder set."."""
    return bool(_CLAIM.match(sentence.strip().lower().replace("\u2019", "'")))


def may_ask_for_action(text: str) -> bool:
    """If not, "it has been set" may be a true answer about the past."""
    return not (_ASKS_FOR_WORDS.match(words.plain(words.bare(text))) or words.forbids(text))


async def checked(reply: AsyncGenerator[str | Call, None]) -> AsyncGenerator[str | Call, None]:
    """`reply` in whole clauses, which the voice waits for anyway.

    From a claim on, the words wait for a call. If none comes, the truth takes their place.
    """
    begun, held, called = "", "", False
    async with aclosing(reply):
        async for piece in reply:
            if not isinstance(piece, str):
                if held:
                    yield held
                held, called = "", True
                yield piece
                continue
            *clauses, rest = _CLAUSE_END.split(held + piece)
            while clauses and (called or not claims_action(begun + clauses[0])):
                clause = clauses.pop(0)
                begun = begun + clause if clause.endswith(", ") else ""
                yield clause
            held = "".join(clauses) + rest
    if not called and claims_action(begun + _CLAUSE_END.split(held)[0]):
        yield prompts.NOTHING_DONE
    elif held:
        yield held
