"""Sends the user's words to an exact phrase if one fits, and otherwise to the model."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import replace
from functools import partial

from meanwhile.core.conductor.arguments import as_json
from meanwhile.core.model_history import ModelCall
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.parts import Decision, LanguageModel, Prompt, Question, RequestedCall
from meanwhile.engines.local.understanding.closeness import Embedder
from meanwhile.engines.local.understanding.exact import ExactCalls
from meanwhile.engines.local.understanding.offers import Offer
from meanwhile.engines.local.understanding.transcript import RECENT_ENTRIES, latest_request
from meanwhile.spoken import words
from meanwhile.system.threads import in_model_thread, in_thread

RECENT_CLOSENESS = 0.15
"""Added for the tools of a plugin that was just used, as a follow-up seldom names its subject."""
SCRIPT_TOOLS = 16

Reply = AsyncGenerator[str | RequestedCall, None]


class Router:
    """A `LanguageModel` with the tools' phrases in front of it.

    With `most_in_full`, any further tools are only named. A guided model has a rule of its own.
    """

    def __init__(
        self, model: LanguageModel, embedder: Embedder | None, most_in_full: int | None = None
    ) -> None:
        self.decision = Decision("model")
        """How the latest answer came about."""
        self._model, self._embedder = model, embedder
        self._exact = ExactCalls()
        self._last_phrase = ""
        self._has_looked_up = False
        self._offer = Offer(most_in_full) if most_in_full else None

    def is_complete(self, text: str) -> bool:
        """Whether `text` is a phrase to which nothing need be added. It takes a millisecond."""
        return self._exact.book.is_complete(text)

    def may_be_a_step(self, prompt: Prompt) -> bool:
        """Whether the latest result may be only for a further call, and not for the user's ears."""
        request, _ = latest_request(prompt.history)
        return bool(self._offer or self._has_looked_up or words.parts_of(request)[1:])

    async def start(self, prompt: Prompt) -> None:
        await in_thread(self._exact.use, prompt.tools)  # the first parsing is slow
        await self._closeness("", prompt.tools)  # and so is the first embedding
        await self._model.start(self._offered(prompt))

    def expect(self, prompt: Prompt) -> None:
        self._exact.use(prompt.tools)
        self._model.expect(self._offered(prompt))

    async def generate(self, prompt: Prompt) -> Reply:
        self._exact.use(prompt.tools)
        request, _ = latest_request(prompt.history)
        if prompt.report:
            if not self._may_go_on(prompt):
                if prompt.calls_only:
                    return
                prompt = replace(prompt, report=replace(prompt.report, allow_calls=False))
            reply = self._from_model(prompt)
        elif prompt.allow_calls and (drafts := self._exact.drafts(prompt.history)):
            if lacking := next((draft for draft in drafts if draft.missing), None):
                question = lacking.asked(lacking.question)
                self.decision = Decision("phrase", question.about)
                yield question
                return
            self.decision = Decision("phrase")
            self._last_phrase = request
            for draft in drafts:
                yield RequestedCall(draft.tool.name, as_json(draft.arguments), "exact")
            return
        else:
            self.decision = Decision("model")
            if request == self._last_phrase:  # then, they answered a phrase's question
                self._last_phrase = ""
            reply = self._from_model(prompt)
        async with aclosing(reply):
            async for piece in reply:
                if isinstance(piece, Question):
                    self.decision = Decision("model", piece.about)
                elif isinstance(piece, RequestedCall):
                    self._has_looked_up = piece.is_look_up
                yield piece

    async def tools_for(self, task: str, tools: Sequence[ToolSpec]) -> Sequence[ToolSpec]:
        """Those nearest to any step of a script's task. A server's model gets them all."""
        if self._offer or not self._embedder or len(tools) <= SCRIPT_TOOLS:
            return tools
        steps = [await self._closeness(step, tools) for step in [task, *words.clauses(task)[:8]]]
        ranked = sorted(tools, key=lambda tool: max(step[tool.name] for step in steps))
        return [tool for tool in tools if tool in ranked[-SCRIPT_TOOLS:]]

    async def write(self, messages: Sequence[dict[str, str]]) -> str:
        return await self._model.write(messages)

    async def close(self) -> None:
        await self._model.close()

    def _may_go_on(self, prompt: Prompt) -> bool:
        """A further call belongs to the latest request, and a phrase has asked for all it wants."""
        assert prompt.report is not None
        results = prompt.report.results
        request, since = latest_request(prompt.history)
        made = {entry.call_id for entry in since if isinstance(entry, ModelCall)}
        is_open = request != self._last_phrase or any(result.misuse for result in results)
        return is_open and any(result.call_id in made for result in results)

    async def _from_model(self, prompt: Prompt) -> Reply:
        closeness = await self._closeness(latest_request(prompt.history)[0], prompt.tools)
        called = [e.name for e in prompt.history[-RECENT_ENTRIES:] if isinstance(e, ModelCall)]
        if self._offer:
            self._offer.want(closeness, called)
        families = {tool.family for tool in prompt.tools if tool.name in called}
        for tool in prompt.tools:
            if tool.name in closeness and tool.family in families:
                closeness[tool.name] += RECENT_CLOSENESS
        closeness_to = partial(self._closeness, tools=prompt.tools)
        prompt = replace(self._offered(prompt), closeness=closeness, closeness_to=closeness_to)
        async with aclosing(self._model.generate(prompt)) as reply:
            async for piece in reply:
                yield piece

    def _offered(self, prompt: Prompt) -> Prompt:
        return replace(prompt, tools=self._offer.of(prompt.tools)) if self._offer else prompt

    async def _closeness(self, text: str, tools: Sequence[ToolSpec]) -> dict[str, float]:
        return (
            await in_model_thread(self._embedder.closeness, text, tools) if self._embedder else {}
        )
