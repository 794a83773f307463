"""What the recogniser asks of Whisper, wherever it runs."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


class Decoded(NamedTuple):
    """What Whisper made of one window of sound."""

    tokens: list[int]
    no_speech_probability: float
    score: float
    """The mean log probability of the tokens."""


class Whisper(Protocol):
    """A loaded model."""

    mel_bands: int

    def decode(
        self, features: Floats, prompt: list[int], most_tokens: int, wanted: Callable[[], bool]
    ) -> Decoded | None:
        """Greedily. None if the words ceased to be wanted."""
