"""Guides a small model through a turn, by having it write the next lines of a transcript."""

from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from meanwhile.core import prompts
from meanwhile.core.model_history import ModelCall, void_calls
from meanwhile.core.tool_spec import UNDO_TOOL, ToolSpec
from meanwhile.engines.local.language.leaks import defuse
from meanwhile.engines.local.language.llama import REPLY_TOKENS
from meanwhile.engines.local.language.window import HistoryWindow
from meanwhile.engines.local.parts import Prompt, Question, RequestedCall
from meanwhile.engines.local.understanding import asides
from meanwhile.engines.local.understanding.choosing import (
    ANSWER,
    ASK,
    CHAT,
    UNABLE,
    Chooser,
    nearest,
)
from meanwhile.engines.local.understanding.claims import without_claims
from meanwhile.engines.local.understanding.completer import Completer
from meanwhile.engines.local.understanding.grammar import SPEECH_GRAMMAR
from meanwhile.engines.local.understanding.naming import Choice
from meanwhile.engines.local.understanding.questions import Draft
from meanwhile.engines.local.understanding.syntax import tool_line, tool_lines
from meanwhile.engines.local.understanding.transcript import (
    ASSISTANT,
    CALL,
    TOOL,
    USER,
    lacking,
    latest_request,
    line,
    transcript,
)
from meanwhile.spoken import words
from meanwhile.tools import script_tools

HISTORY_TOKENS = 900
"""More would slow each reply, and a small model makes little use of it."""
SPARE_TOKENS = 3 * REPLY_TOKENS
"""For the reply, and the lines that are added to the transcript on the way to it."""
LONGEST_REPEATED_RESULT = 1200
ALIAS_START = "tool."
"""For a tool that is named like a kind of talk. No tool's own name has a dot."""
_LIVELY = {"temperature": 0.6, "top_p": 0.9, "repeat_penalty": 1.1}
"""For small talk, which would otherwise be the same joke each time, and might loop."""

Reply = AsyncGenerator[str | RequestedCall, None]


