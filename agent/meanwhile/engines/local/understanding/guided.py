"""Guides a small model through a turn: first which tool or talk, then the values or the words.

The model decides, and this checks form and evidence. It holds no words of any request.
"""

import json
import logging
from collections.abc import AsyncGenerator, Collection, Mapping, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from meanwhile.core import prompts
from meanwhile.core.conductor import orders
from meanwhile.core.conductor.arguments import as_json
from meanwhile.core.conductor.facts import Certainty
from meanwhile.core.model_history import (
    AssistantWords,
    Entry,
    ModelCall,
    UserWords,
    void_calls,
)
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.language.leaks import defuse
from meanwhile.engines.local.language.llama import REPLY_TOKENS
from meanwhile.engines.local.language.window import HistoryWindow
from meanwhile.engines.local.parts import Prompt, Question, RequestedCall
from meanwhile.engines.local.understanding.claims import without_claims
from meanwhile.engines.local.understanding.completer import Completer
from meanwhile.engines.local.understanding.grammar import (
    SPEECH_GRAMMAR,
)
from meanwhile.engines.local.understanding.naming import Choice, choose_name
from meanwhile.engines.local.understanding.questions import Draft
from meanwhile.engines.local.understanding.syntax import (
    tool_line,
    tool_lines,
    write_call,
)
from meanwhile.engines.local.understanding.transcript import (
    ASSISTANT,
    CALL,
    TOOL,
    USER,
    latest_request,
    line,
    transcript,
)
from meanwhile.engines.local.understanding.values import fill
from meanwhile.spoken import words

HISTORY_TOKENS = 900
"""More would slow each reply, and a small model makes little use of it."""
SPARE_TOKENS = 3 * REPLY_TOKENS
"""For the reply, and the lines that are added to the transcript on the way to it."""
LONGEST_REPEATED_RESULT = 1200
MAX_CALLS = 8
FURTHER_CALL_FROM = 0.3
"""The odds that the next line is a call, from which the model is asked for one."""
NEAREST = 3
LOOK_UP_FROM = 0.35
ASKING_WEIGHT = 0.4
"""On the odds of asking for a value, against looking it up, which does no harm."""
STATEMENT_WEIGHT = 2
"""On the odds of small talk, where the user asks no question and answers none."""
CHAT, ANSWER, UNABLE, ASK = "chat", "answer", "unable", "ask"
ALIAS_START = "tool."
"""For a tool that is named like a kind of talk. No tool's own name has a dot."""
_LIVELY = {"temperature": 0.6, "top_p": 0.9, "repeat_penalty": 1.1}
"""For small talk, which would otherwise be the same joke each time, and might loop."""

logger = logging.getLogger(__name__)

Reply = AsyncGenerator[str | RequestedCall, None]


