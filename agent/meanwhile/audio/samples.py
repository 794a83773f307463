"""Converting between `Sound` and arrays of samples from -1 to 1."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from meanwhile.core.sound import MICROPHONE_RATE, Sound

Samples = NDArray[np.float32]


class Format(NamedTuple):
    """A device's 16-bit samples."""

    rate: int
    channels: int

    @property
    def frame_bytes(self) -> int:
        return 2 * self.channels


def silence(count: int) -> Samples:
    return np.zeros(count, np.float32)


def from_pcm(pcm: bytes, channels: int = 1) -> Samples:
    """The mean of the channels. A last sample that is incomplete is left out."""
    whole = np.frombuffer(pcm, "<i2", len(pcm) // (2 * channels) * channels)
    total = whole[::channels].astype(np.float32)
    for channel in range(1, channels):
        total += whole[channel::channels]
    total *= 1 / 32768 / channels
    return total


def to_pcm(samples: Samples, channels: int = 1) -> bytes:
    whole = np.minimum(np.maximum(np.rint(samples * 32768), -32768), 32767).astype("<i2")
    return whole.repeat(channels).tobytes()


def to_sound(samples: Samples) -> Sound:
    return Sound(to_pcm(samples), MICROPHONE_RATE)


def power(samples: Samples) -> float:
    return float(samples @ samples) / len(samples) if len(samples) else 0.0


class Fifo:
    """Takes samples in pieces of any size, and gives them out in others."""

    def __init__(self) -> None:
        self._samples = silence(0)

    def __len__(self) -> int:
        return len(self._samples)

    def put(self, samples: Samples) -> None:
        self._samples = np.concatenate([self._samples, samples])

    def take(self, count: int) -> Samples:
        """Silence makes up for any that are lacking."""
        taken, self._samples = self._samples[:count], self._samples[count:]
        lacking = count - len(taken)
        return np.concatenate([taken, silence(lacking)]) if lacking else taken
