"""The speech of one dictation, which goes to no engine."""

import asyncio
from collections.abc import Callable

from meanwhile.audio.base import Heard, VoiceBegan, VoiceEnded
from meanwhile.core.sound import MICROPHONE_RATE, Sound

PAUSE_SECONDS = 1.2
"""A shorter pause is seldom the end of a sentence."""
SILENCE_SECONDS = 30.0
"""A dictation that was left on must not type what is said in the room later."""

TakeDictated = Callable[[Sound | None], None]
"""Gets each utterance whole, and then None."""


class DictatedSpeech:
    """Gathers a dictation's sound into utterances, and notices a long silence."""

    def __init__(self, take: TakeDictated, on_silence: Callable[[], None]) -> None:
        self.is_ending = False
        """No further utterance may begin."""
        self.has_caught_up = False
        """All that was heard before the end was asked for has arrived."""
        self._take, self._on_silence = take, on_silence
        self._pcm = bytearray()
        self._time_silence()

    def hear(self, heard: Heard) -> None:
        match heard:
            case VoiceBegan():
                self._silence.cancel()
            case Sound():
                self._pcm += heard.pcm
            case VoiceEnded():
                self._hand_over()
                self._time_silence()

    def close(self) -> None:
        self._hand_over()
        self._take(None)

    def _hand_over(self) -> None:
        self._silence.cancel()
        if self._pcm:
            self._take(Sound(bytes(self._pcm), MICROPHONE_RATE))
            self._pcm.clear()

    def _time_silence(self) -> None:
        self._silence = asyncio.get_running_loop().call_later(SILENCE_SECONDS, self._on_silence)
