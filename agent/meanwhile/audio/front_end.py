"""From the devices' raw blocks to utterances: resampling, echo cancellation, voice detection.

microphone > Aligner > EchoFilter > VoiceDetector > Segmenter. The aligner also gets what the
speaker played, chimes included, so that they are cancelled too.
"""

import math
from typing import Literal

from meanwhile.audio.aligner import Aligner
from meanwhile.audio.base import Heard, VoicePaused
from meanwhile.audio.detector import FRAME, VoiceDetector
from meanwhile.audio.echo import EchoFilter
from meanwhile.audio.noise_floor import INAUDIBLE, NoiseFloor
from meanwhile.audio.resampler import Resampler
from meanwhile.audio.samples import Fifo, Format, Samples, power, to_sound
from meanwhile.audio.segmenter import KEEP_PROBABILITY, Segmenter
from meanwhile.audio.wake_word import WakeWordDetector, Woke

Heeding = Literal["voice", "held voice", "wake word", "nothing"]
"""What may begin an utterance. One that is under way goes on regardless."""

_METER_RANGE_DB = 60
_LAST_SYLLABLE = 3  # frames, as a wake word may be recognised before it is over


class FrontEnd:
    """Turns the devices' raw blocks into utterances. It has no thread or clock of its own."""

    def __init__(self) -> None:
        self._detector = VoiceDetector()
        self._echo = EchoFilter()
        self._wake_word: WakeWordDetector | None = None
        self._heeding: Heeding = "voice"
        self.reset()

    def reset(self) -> None:
        """Forget all sound so far, but not what has been learnt about the room."""
        self.level = 0.0
        self._stirs = True
        self._frames_to_ignore = 0
        self._from_microphone = Resampler()
        self._from_speaker = Resampler()
        self._aligner = Aligner()
        self._cleaned = Fifo()
        self._floor = NoiseFloor()
        self._segmenter = Segmenter()
        self._detector.reset()

    @property
    def suspects_voice(self) -> bool:
        return self._segmenter.suspects_voice

    @property
    def is_at_rest(self) -> bool:
        """The room is still and the speaker silent, so nothing that it hears next is urgent."""
        return self._echo.is_idle and not (self._stirs or self._segmenter.in_utterance)

    def use_wake_word(self, wake_word: str | None) -> None:
        self._wake_word = None  # also if the next fails to load
        if wake_word:
            self._wake_word = WakeWordDetector(wake_word)

    def heed(self, heeding: Heeding) -> None:
        self._heeding = heeding

    def end_after(self, pause: VoicePaused, seconds: float) -> list[Heard]:
        return self._segmenter.end_after(pause, seconds)

    def finish(self) -> list[Heard]:
        return self._segmenter.finish()

    def played(self, pcm: bytes, form: Format) -> None:
        self._aligner.played(self._from_speaker(pcm, form))

    def heard(self, pcm: bytes, form: Format) -> list[Heard | Woke]:
        heard: list[Heard | Woke] = []
        for near, far in self._aligner.heard(self._from_microphone(pcm, form)):
            self._cleaned.put(self._echo.clean(near, far, user_speaks=self._segmenter.in_utterance))
            if len(self._cleaned) >= FRAME:
                heard += self._judge(self._cleaned.take(FRAME))
        if self._heeding == "voice" and not (self._segmenter.in_utterance or self.suspects_voice):
            self._look_ahead()
        return heard

    def _look_ahead(self) -> None:
        """Cleaning and framing hold back up to 32 ms, for which speech should not play on."""
        latest = self._echo.preview()
        if (
            latest is not None
            and self._detector.preview(latest) >= KEEP_PROBABILITY
            and not self._echo.leaks_into(latest)
        ):
            self._segmenter.suspect_voice()

    def _judge(self, frame: Samples) -> list[Heard] | list[Woke]:
        sound, segmenter = to_sound(frame), self._segmenter
        self._stirs = self._floor.is_stirred_by(frame)
        if segmenter.in_utterance or self._heeding in ("voice", "held voice"):
            decibels = 10 * math.log10(power(frame) + 1e-12)
            self.level = min(1.0, max(0.0, 1 + decibels / _METER_RANGE_DB))
            segmenter.held = self._heeding == "held voice"
            self._frames_to_ignore -= 1
            worth_a_look = (self._stirs or segmenter.in_utterance) and self._frames_to_ignore < 0
            return segmenter.push(sound, self._voice_in(frame) if worth_a_look else 0)
        self.level = 0.0
        segmenter.push(sound, 0)
        wake_word = self._wake_word if self._heeding == "wake word" else None
        if wake_word and wake_word.hears(sound.pcm, is_still=not self._stirs):
            self._heeding = "voice"  # at once, for the words that follow in the same breath
            self._detector.reset()
            self._frames_to_ignore = _LAST_SYLLABLE
            segmenter.drop_wake_word()
            return [Woke()]
        return []

    def _voice_in(self, frame: Samples) -> float:
        if power(frame) < INAUDIBLE:  # silence dulls the detector to the voice that follows
            self._detector.reset()
            return 0.0
        probability = self._detector.probability(frame)
        return 0.0 if probability >= KEEP_PROBABILITY and self._is_echo() else probability

    def _is_echo(self) -> bool:
        beginning = not self._segmenter.in_utterance
        return (beginning and self._echo.left_only_traces()) or self._echo.leaks()
