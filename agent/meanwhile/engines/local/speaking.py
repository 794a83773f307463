"""Turns a request for speech into the sentences to say and the calls to make."""

import logging
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace

from meanwhile.core.conductor.commands import Answer, Report, Say, SpeechRequest
from meanwhile.engines.local import reporting
from meanwhile.engines.local.parts import LanguageModel, Prompt, Question, RequestedCall
from meanwhile.spoken.sentences import SentenceSplitter, sentences_of
from meanwhile.system.errors import MeanwhileError

log = logging.getLogger(__name__)

LONGEST_LEAD_IN = 60
"""A model may say "Let me open that" before a call. One that says more is only talking."""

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
    """The results, as written or in the model's words, and the next call if there is one."""
    results = report.results
    # A model that words one of several results must not make a call in place of the others.
    alone = len(results) == 1 or all(result.misuse for result in results)
    goes_on = report.allow_calls and not (alone and any(map(reporting.needs_model, results)))
    further: list[RequestedCall | Question] = []
    # What was only looked up may be a step on the way, which nobody wants to hear.
    # Any other result is said first, and what follows it is settled meanwhile.
    is_read = {r.name for r in results} <= {t.name for t in prompt.tools if t.read_only}
    if goes_on and is_read and getattr(model, "may_be_a_step", lambda _: True)(prompt):
        goes_on, further = False, await _next_calls(model, prompt, report)
        if further and isinstance(further[0], RequestedCall):
            results = ()
    for result in results:
        told = called = False
        one = replace(report, results=(result,), allow_calls=report.allow_calls and alone)
        if reporting.needs_model(result) and (one.allow_calls or not result.misuse):
            async with aclosing(_checked(model, replace(prompt, report=one), one)) as wording:
                async for piece in wording:
                    told, called = True, called or isinstance(piece, RequestedCall)
                    yield piece
        if called:
            return
        for sentence in () if told else sentences_of(result.spoken):
            yield sentence
    for call in await _next_calls(model, prompt, report) if goes_on else further:
        yield call


async def _next_calls(
    model: LanguageModel, prompt: Prompt, report: Report
) -> list[RequestedCall | Question]:
    """The calls that the request still needs, or the question that must come before one."""
    calls: list[RequestedCall | Question] = []
    if any(result.status == "done" for result in report.results):
        try:
            pieces = model.generate(replace(prompt, report=report, calls_only=True))
            async with aclosing(pieces):
                said = ""
                async for piece in pieces:
                    if isinstance(piece, RequestedCall | Question):
                        calls.append(piece)
                    elif len(said := said + piece) > LONGEST_LEAD_IN:
                        break
        except MeanwhileError as error:
            log.warning("The model could not go on from a result: %s", error)
    return calls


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
