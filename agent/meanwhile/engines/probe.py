"""Asks an engine what it would do with an input, and runs no tool."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count

from meanwhile.audio.base import AudioOutput
from meanwhile.core.conductor import facts, orders
from meanwhile.core.conductor.commands import Answer, EndSpeech
from meanwhile.core.events import Event
from meanwhile.core.model_history import ModelHistory, UserWords
from meanwhile.core.sound import Sound
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.base import Engine, EngineHost, EngineOutput
from meanwhile.engines.local.engine import LocalEngine
from meanwhile.engines.local.parts import Decision
from meanwhile.system.errors import MeanwhileError

TRANSCRIPT_PATIENCE = 120.0
"""Far longer than in a conversation: nobody waits, and the computer may be busy."""


@dataclass
class Route:
    """What an engine heard, and the calls that it would make."""

    heard: str
    calls: list[dict[str, object]] = field(default_factory=list)
    by: str | None = None
    """Either "phrase" or "model". None for no words, and for an order that code always takes."""
    asks: dict[str, object] | None = None
    """The call that would wait while the user is asked for an argument."""


class EngineProbe:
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
        if heard == "" or orders.is_always_an_order(heard or ""):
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
