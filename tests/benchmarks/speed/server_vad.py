"""The scripted server's ear: Silero, with the threshold and silence of OpenAI's `server_vad`."""

from meanwhile.audio.detector import FRAME, FRAME_SECONDS, VoiceDetector
from meanwhile.audio.noise_floor import INAUDIBLE
from meanwhile.audio.resampler import Resampler
from meanwhile.audio.samples import Fifo, Format, power
from tests.benchmarks.speed.tones import RATE

THRESHOLD = 0.5
KEEP_THRESHOLD = THRESHOLD - 0.15  # as Silero's own iterator has it
SILENCE_MS = 500


class ServerVad:
    """Reports speech at its first frame, with no shortest length, which is the best case."""

    def __init__(self):
        self.speaking = False
        self._detector, self._resample, self._samples = VoiceDetector(), Resampler(), Fifo()
        self._now_ms = self._voiced_ms = 0

    def changes(self, pcm):
        """Yields the stream's time in milliseconds whenever `speaking` has changed."""
        self._samples.put(self._resample(pcm, Format(RATE, 1)))
        while len(self._samples) >= FRAME:
            self._now_ms += round(1000 * FRAME_SECONDS)
            threshold = KEEP_THRESHOLD if self.speaking else THRESHOLD
            if is_voiced := self._probability(self._samples.take(FRAME)) >= threshold:
                self._voiced_ms = self._now_ms
            goes_on = self.speaking and self._now_ms < self._voiced_ms + SILENCE_MS
            if self.speaking != (is_voiced or goes_on):
                self.speaking = is_voiced
                yield self._now_ms

    def _probability(self, frame):
        if power(frame) < INAUDIBLE:  # as in Meanwhile: the virtual card's silence would dull it
            self._detector.reset()
            return 0
        return self._detector.probability(frame)
