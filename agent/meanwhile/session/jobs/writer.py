from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass

from meanwhile.core import script_prompts
from meanwhile.core.bus import EventBus
from meanwhile.core.events import Event, TokensUsed
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.base import Engine, ToolChooser
from meanwhile.engines.probe import EngineProbe
from meanwhile.scripts.llm import Llm, Message, opened
from meanwhile.system.errors import MeanwhileError

_SUBMIT = ToolSpec(
    "submit_script",
    script_prompts.SUBMIT_SCRIPT,
    {"type": "object", "properties": {"code": {"type": "string"}}, "required": ["code"]},
)


@dataclass(frozen=True)
class ScriptWriter:
    """Writes a session's scripts, with the model named for that or the conversation's own."""

    choice: Llm | Callable[[], Llm | str | None]
    engine: Callable[[], Awaitable[Engine]]
    spare_engine: Callable[[], Engine] | None
    bus: EventBus

    async def tools_for(self, task: str, tools: Sequence[ToolSpec]) -> Sequence[ToolSpec]:
        model = self._chosen() or await self.engine()
        return await model.tools_for(task, tools) if isinstance(model, ToolChooser) else tools

    async def complete(self, messages: list[Message]) -> str:
        if (chosen := self._chosen()) is not None:
            async with opened(chosen) as llm:
                return await llm.complete(messages)
        if isinstance(engine := await self.engine(), Llm):
            return await engine.complete(messages)
        if self.spare_engine is None:
            raise MeanwhileError("This engine cannot write scripts. Name a model for them.")
        return await self._ask_for_call(self.spare_engine(), messages)

    def _chosen(self) -> Llm | str | None:
        return self.choice if isinstance(self.choice, Llm) else self.choice()

    async def _ask_for_call(self, engine: Engine, messages: list[Message]) -> str:
        """A speech-to-speech model gives exact text only in a call."""
        system, *turns = [(message["role"], message["content"]) for message in messages]
        async with aclosing(
            EngineProbe(engine, script_prompts.submit_system(system[1]), self._pass_on)
        ) as probe:
            await probe.start((_SUBMIT,))
            route = await probe.route(script_prompts.submit_request(turns))
        match route.calls:
            case [{"arguments": {"code": str(code)}}, *_]:
                return code
        return ""

    def _pass_on(self, event: Event) -> None:
        """The second connection costs tokens, but its coming and going is not the session's."""
        if isinstance(event, TokensUsed):
            self.bus.dispatch(event)