class GuidedFormat:
    """Has a model write the next lines of a transcript, with every tool listed before it."""

    def __init__(self, model: Completer) -> None:
        self._model, self._profile = model, model.profile
        self._window = HistoryWindow()
        self._listed: list[str] = []
        """The lines of the tools that stand before the example."""

    async def read_ahead(self, prompt: Prompt) -> None:
        opening = await self._open(_with_aliases(prompt))
        if prompt.history:
            # Old turns go now, so that nobody waits while the rest is read again.
            await self._window.trim(prompt, self._measure, 0, HISTORY_TOKENS)
            await self._model.next_tokens(await self._text(opening, prompt))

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
        is_statement = not any(
            isinstance(e, UserWords | AssistantWords) and "?" in e.text for e in prompt.history[-2:]
        )
        talk = {CHAT: STATEMENT_WEIGHT if is_statement else 1, ANSWER: 1, ASK: 1, UNABLE: 1}
        text = self._with_nearest(text, prompt)
        choice = await self._choose(text, prompt, prompt.tools, talk)
        if choice.odds >= self._profile.unsure_from and _corrects(prompt.history, choice.name):
            choice = choice._replace(odds=1)  # the user's own words settle which tool is meant
        pieces = (
            self._calls(text, choice, prompt)
            if choice.is_call
            else self._talk(text, choice.name, prompt)
        )
        async with aclosing(pieces):
            async for piece in pieces:
                yield piece

    async def _after_results(self, text: str, prompt: Prompt) -> Reply:
        assert prompt.report is not None
        question = None
        if prompt.report.allow_calls and (
            choice := await self._further_call(text, prompt, _named_but_not_called(prompt))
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
        """The call that was chosen, and any that the model makes in the same breath."""
        tools = {tool.name: tool for tool in prompt.tools}
        _, since = latest_request(prompt.history)
        made = [(e.name, json.loads(e.arguments)) for e in since if isinstance(e, ModelCall)]
        choice: Choice | None = first
        while choice and len(made) < MAX_CALLS:
            draft = await fill(self._model, text, tools[choice.name], prompt.history)
            if draft.missing and (look_up := await self._look_up(text, draft, prompt)):
                draft, choice = look_up
            if (draft.tool.name, draft.arguments) in made:
                return
            if draft.missing:
                if choice is first:  # else the results that are on their way may hold the value
                    yield await self._question(text, draft, prompt)
                return
            made.append((draft.tool.name, draft.arguments))
            yield RequestedCall(
                draft.tool.name, as_json(draft.arguments), self._certainty(choice, draft)
            )
            text += line(CALL, write_call(draft.tool.name, draft.arguments))
            choice = await self._further_call(text, prompt)

    async def _further_call(
        self, text: str, prompt: Prompt, expected: Collection[str] = ()
    ) -> Choice | None:
        """The next call, if the model would write one, or would choose one of `expected`.

        Asked outright what is left to do, a small model thinks up steps that nobody wanted.
        """
        odds = (await self._model.next_tokens(text)).get(CALL, 0)
        logger.debug("A further call: %.2f, expected: %s", odds, expected)
        if odds < FURTHER_CALL_FROM and not expected:
            return None
        choice = await self._choose(text, prompt, prompt.tools, {CHAT: 1, ANSWER: 1, UNABLE: 1})
        is_wanted = choice.is_call and (odds >= FURTHER_CALL_FROM or choice.name in expected)
        return choice if is_wanted and choice.odds >= self._profile.unsure_from else None

    async def _choose(
        self, text: str, prompt: Prompt, tools: Sequence[ToolSpec], talk: Mapping[str, float]
    ) -> Choice:
        """The last of `talk` stands for a tool that the model makes up."""
        closeness = {tool.name: prompt.closeness.get(tool.name, 0) for tool in tools}
        choice = await choose_name(
            lambda begun: self._model.next_tokens(f"{text}{CALL}:{begun}"),
            closeness,
            talk,
            [*talk][-1],
        )
        logger.debug("Chosen: %s, %.2f", choice.name, choice.odds)
        return choice

    async def _look_up(
        self, text: str, draft: Draft, prompt: Prompt
    ) -> tuple[Draft, Choice] | None:
        """A call that changes nothing and would find the missing value, if the model sees one."""
        readers = [t for t in _nearest_first(prompt) if t.read_only and t.name != draft.tool.name]
        tools = {tool.name: tool for tool in readers[:NEAREST]}
        text += _lacking(draft)
        choice = await self._choose(text, prompt, list(tools.values()), {ASK: ASKING_WEIGHT})
        if not choice.is_call or choice.odds < LOOK_UP_FROM:
            return None
        look_up = await fill(self._model, text, tools[choice.name], prompt.history)
        return None if look_up.missing else (look_up, choice)

    async def _question(self, text: str, draft: Draft, prompt: Prompt) -> Question:
        text += _lacking(draft) + line(CALL, f"{ASK}()")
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

    def _certainty(self, choice: Choice, draft: Draft) -> Certainty:
        is_clear = self._profile.is_ever_sure and not draft.lost_a_value
        if is_clear and choice.odds >= self._profile.sure_from:
            return "sure"
        return "unsure" if choice.odds >= self._profile.unsure_from else "doubtful"

    def _with_nearest(self, text: str, prompt: Prompt) -> str:
        """Where the opening had room only for a tool's name, it is described when it is near."""
        lines = tool_lines(prompt.tools, self._profile.tool_characters)
        bare = [tool for tool in _nearest_first(prompt)[:NEAREST] if "(" not in lines[tool.name]]
        place = text.rfind(f"\n{USER}: ") + 1
        return text[:place] + "".join(line(TOOL, tool_line(t)) for t in bare) + text[place:]

    async def _open(self, prompt: Prompt) -> str:
        assert self._profile.template is not None
        lines = tool_lines(prompt.tools, self._profile.tool_characters).values()
        tools = [defuse(each) for each in lines if each]
        # A tool that is added later goes after the example, which then need not be read again.
        self._listed = [each for each in self._listed if each in tools] or tools
        system = prompts.guided_system(defuse(prompt.instructions), self._listed)
        task = prompts.guided_task([each for each in tools if each not in self._listed])
        opening = self._profile.template.format(system=system, user=task)
        await self._model.open_with(opening)
        return opening

    async def _text(self, opening: str, prompt: Prompt) -> str:
        room = self._profile.context_tokens - SPARE_TOKENS - await self._model.count(opening)
        return opening + transcript((await self._window.fit(prompt, self._measure, room)).history)

    async def _measure(self, prompt: Prompt) -> int:
        return await self._model.count(transcript(prompt.history))


def _with_aliases(prompt: Prompt) -> Prompt:
    talk = (CHAT, ANSWER, UNABLE, ASK)
    tools = (replace(t, name=ALIAS_START + t.name) if t.name in talk else t for t in prompt.tools)
    return replace(prompt, tools=tuple(tools))


def _corrects(history: Sequence[Entry], name: str) -> bool:
    """Whether the user's words open as a correction, and their last request called that tool."""
    request, _ = latest_request(history)
    _, since = latest_request(history[:-1])
    void = void_calls(since)
    is_same = any(
        isinstance(e, ModelCall) and e.name == name and e.call_id not in void for e in since
    )
    return is_same and orders.is_repair(request, name, after_question=False)


def _nearest_first(prompt: Prompt) -> list[ToolSpec]:
    return sorted(prompt.tools, key=lambda tool: -prompt.closeness.get(tool.name, 0))


def _named_but_not_called(prompt: Prompt) -> list[str]:
    """The tools whose whole name is among the user's words, as open_link in "open that link"."""
    request, since = latest_request(prompt.history)
    said = words.stems(request)
    called = {entry.name for entry in since if isinstance(entry, ModelCall)}
    return [t.name for t in prompt.tools if t.name not in called and words.stems(t.name) <= said]


def _lacking(draft: Draft) -> str:
    call = write_call(draft.tool.name, draft.arguments, [draft.missing or ""])
    return line(CALL, call) + line("Missing", draft.missing or "")
