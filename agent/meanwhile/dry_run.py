"""Trying one half of the assistant alone: the model with no tools run, or a tool with no model."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from itertools import count

from meanwhile.audio.base import AudioOutput
from meanwhile.bus import EventBus
from meanwhile.conductor import facts, phrases
from meanwhile.conductor.calls import Calls, Chain
from meanwhile.conductor.commands import Answer, EndSpeech, StartCall
from meanwhile.conductor.outbox import Outbox
from meanwhile.conversation import ConversationHistory
from meanwhile.engines.base import Engine, EngineHost, EngineOutput
from meanwhile.engines.local.engine import LocalEngine
from meanwhile.engines.local.parts import Decision
from meanwhile.errors import MeanwhileError
from meanwhile.events import Event
from meanwhile.history import ModelHistory, UserWords
from meanwhile.sound import Sound
from meanwhile.tools.runner import Runner, Services, ToolSource
from meanwhile.tools.spec import ToolSpec
from meanwhile.wording import SHUT_DOWN

TRANSCRIPT_PATIENCE = 120.0
"""Far longer than in a conversation: nobody waits, and the computer may be busy."""


@dataclass
class Route:
    heard: str
    calls: list[dict[str, object]] = field(default_factory=list)
    by: str | None = None
    """Either "phrase" or "model". None for no words, and for an order that code always takes."""
    asks: dict[str, object] | None = None
    """The call that would wait while the user is asked for an argument."""


class Router:
    """Asks an engine what it would do with an input, each time in a new conversation."""

    def __init__(
        self, engine: Engine, instructions: str, report: Callable[[Event], object]
    ) -> None:
        self._engine = engine
        self._host = EngineHost(instructions, ModelHistory(), self._take)
        self._report = report
        self._outputs: asyncio.Queue[EngineOutput] = asyncio.Queue()
        self._turns = count(1)

    async def start(self, tools: tuple[ToolSpec, ...]) -> None:
        self._engine.set_tools(tools)
        await self._engine.start(self._host)

    def skip_speech(self) -> None:
        """Save the time that an answer in words takes, where the engine can."""
        if isinstance(self._engine, LocalEngine):
            self._engine.calls_only = True

    async def aclose(self) -> None:
        await self._engine.close()

    async def route(self, request: str | Sound) -> Route:
        self._host.history.clear()
        self._engine.forget()
        turn = next(self._turns)
        heard = request if isinstance(request, str) else await self._transcript(turn, request)
        if heard == "" or phrases.is_always_an_order(heard or ""):
            return Route(heard or "")
        if heard:
            words = UserWords(heard, typed=isinstance(request, str))
            self._host.history.add(words)
            self._engine.remember(words)
        calls = await self._calls(f"route_{turn}")
        decision = self._engine.decision if isinstance(self._engine, LocalEngine) else None
        decision = decision or Decision("model")
        return Route(heard or "", calls, decision.by, decision.asks)

    def _take(self, output: EngineOutput) -> None:
        if isinstance(output, Event):
            self._report(output)
        else:
            self._outputs.put_nowait(output)

    async def _transcript(self, turn: int, sound: Sound) -> str | None:
        from meanwhile.audio.files import FileAudio  # slow to import, and text needs none of it

        heard: list[AudioOutput] = []
        audio = FileAudio()
        await audio.start(heard.append)
        if not await audio.speak(sound):
            return ""
        self._engine.begin_turn(turn)
        for frame in heard:
            if isinstance(frame, Sound):
                self._engine.hear(frame)
        self._engine.end_turn(turn)
        try:
            async with asyncio.timeout(TRANSCRIPT_PATIENCE + sound.seconds):
                while not isinstance(output := await self._outputs.get(), facts.Transcribed):
                    pass
        except TimeoutError:
            raise MeanwhileError("The engine gave no transcript.") from None
        return output.text and output.text.strip()

    async def _calls(self, speech_id: str) -> list[dict[str, object]]:
        calls: list[dict[str, object]] = []
        self._engine.speak(Answer(speech_id))
        while True:
            match await self._outputs.get():
                case facts.ToolRequested(name=name, arguments=arguments):
                    calls.append({"name": name, "arguments": _parsed(arguments)})
                case facts.SpeechFailed(reason=reason):
                    raise MeanwhileError(reason)
                case facts.SpeechGenerated():
                    self._engine.end_speech(EndSpeech(speech_id, "", 0, complete=True))
                    return calls


def _parsed(arguments: str) -> object:
    try:
        return json.loads(arguments or "{}")
    except ValueError:
        return arguments


@asynccontextmanager
async def loaded(source: ToolSource, bus: EventBus) -> AsyncIterator[tuple[ToolSpec, ...]]:
    """Yields the tools that `source` offers."""
    runner = Runner([source], Services(bus, ConversationHistory(), None), lambda _: None)
    try:
        await runner.start()
        yield runner.specs
    finally:
        await runner.close()


async def call_tool(source: ToolSource, bus: EventBus, name: str, arguments: str) -> bool:
    """Run one tool, with its events on `bus`. True if it ended as done."""
    outbox, news = Outbox(""), asyncio.Queue[facts.RunnerFact]()
    calls = Calls(outbox)
    runner = Runner([source], Services(bus, ConversationHistory(), None), news.put_nowait)

    def carry_out() -> None:
        for output in outbox.take():
            if isinstance(output, Event):
                bus.dispatch(output.model_copy(update={"at": time.time()}))
            elif isinstance(output, StartCall):
                runner.call(output.call_id, output.name, output.arguments)

    try:
        await runner.start()
        call = calls.start(facts.ToolRequested("", "call_1", name, arguments), Chain())
        while call.result is None:
            carry_out()
            match await news.get():
                case facts.CallProgressed() as progress:
                    calls.progress(progress)
                case facts.CallEnded() as end:
                    calls.end(end)
        return call.result.status == "done"
    finally:
        calls.end(facts.CallEnded("call_1", "cancelled", SHUT_DOWN))
        carry_out()
        await runner.close()
