"""A language model behind code that settles what it can, and checks the rest.

In order: the answer to a question of ours, "don't", a phrase, and then the model, which is shown
only the tools that are near to the request.
"""

import asyncio
import json
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Literal

from meanwhile.core import prompts
from meanwhile.core.model_history import ModelCall
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.parts import Decision, LanguageModel, Prompt, RequestedCall
from meanwhile.engines.local.understanding import claims, offers, recall
from meanwhile.engines.local.understanding.context import Turn, latest_turn
from meanwhile.engines.local.understanding.direct import DirectRoutes
from meanwhile.engines.local.understanding.embedder import Embedder
from meanwhile.engines.local.understanding.filling import Filling
from meanwhile.engines.local.understanding.questions import Draft
from meanwhile.engines.local.understanding.shortlist import Shortlist, Shortlister
from meanwhile.spoken import words
from meanwhile.system.threads import in_model_thread, in_thread
from meanwhile.tools.phrases.schemas import fields

Trust = Literal["weak", "strong", "server"]
"""Code chooses for a weak model where it can. A server's calls are passed on as they come."""
Reply = AsyncGenerator[str | RequestedCall, None]

RECENT_ENTRIES = 12
SCRIPT_TOOLS = {"weak": 8, "strong": 16, "server": 30}


