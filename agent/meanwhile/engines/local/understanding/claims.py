"""Keeps a small model from saying that it did something when it called no tool. English only."""

import re
from collections.abc import AsyncGenerator, Collection
from contextlib import aclosing

from meanwhile.core import prompts
from meanwhile.spoken.words import stem

_PAST = r"(?:\w{3,}ed|set|sent|done|made|put|run|written|shut|bought|taken|told)"
_OF_THE_MIND = r"(?:heard|learned|noticed|wondered|enjoyed|liked|loved|missed|always|never)"
_ASSENT = re.compile(r"^(?:ok|okay|sure(?: thing)?|(?:all ?|al)?right|got it|of course)\W+")
_OWN_DEED = re.compile(
    rf"\bi(?:'ve| have)?(?: just| now| already| successfully)? (?!{_OF_THE_MIND}|need\b){_PAST}\b"
)
_CLAIM = re.compile(
    r"\b(?:i(?:'ll| will|'m going to| am going to)|let me) "
    r"(?!be\b|not\b|wait\b|try\b|know\b|leave\b|need\b|do my\b|keep that\b|explain|see|think)"
    r"|(?:^|\bi(?:'m| am)(?: now)? )(?!\w*thing|doing|feeling|listening|waiting|having|during)"
    r"\w{3,}ing (?:the|your|an?|it|that|on|off|up|to)\b(?!.*\b(?:is|are|can|must|will)\b)"
    rf"|\b(?:(?:has|have) been|(?:is|are) now) {_PAST}\b|\b(?:is|are) {_PAST} (?:on|off)\W*$"
    rf"|^your (?:\S+ ){{1,3}}(?:is|are) {_PAST}\b|\b(?:is|are) (?:already|now) (?:on|in) your\b"
    rf"|(?:^|\byou(?:'ve| have)(?: just| now)? ){_PAST} \S.* (?:to|from|off) your\b"
    rf"|^{_PAST} [^,]+ (?:to|from|off) the\b[^,]*$|\bsuccessfully {_PAST}\b"
    rf"|^(?!well |nicely |agreed|indeed)(?:\w+ )?{_PAST}[.!]"
)


def claims_action(sentence: str, *, own_only: bool = False, deeds: Collection[str] = ()) -> bool:
    """Whether `sentence` says that something was done or will be, as in "Reminder set.".

    `own_only` is for the answer to a question, where "It has been tested" is just a fact.
    `deeds` are the stems of what tools do, which make "Renewed the loan" a claim all the same.
    """
    text = _ASSENT.sub("", sentence.strip().lower().replace("\u2019", "'"))
    if (first := re.match(r"\w+ed\b", text)) and stem(first[0]) in deeds:
        return True
    return bool(_OWN_DEED.search(text) or (not own_only and _CLAIM.search(text)))


async def without_claims(
    reply: AsyncGenerator[str, None], *, own_only: bool = False, deeds: Collection[str] = ()
) -> AsyncGenerator[str, None]:
    """`reply` in whole sentences, up to a claim. The truth then takes its place."""
    held = ""
    async with aclosing(reply):
        async for piece in reply:
            *sentences, held = re.split(r"(?<=[.!?]\s)", held + piece)
            for sentence in sentences:
                if claims_action(sentence, own_only=own_only, deeds=deeds):
                    yield prompts.NOTHING_DONE
                    return
                yield sentence
    yield prompts.NOTHING_DONE if claims_action(held, own_only=own_only, deeds=deeds) else held
