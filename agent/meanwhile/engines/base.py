"""What an engine must do. Engines translate; the conductor holds all policy."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from meanwhile.core.conductor.commands import EndSpeech, SpeechRequest
from meanwhile.core.conductor.facts import (
    LinkChanged,
    SpeechFailed,
    SpeechGenerated,
    ToolRequested,
    Transcribed,
)
from meanwhile.core.events import Event
from meanwhile.core.model_history import Entry, ModelHistory
from meanwhile.core.sound import Sound
from meanwhile.core.tool_spec import ToolSpec


@dataclass(frozen=True)
class SpeechChunk:
    """More of a piece of speech: text to append to its transcript, audio, or both."""

    speech_id: str
    text: str = ""
    sound: Sound | None = None


@dataclass(frozen=True)
class PauseJudged:
    """How long the user's present pause must last, in all, to end the turn."""

    seconds: float


EngineOutput = (
    Transcribed
    | PauseJudged
    | SpeechChunk
    | ToolRequested
    | SpeechGenerated
    | SpeechFailed
    | LinkChanged
    | Event
)


@dataclass(frozen=True)
class EngineHost:
    """What a session gives its engine."""

    instructions: str
    history: ModelHistory
    """Kept by the session. An engine only reads it: for a prompt, or to restore a connection."""
    emit: Callable[[EngineOutput], None]
    """Call it on the event loop."""


@runtime_checkable
class ToolChooser(Protocol):
    """An engine or model that writes better scripts when it is shown few tools."""

    async def tools_for(self, task: str, tools: Sequence[ToolSpec]) -> Sequence[ToolSpec]:
        """Those of `tools` to declare in the prompt for `task`."""


class Engine(ABC):
    """Hears, answers and speaks for a session.

    Every plain method is called on the event loop and returns at once.

    One piece of speech is open at a time, from `speak` to `end_speech`, and every call that the
    model made has been answered before the next begins. An engine whose model speaks unasked
    keeps that output until `speak` asks for an answer, and drops it otherwise.
    """

    truncates: bool = True
    """Whether the model forgets what was not heard. If not, the conductor tells it in a note."""
    vocabulary: tuple[str, ...] = ()
    """Names for its recogniser to expect, the most wanted first. The session keeps it current."""

    @abstractmethod
    async def start(self, host: EngineHost) -> None:
        """Get ready, or raise `MeanwhileError`. After that error it may be called again."""

    @abstractmethod
    async def close(self) -> None:
        """Release everything within a second, even in the middle of `start`."""

    @abstractmethod
    def set_tools(self, tools: tuple[ToolSpec, ...]) -> None:
        """Offer these from now on. First called before `start`."""

    @abstractmethod
    def begin_turn(self, turn: int) -> None:
        """The user has started to speak."""

    @abstractmethod
    def hear(self, sound: Sound) -> None:
        """The turn's next audio, at `MICROPHONE_RATE`, with a little silence at both ends."""

    def pause_turn(self) -> None:  # noqa: B027
        """The user has paused. Until they resume or stop, the engine may emit `PauseJudged`."""

    def resume_turn(self) -> None:  # noqa: B027
        """The pause was not the end of the turn."""

    @abstractmethod
    def end_turn(self, turn: int) -> None:
        """The user has stopped. Emit `Transcribed` for this turn, or for a later one."""

    @abstractmethod
    def remember(self, entry: Entry) -> None:
        """`entry` has joined the history. Pass it on, unless the model has it already."""

    @abstractmethod
    def speak(self, request: SpeechRequest) -> None:
        """Emit chunks and tool requests, then `SpeechGenerated` or `SpeechFailed`."""

    @abstractmethod
    def end_speech(self, end: EndSpeech) -> None:
        """Stop making this speech, and have the model forget what was not heard."""

    @abstractmethod
    def forget(self) -> None:
        """The history has been cleared: what follows is a new conversation."""
