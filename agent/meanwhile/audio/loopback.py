"""`Audio` that can be interrupted by its own speech, for checking an engine with no devices."""

import soxr

from meanwhile.audio.base import VoiceBegan, VoiceEnded
from meanwhile.audio.detector import FRAME
from meanwhile.audio.files import FileAudio
from meanwhile.audio.samples import from_pcm, to_sound
from meanwhile.core.sound import MICROPHONE_RATE, Sound

_HELD_AFTER = 0.3
_SILENT_FRAMES_BEFORE, _SILENT_FRAMES_AFTER = 10, 20


class LoopbackAudio(FileAudio):
    """Keeps what the assistant says, and can say that back to it as the user."""

    def __init__(self) -> None:
        super().__init__()
        self.sounds: list[Sound] = []
        """All of the assistant's speech so far."""
        self._holds_next = False
        self._held_id: str | None = None
        self._room = 0.0

    def hold_next_speech(self) -> None:
        """Play only the start of it, and never end it."""
        self._holds_next = True

    def utter(self, sounds: list[Sound]) -> None:
        """Emit these as one utterance."""
        samples = from_pcm(b"".join(sound.pcm for sound in sounds))
        samples = soxr.resample(samples, sounds[0].rate, MICROPHONE_RATE)
        voice = [to_sound(samples[at : at + FRAME]) for at in range(0, len(samples), FRAME)]
        quiet = [Sound(bytes(2 * FRAME), MICROPHONE_RATE)]
        self._emit_now(VoiceBegan())
        for frame in quiet * _SILENT_FRAMES_BEFORE + voice + quiet * _SILENT_FRAMES_AFTER:
            self._emit_now(frame)
        self._emit_now(VoiceEnded())

    def add(self, speech_id: str, sound: Sound) -> None:
        self.sounds.append(sound)
        if self._holds_next:
            self._holds_next, self._held_id, self._room = False, speech_id, _HELD_AFTER
        if speech_id == self._held_id:
            sound = Sound(sound.pcm[: 2 * max(0, round(self._room * sound.rate))], sound.rate)
            self._room -= sound.seconds
        if sound.pcm:
            super().add(speech_id, sound)

    def finish(self, speech_id: str) -> None:
        if speech_id != self._held_id:
            super().finish(speech_id)
