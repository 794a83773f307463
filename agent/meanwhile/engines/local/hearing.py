import asyncio
import math
from collections.abc import Callable
from dataclasses import dataclass, field

from meanwhile.core.conductor.facts import Transcribed
from meanwhile.core.events import Problem, ProblemSolved, UserSpeaking
from meanwhile.core.sound import MICROPHONE_RATE, Sound
from meanwhile.engines import turn_end
from meanwhile.engines.base import EngineOutput, PauseJudged
from meanwhile.engines.local.parts import Parts, Spawn
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.threads import in_model_thread

LONG_STRETCH_SECONDS = 8
"""So much is transcribed once and for all, or each pause of a long turn would take longer."""
DIP_SECONDS = 0.09
"""A pause that is over within this may have lain inside a word, so no stretch ends there."""
FIRST_CAPTION_SECONDS = 1.1
"""A turn's sound begins before its voice does."""
REST_SECONDS, REST_FACTOR = 0.3, 2
"""The least between two passes for captions, in seconds and in passes. The model reads then."""
_TRAILING_MARKS = ".\u2026"


@dataclass
class _Turn:
    vocabulary: tuple[str, ...] = ()
    pcm: bytearray = field(default_factory=bytearray)
    settled_bytes: int = 0
    settled_text: str = ""
    passes: int = 0
    """How many have been begun. Each stops the one before it."""
    paused_at: float = 0.0
    in_mid_speech: set[int] = field(default_factory=set)
    """The passes whose last word may be cut in two."""
    caption_due: float = FIRST_CAPTION_SECONDS
    """In seconds of the turn's sound."""
    transcript: asyncio.Task[str | MeanwhileError] | None = None
    """Of all that has been said, if the user is silent."""
    is_over: bool = False

    @property
    def seconds(self) -> float:
        return len(self.pcm) / 2 / MICROPHONE_RATE


class Hearing:
    """Transcribes the user's turn as it goes, so that the words are ready when it ends.

    A pass in mid-speech gives only a caption. The turn's words come from one that heard all of it.
    """

    def __init__(
        self,
        parts: Parts,
        language: str,
        emit: Callable[[EngineOutput], None],
        spawn: Spawn,
        on_opening: Callable[[str], None],
        on_likely_end: Callable[[str], None],
    ) -> None:
        """`on_opening` gets words that the turn probably begins with.

        `on_likely_end` gets words that will be the turn's unless the user speaks again.
        """
        self._parts, self._emit, self._spawn = parts, emit, spawn
        self._language, self._on_opening, self._on_likely_end = language, on_opening, on_likely_end
        self._turn = _Turn()
        self._has_failed = False
        self._one_at_a_time = asyncio.Lock()  # which also keeps the transcripts in order

    def begin(self, vocabulary: tuple[str, ...]) -> None:
        self._turn = _Turn(vocabulary)

    def hear(self, sound: Sound) -> None:
        turn = self._turn
        turn.pcm += sound.pcm
        if self._parts.captions and turn.transcript is None and turn.seconds >= turn.caption_due:
            self._transcribe(turn)
            turn.in_mid_speech.add(turn.passes)

    def pause(self) -> None:
        # Until the words are known they may be unfinished, and no answer could begin anyway.
        self._emit(PauseJudged(turn_end.UNFINISHED))
        turn = self._turn
        turn.transcript, turn.paused_at = self._transcribe(turn), turn.seconds
        self._spawn(self._judge(turn, turn.transcript))

    def resume(self) -> None:
        turn = self._turn
        turn.transcript = None
        if turn.seconds - turn.paused_at < DIP_SECONDS:
            turn.in_mid_speech.add(turn.passes)
        turn.caption_due = max(turn.caption_due, turn.seconds + REST_SECONDS)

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
        elif text:
            self._on_opening(text.rstrip(_TRAILING_MARKS))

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
        turn.passes, turn.caption_due = turn.passes + 1, math.inf
        number, began = turn.passes, turn.seconds
        words = self._words_until(turn, len(turn.pcm), number)

        def caption(done: asyncio.Task[str | MeanwhileError]) -> None:
            if done.cancelled() or turn.is_over or number != turn.passes:
                return
            turn.caption_due = turn.seconds + max(
                REST_SECONDS, REST_FACTOR * (turn.seconds - began)
            )
            if isinstance(text := done.result(), str) and text:
                self._emit(UserSpeaking(text=text))
                # The last word may have been cut in two.
                if turn.transcript is None and (opening := text.rpartition(" ")[0]):
                    self._on_opening(opening)

        task = self._spawn(words)
        task.add_done_callback(caption)
        return task

    async def _words_until(self, turn: _Turn, end: int, number: int) -> str | MeanwhileError:
        async with self._one_at_a_time:
            sound = Sound(bytes(turn.pcm[turn.settled_bytes : end]), MICROPHONE_RATE)

            def settles() -> bool:
                return sound.seconds >= LONG_STRETCH_SECONDS and number not in turn.in_mid_speech

            def wanted() -> bool:
                return settles() or number == turn.passes

            if not wanted():
                return ""
            try:
                text = await in_model_thread(
                    self._parts.recogniser.transcribe, sound, wanted, turn.vocabulary
                )
            except Exception as error:
                return MeanwhileError.wrap(error, "Speech recognition failed")
            text = f"{turn.settled_text} {text}".strip()
            if settles():
                goes_on = self._patience(text) == turn_end.UNFINISHED
                turn.settled_bytes = end
                turn.settled_text = text.rstrip(_TRAILING_MARKS) if goes_on else text
            return text

    def _patience(self, text: str) -> float:
        is_phrase = getattr(self._parts.model, "is_complete", lambda _: False)
        return turn_end.patience(text, is_phrase, self._language)
