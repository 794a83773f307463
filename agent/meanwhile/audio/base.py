"""What a session needs from its microphone and speaker."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from meanwhile.conductor.facts import MicrophoneChanged, PlaybackEnded, PlaybackMoved
from meanwhile.events import Event
from meanwhile.sound import Sound


@dataclass(frozen=True)
class VoiceBegan:
    """An utterance has begun. Its `Sound`s follow, pre-roll first, and then `VoiceEnded`."""


@dataclass(frozen=True)
class VoiceEnded:
    pass


AudioOutput = (
    VoiceBegan | Sound | VoiceEnded | MicrophoneChanged | PlaybackMoved | PlaybackEnded | Event
)


class Audio(Protocol):
    """Methods are called on the event loop, and `emit` is called there too."""

    async def start(self, emit: Callable[[AudioOutput], None]) -> None:
        """Open the devices. A missing one is a `Problem` event, never an exception."""

    async def close(self) -> None: ...

    def set_muted(self, muted: bool) -> None:
        """Emits `MicrophoneChanged`, and ends an utterance that is under way."""

    @property
    def level(self) -> float:
        """How loud the microphone is, from 0 to 1."""

    def add(self, speech_id: str, sound: Sound) -> None:
        """Queue more of a piece of speech. Nothing plays until the gate opens for it."""

    def finish(self, speech_id: str) -> None:
        """No more will be added. Emits `PlaybackEnded` when the last sample has been played."""

    def open_gate(self, speech_id: str) -> None:
        """Play or resume this speech. Emits `PlaybackMoved` when its first sample is played."""

    def close_gate(self) -> None:
        """Pause at once."""

    def discard(self, speech_id: str) -> None:
        """Stop this speech and forget it."""

    def played(self, speech_id: str) -> float:
        """The seconds of this speech that the speaker has played. Never more than were added."""
