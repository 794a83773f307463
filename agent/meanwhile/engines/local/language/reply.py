"""How the built-in model's reply is steered: first whether to call, then the calls or the words."""

import contextlib
import re
from collections.abc import AsyncGenerator, Sequence

from meanwhile import wording
from meanwhile.engines.local.language import guards
from meanwhile.engines.local.language.grammar import TEXT_GRAMMAR, call_grammar
from meanwhile.engines.local.language.leaks import SpeechFilter
from meanwhile.engines.local.language.llama import Llama
from meanwhile.engines.local.language.syntax import as_json, read_calls
from meanwhile.engines.local.language.transcript import correctable
from meanwhile.engines.local.parts import Prompt, RequestedCall
from meanwhile.jobs.specs import RUN_SAVED, script_named
from meanwhile.tools.spec import ToolSpec

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")


async def reply(llama: Llama, prompt: Prompt) -> AsyncGenerator[str | RequestedCall, None]:
    words = guards.latest_words(prompt.history)
    if not prompt.report and (saved := _saved_script(words, prompt.tools)):
        yield saved
        return
    tokens = await llama.prepare(prompt)
    if prompt.report:
        tools = [tool for tool in prompt.tools if tool.name in correctable(prompt)]
    else:
        tools = [] if guards.forbids_action(words) else list(prompt.tools)
        if not guards.may_need_a_script(words):
            tools = [tool for tool in tools if not guards.takes_a_task(tool)]
    if tools and (calls := await _calls(llama, tokens, prompt, tools)):
        for call in calls:
            yield call
        return
    speech = _speech(llama, tokens, prompt)
    if not prompt.report and guards.may_ask_for_action(words):
        speech = _without_claims(speech)
    async with contextlib.aclosing(speech):
        async for piece in speech:
            yield piece


def _saved_script(words: str, tools: Sequence[ToolSpec]) -> RequestedCall | None:
    """Matched by code: asked to run a script, the model would sooner make up its steps."""
    for tool in tools:
        if tool.name == RUN_SAVED and re.search(r"\b(run|start|script)\b", words.lower()):
            name = script_named(words, tool.parameters["properties"]["name"]["enum"])
            return RequestedCall(tool.name, as_json({"name": name})) if name else None
    return None


async def _calls(
    llama: Llama, tokens: list[int], prompt: Prompt, tools: Sequence[ToolSpec]
) -> list[RequestedCall]:
    """The calls that the model means, or none if it would do better to talk."""
    odds = await llama.call_odds(tokens)
    doubt = guards.Doubt(prompt, odds)
    if not any(doubt.allows(tool) for tool in tools):
        return []
    by_name = {tool.name: tool for tool in tools}
    words = guards.latest_words(prompt.history)
    most = guards.most_calls(words)
    written, name_log_probability, invented = "", 0.0, False
    async with contextlib.aclosing(
        llama.complete(tokens, call_grammar(tools, most=most))
    ) as pieces:
        async for piece in pieces:
            if "(" not in written and piece.text.strip("[")[:1] not in ("", "("):
                name_log_probability += piece.log_probability
            written += piece.text
            name, opened, _ = written[1:].partition("(")
            if opened and not doubt.allows(by_name[name], name_log_probability):
                return []
            if invented := guards.invents_path(written, prompt):
                break
    if invented:
        grammar = call_grammar(tools, quoting=words, most=most)
        written = "".join([piece.text async for piece in llama.complete(tokens, grammar)])
    calls = list(dict.fromkeys(read_calls(written)))
    if not any(doubt.allows(by_name[c.name], name_log_probability, c.arguments) for c in calls):
        return []
    script = next((c for c in calls if guards.takes_a_task(by_name[c.name])), None)
    if script and not prompt.report:
        # It would shorten the request to its first step.
        calls = [RequestedCall(script.name, as_json({"task": words}))]
    return [c for c in calls if not guards.echoes_running_call(c, by_name[c.name], prompt.history)]


async def _speech(llama: Llama, tokens: list[int], prompt: Prompt) -> AsyncGenerator[str, None]:
    speech = SpeechFilter(tool.name for tool in prompt.tools)
    async with contextlib.aclosing(llama.complete(tokens, TEXT_GRAMMAR)) as pieces:
        async for piece in pieces:
            if words := speech.feed(piece.text):
                yield words
            if speech.call_text:
                break
    if words := speech.finish():
        yield words
    if not speech.spoke and not prompt.report:
        yield wording.NO_ANSWER


async def _without_claims(speech: AsyncGenerator[str, None]) -> AsyncGenerator[str, None]:
    """Whole sentences, which the voice waits for anyway, up to any claim to have acted."""
    held = ""
    async with contextlib.aclosing(speech):
        async for piece in speech:
            *sentences, held = _SENTENCE_END.split(held + piece)
            for sentence in sentences:
                if guards.claims_action(sentence):
                    yield wording.NOTHING_DONE
                    return
                yield f"{sentence} "
    if held:
        yield wording.NOTHING_DONE if guards.claims_action(held) else held
