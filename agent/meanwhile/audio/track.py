import math

import numpy as np
import soxr

from meanwhile.audio.samples import Format, from_pcm, silence, to_pcm
from meanwhile.core.sound import Sound

_FILTER_SECONDS = 0.02  # further than the resampler's filter reaches


class Track:
    """A piece of speech, resampled for the speaker as it grows.

    `pcm` is always all that was added, as if it had been resampled in one piece.

    A streaming resampler would hold back the end of a sentence until the next one came. So each
    piece is resampled with the end of the last, and what that end had become is written anew.
    """

    def __init__(self, form: Format) -> None:
        self.format = form
        self.pcm = bytearray()
        self._begin_run(0)

    def _begin_run(self, rate: int) -> None:
        self._rate = rate
        self._odd_byte = b""
        self._tail = silence(0)
        self._tail_at = len(self.pcm) // self.format.frame_bytes

    def add(self, sound: Sound) -> None:
        if sound.rate != self._rate:
            self._begin_run(sound.rate)
        data = self._odd_byte + sound.pcm
        self._odd_byte = data[len(data) // 2 * 2 :]
        rate, frame_bytes = self.format.rate, self.format.frame_bytes
        reach = math.ceil(_FILTER_SECONDS * sound.rate)
        settled = max(0, len(self._tail) - reach) * rate // sound.rate
        source = np.concatenate([self._tail, from_pcm(data)])
        resampled = source if rate == sound.rate else soxr.resample(source, sound.rate, rate)
        fresh = to_pcm(resampled[settled:], self.format.channels)
        self.pcm[(self._tail_at + settled) * frame_bytes :] = fresh
        # The tail must begin where samples of the two rates coincide.
        period = sound.rate // math.gcd(sound.rate, rate)
        done = max(0, len(source) - 2 * reach) // period * period
        self._tail = source[done:].copy()
        self._tail_at += done * rate // sound.rate
