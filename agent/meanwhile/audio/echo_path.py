"""Predicting the echo sample for sample, so that it can be subtracted with no harm to a voice."""

import numpy as np
from numpy.typing import NDArray

from meanwhile.audio.samples import Samples, power, silence

STEP = 256  # samples
_PARTS = 32  # of a step each, which makes half a second
_FIRST_DOUBT = 0.1
_LEAST_DOUBT = 1e-4
_DRIFT = 0.005  # the share of the path that may change in a step
_BOLDNESS = 1.8  # of a correction
_ASSURANCE = 0.35  # how much a correction lessens the doubt
_TIDIED = 4  # one part in so many, each step
_FORGETTING = 0.1  # in each step, of how well a path has done


class EchoPath:
    """Predicts the speaker's echo, with a partitioned Kalman filter in the frequency domain.

    It learns in proportion to its doubt, and little while something else is loud. A voice can
    still lead it astray, so what it learns is trusted only once it has explained the sound.
    """

    def __init__(self) -> None:
        self._played = np.zeros((_PARTS, STEP + 1), np.complex64)
        self._powers = np.zeros((_PARTS, STEP + 1), np.float32)
        self._learnt, self._trusted = np.zeros_like(self._played), np.zeros_like(self._played)
        self._unexplained = silence(STEP + 1)
        self._left_by = np.zeros(3)  # the power, with no path, the learnt and the trusted one
        self._steps = 0
        self.doubt()

    def doubt(self) -> None:
        """Learn fast again."""
        self._doubts = np.full_like(self._powers, _FIRST_DOUBT)
        self.is_proven = False

    def echo_in(self, heard: Samples, played: Samples) -> Samples:
        """Takes the microphone's latest step, and the speaker's last two."""
        spectrum = np.fft.rfft(played)
        self._played[1:], self._played[0] = self._played[:-1], spectrum
        self._powers[1:], self._powers[0] = self._powers[:-1], np.abs(spectrum) ** 2
        echo = self._through(self._trusted)
        if self._powers.max() > 1e-3:
            left = heard - self._through(self._learnt)
            self._learn(left)
            self._choose(np.array([power(heard), power(left), power(heard - echo)]))
        return echo

    def _through(self, path: NDArray[np.complex64]) -> Samples:
        return np.fft.irfft((path * self._played).sum(axis=0))[STEP:].astype(np.float32)

    def _learn(self, left: Samples) -> None:
        error = np.fft.rfft(np.concatenate([silence(STEP), left]))
        self._unexplained += (np.abs(error) ** 2 - self._unexplained) / 2
        expected = self._doubts * self._powers
        scale = 1 / (expected.sum(axis=0) + 2 * self._unexplained + 1e-7)
        self._learnt += self._doubts * self._played.conj() * (_BOLDNESS * scale * error)
        self._doubts *= 1 - _DRIFT - expected * (scale * _ASSURANCE)
        self._doubts += _DRIFT * (np.abs(self._learnt) ** 2 + _LEAST_DOUBT)
        # Each part must stay one step long, or it wraps around.
        self._steps += 1
        parts = slice(self._steps % _TIDIED, None, _TIDIED)
        self._learnt[parts] = np.fft.rfft(np.fft.irfft(self._learnt[parts])[:, :STEP], 2 * STEP)

    def _choose(self, left_by: NDArray[np.float64]) -> None:
        self._left_by += _FORGETTING * (left_by - self._left_by)
        nothing, learnt, trusted = self._left_by
        if learnt < min(trusted, nothing / 2):
            self._trusted, self._left_by[2] = self._learnt.copy(), learnt
            self.is_proven |= bool(learnt < nothing / 10)
        elif trusted > 1.5 * nothing:
            self._trusted[:], self._left_by[2] = 0, nothing
        elif learnt > 4 * trusted:
            self._learnt, self._left_by[1] = self._trusted.copy(), trusted
