"""Asks for the piece that a time lacks, where the answer can be put into its words."""

import re
from collections.abc import Callable
from datetime import datetime

from meanwhile import MeanwhileError, RunContext
from meanwhile.spoken import When, in_words

from .reminder import time_in, wall

AM_OR_PM = re.compile(r"Do you mean (\S+ AM) or (\S+ PM)\?")
LACKS_A_PIECE = re.compile(r"(?:At what time|On which day) should [\w ]+\?")


async def settled(when: When, doubt: Callable[[When], str], now: datetime, ctx: RunContext) -> When:
    """`doubt` gives the next question. One that takes a whole new request is raised."""
    asked = set()
    while question := doubt(when):
        if question in asked:
            raise MeanwhileError(question)
        asked.add(question)
        if found := AM_OR_PM.fullmatch(question):
            options = {time: at for time in found.groups() if (at := with_half(when, time, now))}
            if len(options) < 2:
                raise MeanwhileError(question)
            when = options[await ctx.ask(question, options)]
        elif LACKS_A_PIECE.fullmatch(question):
            when = with_piece(when, (await ctx.ask(question)).rstrip(".!"))
        else:
            raise MeanwhileError(question)
    return when


def with_half(when: When, time: str, now: datetime) -> When | None:
    """With AM or PM put in at the place that makes it ring at `time`, such as "8 PM"."""
    words = when.words.rstrip(".").split()
    for place in range(len(words), 0, -1):
        whole = time_in(" ".join([*words[:place], time[-2:], *words[place:]]))
        is_whole = whole and not whole.lacks_am_or_pm and not AM_OR_PM.match(whole.question(now))
        if whole and is_whole and in_words(wall(whole.resolve(now)).time()) == time:
            return whole
    return None


def with_piece(when: When, piece: str) -> When:
    for words in (f"{when.words} at {piece}", f"{when.words} {piece}", f"{piece} {when.words}"):
        if whole := time_in(words):
            return whole
    if (alone := time_in(piece)) and alone.has_day and alone.has_time and not when.repeats:
        return alone
    raise MeanwhileError(f"I could not read {piece} as a time or a day, so I set nothing.")
