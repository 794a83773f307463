"""The local engine: transcribes each turn, asks the model, and speaks sentence by sentence."""

import asyncio
import secrets
from collections.abc import AsyncGenerator, Coroutine, Sequence
from contextlib import aclosing, suppress
from dataclasses import replace
from typing import Any, TypeVar

from meanwhile.core import prompts
from meanwhile.core.conductor.commands import Answer, EndSpeech, SpeechRequest
from meanwhile.core.conductor.facts import SpeechFailed, SpeechGenerated, ToolRequested
from meanwhile.core.conductor.orders import recognise
from meanwhile.core.model_history import AssistantWords, Entry, UserWords
from meanwhile.core.sound import Sound
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.base import Engine, EngineHost, SpeechChunk, ToolChooser
from meanwhile.engines.local.fixed_lines import fixed_sentences
from meanwhile.engines.local.head_start import HeadStart
from meanwhile.engines.local.hearing import Hearing
from meanwhile.engines.local.parts import (
    Decision,
    Loader,
    Parts,
    Prompt,
    Recogniser,
    RequestedCall,
    Voice,
)
from meanwhile.engines.local.speaking import pieces_of
from meanwhile.engines.models.voices import BY_CODE
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.threads import in_model_thread

T = TypeVar("T")
Piece = tuple[str, Sound] | RequestedCall
Voiced = AsyncGenerator[Piece, None]


class LocalEngine(Engine):
    """An engine made of a recogniser, a language model and a voice."""

    _host: EngineHost
    _hearing: Hearing

    def __init__(self, loader: Loader, language: str = "en") -> None:
        self.calls_only = False
        """For a dry run, which has no use for an answer in words."""
        self._loader, self._language = loader, language
        self._parts: Parts | None = None
        self._tools: tuple[ToolSpec, ...] = ()
        self._head_start: tuple[Prompt, HeadStart[Piece]] | None = None
        self._preparing: asyncio.Task[None] | None = None
        self._speaking: asyncio.Task[None] | None = None
        self._tasks: set[asyncio.Task[Any]] = set()

    async def start(self, host: EngineHost) -> None:
        self._host = host
        prompt = self._prompt()
        self._parts = await self._loader.load(prompt, host.emit)
        self._hearing = Hearing(
            self._parts,
            self._language,
            host.emit,
            self._spawn,
            self._read_ahead,
            self._begin_answer_early,
        )
        if self._tools != prompt.tools:
            self._parts.model.expect(self._prompt())
        self._prepare_lines(self._parts.voice)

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
            self._prepare_lines(self._parts.voice)

    def begin_turn(self, turn: int) -> None:
        self._drop_head_start()
        self._hearing.begin(self.vocabulary)

    def hear(self, sound: Sound) -> None:
        self._hearing.hear(sound)

    def pause_turn(self) -> None:
        self._hearing.pause()

    def resume_turn(self) -> None:
        self._drop_head_start()
        self._hearing.resume()

    def end_turn(self, turn: int) -> None:
        self._hearing.end(turn)

    def remember(self, entry: Entry) -> None:
        # Fill the model's prompt cache now, so that the next reply starts sooner.
        if self._parts and isinstance(entry, AssistantWords) and entry.text:
            self._parts.model.expect(self._prompt())

    def forget(self) -> None:
        """Each prompt is made afresh from the history."""

    def speak(self, request: SpeechRequest) -> None:
        prompt = self._prompt()
        if isinstance(request, Answer):
            prompt = replace(prompt, allow_calls=request.allow_calls)
        if isinstance(request, Answer) and self._head_start and self._head_start[0] == prompt:
            (_, head_start), self._head_start = self._head_start, None
            self._speaking = self._spawn(self._speak(request.speech_id, head_start.take_up()))
            self._speaking.add_done_callback(lambda _: head_start.stop())
        else:
            self._drop_head_start()
            voiced = self._voiced(request, prompt)
            self._speaking = self._spawn(self._speak(request.speech_id, voiced))

    def end_speech(self, end: EndSpeech) -> None:
        if self._speaking:
            self._speaking.cancel()
            self._speaking = None
        if self._parts and not (end.complete or end.heard_text):  # it leaves no words to remember
            self._parts.model.expect(self._prompt())

    async def tools_for(self, task: str, tools: Sequence[ToolSpec]) -> Sequence[ToolSpec]:
        model = self._parts and self._parts.model
        return await model.tools_for(task, tools) if isinstance(model, ToolChooser) else tools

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

    @property
    def recogniser(self) -> Recogniser | None:
        """So that dictation loads no second one."""
        return self._parts.recogniser if self._parts else None

    def _prompt(self) -> Prompt:
        instructions, history = self._host.instructions, self._host.history.entries
        if self._language != "en":
            instructions += f"\n{prompts.speak_in(BY_CODE[self._language].name)}"
        return Prompt(instructions, self._tools, history, calls_only=self.calls_only)

    def _spawn(self, work: Coroutine[None, None, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def _prompt_with(self, words: str) -> Prompt:
        prompt = self._prompt()
        return replace(prompt, history=(*prompt.history, UserWords(words)))

    def _read_ahead(self, opening: str) -> None:
        """Has the model read the start of the turn while the user says the rest."""
        if self._parts and self._speaking is None:
            self._parts.model.expect(replace(self._prompt_with(opening), is_unfinished=True))

    def _begin_answer_early(self, words: str) -> None:
        """Starts the reply before the turn is final, except during speech and for orders."""
        if self._speaking is None and recognise(words) is None:
            self._drop_head_start()
            prompt = self._prompt_with(words)
            self._head_start = prompt, HeadStart(self._voiced(Answer(""), prompt), self._spawn)

    def _drop_head_start(self) -> None:
        if self._head_start:
            self._head_start[1].stop()
            self._head_start = None

    async def _speak(self, speech_id: str, voiced: Voiced) -> None:
        emit = self._host.emit
        try:
            async with aclosing(voiced):
                async for piece in voiced:
                    if isinstance(piece, RequestedCall):
                        call_id = f"call_{secrets.token_hex(6)}"
                        call = (call_id, piece.name, piece.arguments, piece.certainty)
                        emit(ToolRequested(speech_id, *call, piece.corrects))
                    else:
                        emit(SpeechChunk(speech_id, *piece))
        except Exception as error:
            reason = str(MeanwhileError.wrap(error, "The reply failed"))
            emit(SpeechFailed(speech_id, reason, has_voice=True))
        else:
            emit(SpeechGenerated(speech_id))

    async def _voiced(self, request: SpeechRequest, prompt: Prompt) -> Voiced:
        assert self._parts is not None
        voice = self._parts.voice
        async with aclosing(pieces_of(request, self._parts.model, prompt)) as pieces:
            async for piece in pieces:
                if isinstance(piece, str):
                    yield piece + " ", await in_model_thread(voice.speak, piece)
                else:
                    yield piece

    def _prepare_lines(self, voice: Voice) -> None:
        if self._preparing:
            self._preparing.cancel()
        if not self.calls_only:
            self._preparing = self._spawn(self._prepare(voice, fixed_sentences(self._tools)))

    async def _prepare(self, voice: Voice, sentences: list[str]) -> None:
        for sentence in sentences:
            while self._speaking and not self._speaking.done():
                await asyncio.wait([self._speaking])
            with suppress(Exception):  # it is reported if the sentence is ever to be said
                await in_model_thread(voice.prepare, sentence)
