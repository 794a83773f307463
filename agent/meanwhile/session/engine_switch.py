import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from meanwhile.core.bus import EventBus
from meanwhile.core.conductor import facts
from meanwhile.core.events import ConnectionUpdated, Problem, ProblemSolved
from meanwhile.core.model_history import ModelHistory
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.base import Engine, EngineHost, EngineOutput
from meanwhile.system.errors import MeanwhileError


class EngineSwitch:
    """Holds a session's engine: starts it, starts it again, and swaps it for another."""

    def __init__(
        self,
        engine: Engine,
        instructions: str,
        history: ModelHistory,
        bus: EventBus,
        tools: Callable[[], Awaitable[tuple[ToolSpec, ...]]],
        emit: Callable[[EngineOutput | facts.EngineChanged], None],
    ) -> None:
        """`tools` returns them once they are loaded."""
        self.engine = engine
        self.is_ready = False
        self.may_start = asyncio.Event()
        self.may_start.set()
        self._instructions, self._history, self._bus = instructions, history, bus
        self._tools, self._emit = tools, emit
        self._retiring: list[asyncio.Task[None]] = []

    def start(self) -> None:
        self._emit(facts.EngineChanged(self.engine.truncates))
        self.starting = asyncio.create_task(self._start(again=False))

    def retry(self) -> None:
        if self.starting.done() and not self.is_ready:
            self.starting = asyncio.create_task(self._start(again=True))

    def swap(self, engine: Engine, instructions: str | None) -> None:
        self.is_ready = False
        self._emit(facts.EngineChanged(engine.truncates))  # the old one still ends its speech
        self.starting.cancel()
        self._retiring.append(asyncio.create_task(_retire(self.engine, self.starting)))
        self.engine = engine
        self._instructions = self._instructions if instructions is None else instructions
        self.starting = asyncio.create_task(self._start(again=True))

    async def started_engine(self) -> Engine:
        while not self.starting.done():  # a job may be adopted before the engine is up
            await asyncio.wait([self.starting])
        return self.engine

    async def close(self) -> None:
        self.starting.cancel()
        closing = (_retire(self.engine, self.starting), *self._retiring)
        for outcome in await asyncio.gather(*closing, return_exceptions=True):
            if isinstance(outcome, BaseException):
                raise outcome

    async def _start(self, *, again: bool) -> MeanwhileError | None:
        if again:
            self._bus.dispatch(ProblemSolved(source="engine"))
        engine = self.engine
        try:
            await self.may_start.wait()
            # The last engine must be gone first: two language models may not fit in memory.
            if self._retiring:  # however it ended: that is no fault of this one
                await asyncio.wait(self._retiring)
            engine.set_tools(await self._tools())
            emit = partial(self._take, engine)
            await engine.start(EngineHost(self._instructions, self._history, emit))
        except Exception as error:
            failure = MeanwhileError.wrap(error, "Meanwhile could not start")
            self._bus.dispatch(Problem(source="engine", message=str(failure)))
            return failure
        self.is_ready = True
        self._emit(facts.LinkChanged("ready"))
        return None

    def _take(self, engine: Engine, output: EngineOutput) -> None:
        if engine is self.engine or isinstance(output, ConnectionUpdated | ProblemSolved):
            self._emit(output)


async def _retire(engine: Engine, starting: asyncio.Task[MeanwhileError | None]) -> None:
    await asyncio.wait([starting])
    await engine.close()
