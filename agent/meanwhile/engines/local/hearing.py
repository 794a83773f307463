import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from meanwhile.core.conductor.facts import Transcribed
from meanwhile.core.events import Problem, ProblemSolved
from meanwhile.core.sound import MICROPHONE_RATE, Sound
from meanwhile.engines import turn_end
from meanwhile.engines.base import EngineOutput, PauseJudged
from meanwhile.engines.local.parts import Parts, Spawn
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.threads import in_model_thread

LONG_STRETCH_SECONDS = 8
"""So much is transcribed once and for all, or each pause of a long turn would take longer."""


@dataclass
class _Turn:
    vocabulary: tuple[str, ...] = ()
    pcm: bytearray = field(default_factory=bytearray)
    settled_bytes: int = 0
    settled_text: str = ""
    resumptions: int = 0
    transcript: asyncio.Task[str | MeanwhileError] | None = None
    """Of all that has been said, if the user is silent."""
    is_over: bool = False


class Hearing:
    """Transcribes the user's turn at each pause, so that the words are ready when it ends."""

    def __init__(
        self,
        parts: Parts,
        language: str,
        emit: Callable[[EngineOutput], None],
        spawn: Spawn,
        on_likely_end: Callable[[str], None],
    ) -> None:
        """`on_likely_end` gets words that will be the turn's unless the user speaks again."""
        self._parts, self._emit, self._spawn = parts, emit, spawn
        self._language, self._on_likely_end = language, on_likely_end
        self._turn = _Turn()
        self._has_failed = False
        self._one_at_a_time = asyncio.Lock()  # which also keeps the transcripts in order

    def begin(self, vocabulary: tuple[str, ...]) -> None:
        self._turn = _Turn(vocabulary)

    def hear(self, sound: Sound) -> None:
        self._turn.pcm += sound.pcm

    def pause(self) -> None:
        # Until the words are known they may be unfinished, and no answer could begin anyway.
        self._emit(PauseJudged(turn_end.UNFINISHED))
        turn = self._turn
        turn.transcript = self._transcribe(turn)
        self._spawn(self._judge(turn, turn.transcript))

    def resume(self) -> None:
        self._turn.resumptions += 1
        self._turn.transcript = None

    def end(self, number: int) -> None:
        turn = self._turn
        turn.is_over = True
        self._spawn(self._deliver(number, turn.transcript or self._transcribe(turn)))

    async def _judge(self, turn: _Turn, transcript: asyncio.Task[str | MeanwhileError]) -> None:
        text = await transcript
        if turn.is_over or transcript is not turn.transcript:
            return
        text = text if isinstance(text, str) else ""
        seconds = self._patience(text)
        self._emit(PauseJudged(seconds))
        if text and seconds < turn_end.UNFINISHED:
            self._on_likely_end(text)

    async def _deliver(self, number: int, transcript: asyncio.Task[str | MeanwhileError]) -> None:
        text, had_failed = await transcript, self._has_failed
        self._has_failed = isinstance(text, MeanwhileError)
        if isinstance(text, MeanwhileError):
            self._emit(Problem(source="recogniser", message=str(text)))
            text = ""
        elif had_failed:
            self._emit(ProblemSolved(source="recogniser"))
        self._emit(Transcribed(number, text))

    def _transcribe(self, turn: _Turn) -> asyncio.Task[str | MeanwhileError]:
        return self._spawn(self._words_until(turn, len(turn.pcm), turn.resumptions))

    async def _words_until(self, turn: _Turn, end: int, resumptions: int) -> str | MeanwhileError:
        async with self._one_at_a_time:
            sound = Sound(bytes(turn.pcm[turn.settled_bytes : end]), MICROPHONE_RATE)
            is_long = sound.seconds >= LONG_STRETCH_SECONDS

            def wanted() -> bool:
                return is_long or turn.resumptions == resumptions

            if not wanted():
                return ""
            try:
                text = await in_model_thread(
                    self._parts.recogniser.transcribe, sound, wanted, turn.vocabulary
                )
            except Exception as error:
                return MeanwhileError.wrap(error, "Speech recognition failed")
            text = f"{turn.settled_text} {text}".strip()
            if is_long:
                goes_on = self._patience(text) == turn_end.UNFINISHED
                turn.settled_bytes = end
                turn.settled_text = text.rstrip(".\u2026") if goes_on else text
            return text

    def _patience(self, text: str) -> float:
        is_phrase = getattr(self._parts.model, "is_complete", lambda _: False)
        return turn_end.patience(text, is_phrase, self._language)