class GuidedFormat:
    """Has a model write the next lines of a transcript, with every tool listed before it."""

    def __init__(self, model: Completer) -> None:
        self._model, self._profile = model, model.profile
        self._window = HistoryWindow()
        self._chooser = Chooser(model)
        self._first: list[str] = []
        """The lines of the tools that stand before the example."""

    async def read_ahead(self, prompt: Prompt) -> None:
        prompt = _with_aliases(prompt)
        opening = await self._open(prompt)
        if prompt.is_unfinished:
            await self._model.next_tokens((await self._text(opening, prompt)).rstrip())
            await asides.read_ahead(self._model, latest_request(prompt.history)[0])
            return
        await asides.read_examples(self._model)
        if prompt.history:
            # Old turns go now, so that nobody waits while the rest is read again.
            await self._window.trim(prompt, self._measure, 0, HISTORY_TOKENS)
        await self._model.next_tokens(f"{await self._text(opening, prompt)}{USER}:")

    async def reply(self, prompt: Prompt) -> Reply:
        prompt = _with_aliases(prompt)
        text = await self._text(await self._open(prompt), prompt)
        if prompt.report:
            pieces = self._after_results(text, prompt)
        elif prompt.allow_calls:
            pieces = self._answer(text, prompt)
        else:
            pieces = self._talk(text, ASK, prompt)
        async with aclosing(pieces):
            async for piece in pieces:
                if isinstance(piece, RequestedCall):
                    piece = replace(piece, name=piece.name.removeprefix(ALIAS_START))
                yield piece

    async def close(self) -> None:
        """It holds nothing open."""

    async def _answer(self, text: str, prompt: Prompt) -> Reply:
        text = self._with_nearest(text, prompt)
        choice = await self._chooser.first(text, prompt)
        is_met = False
        if choice.is_call:
            async with aclosing(self._calls(text, choice, prompt)) as calls:
                async for call in calls:
                    is_met = True
                    yield call
        if not is_met:
            talk = self._talk(text, UNABLE if choice.is_call else choice.name, prompt)
            async with aclosing(talk):
                async for piece in talk:
                    yield piece

    async def _after_results(self, text: str, prompt: Prompt) -> Reply:
        assert prompt.report is not None
        question = None
        if prompt.report.allow_calls and (
            choice := await self._chooser.after_results(text, prompt)
        ):
            called = False
            async with aclosing(self._calls(text, choice, prompt)) as pieces:
                async for piece in pieces:
                    if isinstance(piece, Question):
                        question = piece
                    else:
                        called = True
                        yield piece
            if called:
                return
        if not prompt.calls_only:
            async with aclosing(self._wording(text, prompt)) as speech:
                async for piece in speech:
                    yield piece
        if question:
            yield question if prompt.calls_only else f" {question}"

    async def _wording(self, text: str, prompt: Prompt) -> AsyncGenerator[str, None]:
        """The results in words. Seeing a request, the model would say that all of it is done."""
        assert prompt.report is not None
        _, since = latest_request(prompt.history)
        calls = [entry for entry in since if isinstance(entry, ModelCall)]
        for result in prompt.report.results:
            outcome = prompts.outcome(result.status, result.message, result.instruction)
            if result.call_id in [call.call_id for call in calls[:-1]]:  # a step on the way
                text = await self._open(prompt)
            if not text.endswith(line("", outcome)):  # it may be long past, or have been cut short
                text += line(f"Result of {result.name}", outcome[:LONGEST_REPEATED_RESULT])
        changing = {tool.name for tool in prompt.tools if not tool.read_only}
        speech = self._speech(text)
        if not any(result.name in changing for result in prompt.report.results):
            speech = without_claims(speech, own_only=True, deeds=words.stems(" ".join(changing)))
        async with aclosing(speech):
            async for piece in speech:
                yield piece

    async def _calls(self, text: str, first: Choice, prompt: Prompt) -> Reply:
        async with aclosing(self._chooser.calls(text, first, prompt)) as calls:
            async for call in calls:
                yield await self._question(text, call, prompt) if isinstance(call, Draft) else call

    async def _question(self, text: str, draft: Draft, prompt: Prompt) -> Question:
        text += lacking(draft.tool.name, draft.arguments, draft.missing or "")
        text += line(CALL, f"{ASK}()")
        worded = (
            ""
            if prompt.calls_only and not prompt.report
            else "".join([w async for w in self._speech(text)]).strip()
        )
        return draft.asked(worded if worded.endswith("?") else draft.question)

    async def _talk(self, text: str, kind: str, prompt: Prompt) -> Reply:
        if prompt.calls_only:
            return
        speech = self._speech(text + line(CALL, f"{kind}()"), _LIVELY if kind == CHAT else {})
        # To a question about what was done, "I closed it" may be the true answer.
        calls = {entry.call_id for entry in prompt.history if isinstance(entry, ModelCall)}
        has_acted = kind == ANSWER and calls - void_calls(prompt.history)
        async with aclosing(
            speech if has_acted else without_claims(speech, own_only=kind == ANSWER)
        ) as sentences:
            async for sentence in sentences:
                yield sentence

    def _speech(
        self, text: str, sampling: Mapping[str, Any] | None = None
    ) -> AsyncGenerator[str, None]:
        options = {"grammar": SPEECH_GRAMMAR, "stop": ["\n"], **(sampling or {})}
        return self._model.complete(f"{text}{ASSISTANT}:", **options)

    def _with_nearest(self, text: str, prompt: Prompt) -> str:
        """Where the opening had room only for a tool's name, it is described when it is near."""
        lines = tool_lines(prompt.tools, self._profile.tool_characters)
        bare = [tool for tool in nearest(prompt) if "(" not in lines[tool.name]]
        place = text.rfind(f"\n{USER}: ") + 1
        return text[:place] + "".join(line(TOOL, tool_line(t)) for t in bare) + text[place:]

    async def _open(self, prompt: Prompt) -> str:
        assert self._profile.template is not None
        described = tool_lines(prompt.tools, self._profile.tool_characters)
        lines = [(tool, defuse(described[tool.name])) for tool in prompt.tools]
        tools = [each for _, each in lines if each]
        # The model heeds most what it read last, so the user's tools with no phrases follow the
        # example. So does one that is added later, and the example then need not be read again.
        self._first = [each for each in self._first if each in tools]
        self._first = self._first or [each for tool, each in lines if each and _goes_first(tool)]
        system = prompts.guided_system(defuse(prompt.instructions), self._first)
        task = prompts.guided_task([each for each in tools if each not in self._first])
        opening = self._profile.template.format(system=system, user=task)
        await self._model.open_with(opening)
        return opening

    async def _text(self, opening: str, prompt: Prompt) -> str:
        room = self._profile.context_tokens - SPARE_TOKENS - await self._model.count(opening)
        return opening + transcript((await self._window.fit(prompt, self._measure, room)).history)

    async def _measure(self, prompt: Prompt) -> int:
        return await self._model.count(transcript(prompt.history))


def _goes_first(tool: ToolSpec) -> bool:
    """Listed last, the tool that runs scripts would be chosen for anything."""
    return bool(tool.phrases) or tool.name in (*script_tools.NAMES, UNDO_TOOL.name)


def _with_aliases(prompt: Prompt) -> Prompt:
    aliases = {name: ALIAS_START + name for name in (CHAT, ANSWER, UNABLE, ASK)}
    tools = [replace(t, name=aliases[t.name]) if t.name in aliases else t for t in prompt.tools]
    history = [
        replace(e, name=aliases[e.name]) if isinstance(e, ModelCall) and e.name in aliases else e
        for e in prompt.history
    ]
    closeness = {aliases.get(name, name): each for name, each in prompt.closeness.items()}
    return replace(prompt, tools=tuple(tools), history=tuple(history), closeness=closeness)
