"""From the devices' raw blocks to utterances: resampling, echo cancellation, voice detection."""

import math

import soxr

from meanwhile.audio.aligner import Aligner
from meanwhile.audio.detector import FRAME, VoiceDetector
from meanwhile.audio.echo import EchoFilter
from meanwhile.audio.samples import Fifo, Format, Samples, from_pcm, power, to_sound
from meanwhile.audio.segmenter import KEEP_PROBABILITY, Heard, Segmenter
from meanwhile.sound import MICROPHONE_RATE

_METER_RANGE_DB = 60


class _Converter:
    """A device's blocks as 16 kHz mono."""

    def __init__(self) -> None:
        self._format: Format | None = None

    def __call__(self, pcm: bytes, form: Format) -> Samples:
        if form != self._format:
            self._format = form
            self._resampler = soxr.ResampleStream(form.rate, MICROPHONE_RATE, 1, quality="MQ")
        samples: Samples = self._resampler.resample_chunk(from_pcm(pcm, form.channels))
        return samples


class Ear:
    """Has no thread or clock of its own: the same blocks always give the same utterances."""

    def __init__(self) -> None:
        self._detector = VoiceDetector()
        self._echo = EchoFilter()
        self.reset()

    def reset(self) -> None:
        """Forget all sound so far, but not what has been learnt about the room."""
        self.level = 0.0
        self._from_microphone = _Converter()
        self._from_speaker = _Converter()
        self._aligner = Aligner()
        self._cleaned = Fifo()
        self._segmenter = Segmenter()
        self._detector.reset()

    def played(self, pcm: bytes, form: Format) -> None:
        self._aligner.played(self._from_speaker(pcm, form))

    def heard(self, pcm: bytes, form: Format) -> list[Heard]:
        heard: list[Heard] = []
        for near, far in self._aligner.heard(self._from_microphone(pcm, form)):
            self._cleaned.put(self._echo.clean(near, far, user_speaks=self._segmenter.in_utterance))
            if len(self._cleaned) >= FRAME:
                heard += self._judge(self._cleaned.take(FRAME))
        return heard

    def _judge(self, frame: Samples) -> list[Heard]:
        decibels = 10 * math.log10(power(frame) + 1e-12)
        self.level = min(1.0, max(0.0, 1 + decibels / _METER_RANGE_DB))
        probability = self._detector.probability(frame)
        if probability >= KEEP_PROBABILITY and self._is_echo():
            probability = 0.0
        return self._segmenter.push(to_sound(frame), probability)

    def _is_echo(self) -> bool:
        beginning = not self._segmenter.in_utterance
        return (beginning and self._echo.left_only_traces()) or self._echo.leaks()
