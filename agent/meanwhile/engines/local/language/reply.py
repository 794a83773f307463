"""How the built-in model's reply is steered: first whether to call, then the calls or the words."""

import contextlib
from collections.abc import AsyncGenerator
from dataclasses import replace

from meanwhile.core import prompts
from meanwhile.core.model_history import ModelCall
from meanwhile.engines.local.language import guards
from meanwhile.engines.local.language.grammar import TEXT_GRAMMAR, call_grammar
from meanwhile.engines.local.language.leaks import SpeechFilter
from meanwhile.engines.local.language.llama import Llama
from meanwhile.engines.local.language.syntax import read_calls
from meanwhile.engines.local.language.transcript import correctable
from meanwhile.engines.local.parts import Prompt, RequestedCall
from meanwhile.engines.local.understanding.context import latest_turn

LEAST_ODDS = -1.0
"""Of a call over words, as a logarithm. Below zero, since a small model would sooner talk."""


async def reply(llama: Llama, prompt: Prompt) -> AsyncGenerator[str | RequestedCall, None]:
    if prompt.report:
        prompt = replace(
            prompt, tools=tuple(t for t in prompt.tools if t.name in correctable(prompt))
        )
    if prompt.tools and (calls := await _calls(llama, prompt)):
        for call in calls:
            yield call
    elif not prompt.calls_only:
        async with contextlib.aclosing(_speech(llama, prompt)) as speech:
            async for piece in speech:
                yield piece


async def _calls(llama: Llama, prompt: Prompt) -> list[RequestedCall]:
    """The calls that the model means, or none if it would do better to talk."""
    tokens = await llama.prepare(prompt)
    if not prompt.must_call and await llama.call_odds(tokens) < LEAST_ODDS:
        return []
    words = latest_turn(prompt.history).words
    begun = f"[{prompt.tools[0].name}" if prompt.must_call else ""
    most = guards.most_calls(words)
    grammar = call_grammar(prompt.tools, prompt.quoting, most, begun=bool(begun))
    async with contextlib.aclosing(llama.complete(tokens, grammar, begun)) as pieces:
        written = begun + "".join([piece async for piece in pieces])
    tools = {tool.name: tool for tool in prompt.tools}
    calls = dict.fromkeys(read_calls(written))
    return [c for c in calls if not guards.echoes_running_call(c, tools[c.name], prompt.history)]


async def _speech(llama: Llama, prompt: Prompt) -> AsyncGenerator[str, None]:
    called = {entry.name for entry in prompt.history if isinstance(entry, ModelCall)}
    speech = SpeechFilter(called | {tool.name for tool in prompt.tools})
    # With tools in sight, a small model would talk about them.
    tokens = await llama.prepare(replace(prompt, tools=()))
    async with contextlib.aclosing(llama.complete(tokens, TEXT_GRAMMAR)) as pieces:
        async for piece in pieces:
            if words := speech.feed(piece):
                yield words
            if speech.call_text:
                break
    if words := speech.finish():
        yield words
    if not speech.spoke and not prompt.report:
        yield prompts.NO_ANSWER
