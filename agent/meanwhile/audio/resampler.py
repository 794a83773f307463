"""A device's blocks as 16 kHz mono, with no wait."""

import math

import numpy as np

from meanwhile.audio.samples import Format, Samples, from_pcm, silence
from meanwhile.sound import MICROPHONE_RATE

_REACH = 16  # samples of the lower rate, to each side
_PASSBAND = 0.92
_KAISER_SHAPE = 7.0


class Resampler:
    """A windowed sinc that is 1 ms late. soxr's stream holds back up to 40 ms, in bursts."""

    def __init__(self) -> None:
        self._format: Format | None = None
        self._tail = silence(0)
        self._next = 0

    def __call__(self, pcm: bytes, form: Format) -> Samples:
        samples = from_pcm(pcm, form.channels)
        if form != self._format:
            self._prepare(form)
        if form.rate == MICROPHONE_RATE:
            return samples
        # Positions are counted in steps on which the samples of both rates fall.
        phases, width = self._filters.shape
        positions = np.arange(self._next, len(samples) * phases, self._stride)
        self._next += len(positions) * self._stride - len(samples) * phases
        source = np.concatenate([self._tail, samples])
        self._tail = source[len(samples) :]
        if not source.any():
            return silence(len(positions))
        windows = np.ndarray((len(samples), width), np.float32, source, strides=(4, 4))
        starts, phase = np.divmod(positions, phases)
        resampled: Samples = np.einsum("ij,ij->i", windows[starts], self._filters[phase])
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
