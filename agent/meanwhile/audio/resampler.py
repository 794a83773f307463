"""A device's blocks as 16 kHz mono, with no wait."""

import math

import numpy as np

from meanwhile.audio.samples import Format, Samples, from_pcm, silence
from meanwhile.core.sound import MICROPHONE_RATE

_REACH = 16  # samples of the lower rate, to each side
_PASSBAND = 0.92
_KAISER_SHAPE = 7.0


class Resampler:
    """A windowed sinc that is 1 ms late. soxr's stream holds back up to 40 ms, in bursts."""

    def __init__(self) -> None:
        self._format: Format | None = None
        self._tail = silence(0)
        self._next = 0
        self._zeros = 0

    def __call__(self, pcm: bytes, form: Format) -> Samples:
        if form != self._format:
            self._prepare(form)
        if form.rate == MICROPHONE_RATE:
            return from_pcm(pcm, form.channels)
        # Positions are counted in steps on which the samples of both rates fall.
        phases, width = self._filters.shape
        length = len(pcm) // form.frame_bytes
        span = range(self._next, length * phases, self._stride)
        self._next += len(span) * self._stride - length * phases
        self._zeros = self._zeros + length if pcm == bytes(len(pcm)) else 0
        if self._zeros >= length + width:  # an idle speaker, which should cost next to nothing
            return silence(len(span))
        source = np.concatenate([self._tail, from_pcm(pcm, form.channels)])
        self._tail = source[length:]
        windows = np.ndarray((length, width), np.float32, source, strides=(4, 4))
        if phases == 1:  # as at 48 kHz, where nothing need be copied
            windows, filters = windows[span.start :: span.step], self._filters
        else:
            starts, phase = np.divmod(np.arange(span.start, span.stop, span.step), phases)
            windows, filters = windows[starts], self._filters.take(phase, 0)
        resampled: Samples = np.einsum("ij,ij->i", windows, filters)
        return resampled

    def _prepare(self, form: Format) -> None:
        common = math.gcd(form.rate, MICROPHONE_RATE)
        phases, self._stride = MICROPHONE_RATE // common, form.rate // common
        narrowing = min(1, MICROPHONE_RATE / form.rate)
        reach = math.ceil(_REACH / narrowing)
        distances = np.arange(1 - reach, reach + 1) - np.arange(phases)[:, None] / phases
        window = np.i0(_KAISER_SHAPE * np.sqrt(1 - (distances / reach) ** 2))
        filters = np.sinc(_PASSBAND * narrowing * distances) * window
        self._filters = (filters / filters.sum(axis=1, keepdims=True)).astype(np.float32)
        self._format, self._tail, self._next = form, silence(2 * reach - 1), 0