class RoutedModel:
    def __init__(self, model: LanguageModel, embedder: Embedder | None, trust: Trust) -> None:
        self.decision = Decision("model")
        """How the latest answer came about."""
        self._model, self._embedder, self._trust = model, embedder, trust
        self._direct = DirectRoutes()
        self._server_offer = offers.ServerOffer()
        self._tools: tuple[ToolSpec, ...] = ()
        self._indexing: asyncio.Future[Shortlister] | None = None

    def is_complete(self, text: str) -> bool:
        """Whether `text` is a phrase to which nothing need be added. It takes a millisecond."""
        return self._direct.book.is_complete(text)

    async def start(self, prompt: Prompt) -> None:
        await in_thread(self._direct.use, prompt.tools)  # the first parsing is slow
        self._use(prompt.tools)
        await self._model.start(replace(prompt, tools=()))

    def expect(self, prompt: Prompt) -> None:
        self._use(prompt.tools)
        history = recall.talk_of(prompt.history) if self._trust == "weak" else prompt.history
        self._model.expect(replace(prompt, tools=(), history=history))

    async def tools_for(self, task: str, tools: Sequence[ToolSpec]) -> Sequence[ToolSpec]:
        if len(self._tools) <= (most := SCRIPT_TOOLS[self._trust]):
            return tools
        shortlister = await asyncio.shield(self._use(self._tools))
        far = {tool.name for tool in (await in_model_thread(shortlister.for_task, task))[most:]}
        return [tool for tool in tools if tool.name not in far]

    async def write(self, messages: Sequence[dict[str, str]]) -> str:
        return await self._model.write(messages)

    async def close(self) -> None:
        if self._embedder:
            self._embedder.close()
        await self._model.close()

    def generate(self, prompt: Prompt) -> Reply:
        self._use(prompt.tools)
        if prompt.report:
            prompt = self._shortened(prompt, Turn(""), by_words=False)
            return self._model.generate(replace(prompt, tools=self._tools_for_report(prompt)))
        turn = latest_turn(prompt.history)
        if drafts := self._direct.drafts(turn):
            return self._carry_out(drafts, turn, "phrase")
        self.decision = Decision("model")
        reply = self._from_model(prompt, turn)
        may_be_true = _called_lately(prompt) and not claims.may_ask_for_action(turn.words)
        return reply if may_be_true else claims.checked(reply)

    def _use(self, tools: tuple[ToolSpec, ...]) -> asyncio.Future[Shortlister]:
        if self._indexing is None or tools != self._tools:
            self._tools = tools
            self._direct.use(tools)
            self._indexing = in_model_thread(Shortlister, tools, self._embedder)
            # Its failure matters only to a turn that waits for it.
            self._indexing.add_done_callback(lambda done: done.cancelled() or done.exception())
        return self._indexing

    def _shortened(self, prompt: Prompt, turn: Turn, *, by_words: bool) -> Prompt:
        if self._trust != "weak":
            return prompt
        return replace(prompt, history=recall.recalled(prompt.history, turn, by_words=by_words))

    def _tools_for_report(self, prompt: Prompt) -> tuple[ToolSpec, ...]:
        results = prompt.report.results if prompt.report else ()
        misused = [result.name for result in results if result.misuse]
        if self._trust == "server":
            return self._server_offer.of(prompt.tools, misused)
        return tuple(tool for tool in prompt.tools if tool.name in misused)

    async def _from_model(self, prompt: Prompt, turn: Turn) -> Reply:
        shortlister = await asyncio.shield(self._use(prompt.tools))
        shortlist = await in_model_thread(shortlister.shortlist, turn)
        forbidden = words.forbids(turn.words)
        prompt = self._shortened(prompt, turn, by_words=not shortlist.likely)
        if self._trust == "server":
            self._server_offer.update(shortlist, _called_lately(prompt))
            reply = self._model.generate(replace(prompt, tools=self._server_offer.of(prompt.tools)))
        elif forbidden:
            reply = self._model.generate(replace(prompt, tools=()))
        else:
            reply = self._from_builtin(prompt, turn, shortlist)
        async with aclosing(_without_calls(reply) if forbidden else reply) as pieces:
            async for piece in pieces:
                yield piece

    async def _from_builtin(self, prompt: Prompt, turn: Turn, shortlist: Shortlist) -> Reply:
        is_weak = self._trust == "weak"
        filling = await in_model_thread(Filling, turn, shortlist, self._embedder, is_weak)
        offered, sure = filling.offered, is_weak and shortlist.sure
        calls: list[RequestedCall] = []
        if sure and len(offered) == 1 and not fields(offered[0].parameters):
            calls.append(RequestedCall(offered[0].name, "{}"))
        else:
            narrowed = replace(prompt, tools=offered, must_call=sure, quoting=filling.quoting)
            async with aclosing(self._model.generate(narrowed)) as reply:
                async for piece in reply:
                    if isinstance(piece, str):
                        yield piece
                    else:
                        calls.append(piece)
        drafts = await in_model_thread(filling.drafts, [(c.name, c.arguments) for c in calls])
        if drafts or calls:
            rest = self._carry_out(drafts, turn, "model")
            async with aclosing(rest if drafts else self._talk(prompt)) as pieces:
                async for piece in pieces:
                    yield piece

    def _talk(self, prompt: Prompt) -> Reply:
        return self._model.generate(replace(prompt, tools=()))

    async def _carry_out(
        self, drafts: list[Draft], turn: Turn, by: Literal["phrase", "model"]
    ) -> Reply:
        """Make the calls. If one lacks an argument, they all wait for the user's answer."""
        if lacking := next((draft for draft in drafts if draft.missing), None):
            asks: dict[str, object] = {"name": lacking.tool.name, "arguments": lacking.arguments}
            asks |= {"missing": lacking.missing or "", "question": lacking.question}
            self.decision = Decision(by, asks)
            self._direct.await_answer(turn, drafts)
            yield lacking.question
            return
        self.decision = Decision(by)
        for draft in drafts:
            yield RequestedCall(draft.tool.name, json.dumps(draft.arguments, ensure_ascii=False))


def _called_lately(prompt: Prompt) -> list[str]:
    return [e.name for e in prompt.history[-RECENT_ENTRIES:] if isinstance(e, ModelCall)]


async def _without_calls(reply: Reply) -> Reply:
    spoke = False
    async with aclosing(reply):
        async for piece in reply:
            if isinstance(piece, str):
                spoke = True
                yield piece
    if not spoke:
        yield prompts.LEFT_UNDONE
