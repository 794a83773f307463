"""The local engine: transcribes each turn, asks the model, and speaks sentence by sentence."""

import asyncio
import secrets
import threading
from collections.abc import Coroutine
from contextlib import aclosing
from typing import Any, TypeVar

from meanwhile.conductor.commands import EndSpeech, SpeechRequest
from meanwhile.conductor.facts import SpeechFailed, SpeechGenerated, ToolRequested, Transcribed
from meanwhile.engines.base import Engine, EngineHost, SpeechChunk
from meanwhile.engines.local.parts import Decision, Loader, Parts, Prompt
from meanwhile.engines.local.speaking import pieces_of
from meanwhile.errors import MeanwhileError
from meanwhile.events import Problem
from meanwhile.history import AssistantWords, Entry
from meanwhile.sound import MICROPHONE_RATE, Sound
from meanwhile.threads import in_model_thread
from meanwhile.tools.spec import ToolSpec

T = TypeVar("T")


class LocalEngine(Engine):
    _host: EngineHost

    def __init__(self, loader: Loader) -> None:
        self.calls_only = False
        """For a dry run, which has no use for an answer in words."""
        self._loader = loader
        self._parts: Parts | None = None
        self._tools: tuple[ToolSpec, ...] = ()
        self._heard = bytearray()
        self._speaking: asyncio.Task[None] | None = None
        self._tasks: set[asyncio.Task[Any]] = set()
        self._transcripts_in_order = asyncio.Lock()
        # The thread of a cancelled sentence runs on, and the voice takes one caller at a time.
        self._voice_lock = threading.Lock()

    async def start(self, host: EngineHost) -> None:
        self._host = host
        prompt = self._prompt()
        self._parts = await self._loader.load(prompt, host.emit)
        if self._tools != prompt.tools:
            self._parts.model.expect(self._prompt())

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        if parts := self._parts:
            self._parts = None
            await parts.model.close()

    def set_tools(self, tools: tuple[ToolSpec, ...]) -> None:
        changed, self._tools = tools != self._tools, tools
        if changed and self._parts:
            self._parts.model.expect(self._prompt())

    def begin_turn(self, turn: int) -> None:
        self._heard.clear()

    def hear(self, sound: Sound) -> None:
        self._heard += sound.pcm

    def end_turn(self, turn: int) -> None:
        self._spawn(self._transcribe(turn, Sound(bytes(self._heard), MICROPHONE_RATE)))

    def remember(self, entry: Entry) -> None:
        # Read while the user is still listening or thinking, it adds nothing to the next wait.
        if self._parts and isinstance(entry, AssistantWords) and entry.text:
            self._parts.model.expect(self._prompt())

    def forget(self) -> None:
        """Each prompt is made afresh from the history."""

    def speak(self, request: SpeechRequest) -> None:
        self._speaking = self._spawn(self._speak(request, self._prompt()))

    def end_speech(self, end: EndSpeech) -> None:
        if self._speaking:
            self._speaking.cancel()

    async def complete(self, messages: list[dict[str, str]]) -> str:
        """Makes the engine an `Llm`, so that writing a script loads no second model."""
        if self._parts is None:
            raise MeanwhileError("The language model is not running, so it cannot write a script.")
        writing = self._spawn(self._parts.model.write(messages))
        try:
            await asyncio.wait([writing])
        finally:
            writing.cancel()
        if writing.cancelled():
            raise MeanwhileError("The engine was changed while it wrote the script. Ask again.")
        return writing.result()

    @property
    def decision(self) -> Decision | None:
        """How the latest answer came about, if the model can say."""
        return getattr(self._parts.model, "decision", None) if self._parts else None

    def _prompt(self) -> Prompt:
        history = self._host.history.entries
        return Prompt(self._host.instructions, self._tools, history, calls_only=self.calls_only)

    def _spawn(self, work: Coroutine[None, None, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _transcribe(self, turn: int, sound: Sound) -> None:
        assert self._parts is not None
        text = ""
        async with self._transcripts_in_order:
            try:
                text = await in_model_thread(self._parts.recogniser.transcribe, sound)
            except Exception as error:
                failure = MeanwhileError.wrap(error, "Speech recognition failed")
                self._host.emit(Problem(source="recogniser", message=str(failure)))
            self._host.emit(Transcribed(turn, text))

    async def _speak(self, request: SpeechRequest, prompt: Prompt) -> None:
        assert self._parts is not None
        emit, speech_id = self._host.emit, request.speech_id
        try:
            async with aclosing(pieces_of(request, self._parts.model, prompt)) as pieces:
                async for piece in pieces:
                    if isinstance(piece, str):
                        sound = await in_model_thread(self._synthesise, self._parts, piece)
                        emit(SpeechChunk(speech_id, piece + " ", sound))
                    else:
                        call_id = f"call_{secrets.token_hex(6)}"
                        emit(ToolRequested(speech_id, call_id, piece.name, piece.arguments))
        except Exception as error:
            reason = str(MeanwhileError.wrap(error, "The reply failed"))
            emit(SpeechFailed(speech_id, reason, has_voice=True))
        else:
            emit(SpeechGenerated(speech_id))

    def _synthesise(self, parts: Parts, sentence: str) -> Sound:
        with self._voice_lock:
            return parts.voice.speak(sentence)
