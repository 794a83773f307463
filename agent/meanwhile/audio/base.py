"""What a session needs from its microphone and speaker."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

from meanwhile.core.conductor.facts import MicrophoneChanged, PlaybackEnded, PlaybackMoved
from meanwhile.core.events import Event
from meanwhile.core.sound import Sound


@dataclass(frozen=True)
class VoiceBegan:
    """An utterance has begun. Its `Sound`s follow, pre-roll first, and then `VoiceEnded`."""


@dataclass(frozen=True)
class VoicePaused:
    """The utterance has been silent for 0.1 s. `Sound`s go on until it resumes or ends."""


@dataclass(frozen=True)
class VoiceResumed:
    """The voice is back after `VoicePaused`. This comes before the `Sound` that holds it."""


@dataclass(frozen=True)
class VoiceEnded:
    """The utterance is over."""


Heard = VoiceBegan | Sound | VoicePaused | VoiceResumed | VoiceEnded
AudioOutput = Heard | MicrophoneChanged | PlaybackMoved | PlaybackEnded | Event
Chime = Literal["turn", "wake", "alert", "test"]


class Audio(Protocol):
    """A microphone and a speaker. Its methods, and `emit`, are called on the event loop."""

    async def start(self, emit: Callable[[AudioOutput], None]) -> None:
        """Open the devices. A missing one is a `Problem` event, never an exception."""

    async def close(self) -> None: ...

    def set_muted(self, muted: bool) -> None:
        """Emits `MicrophoneChanged`, and ends an utterance that is under way."""

    @property
    def level(self) -> float:
        """How loud the microphone is, from 0 to 1."""

    def end_after(self, seconds: float) -> None:
        """End the utterance once the silence of the last `VoicePaused` has lasted so long in all.

        The latest call counts. It is ignored once the voice has resumed, or while a key is held.
        """

    def chime(self, kind: Chime) -> None:
        """Play a short sound over any speech, whatever the gate, and also while muted."""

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
