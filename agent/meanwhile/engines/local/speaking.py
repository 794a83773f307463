"""Turns a request for speech into the sentences to say and the calls to make."""

import logging
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace

from meanwhile.core.conductor.commands import Answer, Report, Say, SpeechRequest
from meanwhile.engines.local import reporting
from meanwhile.engines.local.parts import LanguageModel, Prompt, RequestedCall
from meanwhile.spoken.sentences import SentenceSplitter, sentences_of
from meanwhile.system.errors import MeanwhileError

log = logging.getLogger(__name__)

Pieces = AsyncGenerator[str | RequestedCall, None]


def pieces_of(request: SpeechRequest, model: LanguageModel, prompt: Prompt) -> Pieces:
    match request:
        case Answer():
            return _from_model(model, prompt)
        case Say(text=text):
            return _from_text(text)
        case Report():
            return _from_results(model, prompt, request)


async def _from_text(text: str) -> Pieces:
    for sentence in sentences_of(text):
        yield sentence


async def _from_model(model: LanguageModel, prompt: Prompt) -> Pieces:
    splitter = SentenceSplitter()
    async with aclosing(model.generate(prompt)) as output:
        async for piece in output:
            for sentence in splitter.feed(piece) if isinstance(piece, str) else splitter.flush():
                yield sentence
            if isinstance(piece, RequestedCall):
                yield piece
    for sentence in splitter.flush():
        yield sentence


async def _from_results(model: LanguageModel, prompt: Prompt, report: Report) -> Pieces:
    # Calls take the place of the whole reply, so they are for when nothing else is to be said.
    allow_calls = report.allow_calls and all(map(reporting.needs_model, report.results))
    called = False
    for result in report.results:
        told = False
        if reporting.needs_model(result) and (allow_calls or not result.misuse):
            alone = len(report.results) == 1 or all(each.misuse for each in report.results)
            one = replace(report, results=(result,), allow_calls=allow_calls and alone)
            async with aclosing(_checked(model, replace(prompt, report=one), one)) as wording:
                async for piece in wording:
                    told, called = True, called or isinstance(piece, RequestedCall)
                    yield piece
        if called:
            return
        if not told:
            for sentence in sentences_of(result.spoken):
                yield sentence


async def _checked(model: LanguageModel, prompt: Prompt, report: Report) -> Pieces:
    """The model's wording, held back until it is seen to tell the result. It may be nothing."""
    held: list[str] = []
    passed = False
    try:
        async with aclosing(_from_model(model, prompt)) as pieces:
            async for piece in pieces:
                if isinstance(piece, RequestedCall):
                    if report.allow_calls:
                        yield piece
                    continue
                held.append(piece)
                passed = passed or reporting.tells(" ".join(held), report.results[0])
                while passed and held:
                    yield held.pop(0)
    except MeanwhileError as error:
        log.warning("The model could not word a result: %s", error)
