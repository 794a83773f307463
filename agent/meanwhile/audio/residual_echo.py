"""How much of the speaker's power reaches the microphone: how late, and at which pitch."""

from collections import deque
from typing import NamedTuple

import numpy as np

from meanwhile.audio.samples import Samples

BINS = 256
LAGS = 48  # steps of 16 ms
_BANDS = 32
_MEMORY = 160  # steps
_FIRST_WORD = 40  # steps, which is as long as a voice may go unnoticed
_NOVICE = 64  # lessons, before which the fit may be too low
_FIRST_CAUTION = 3  # times the fit, added at first
_FLOOR = 1e-6  # a bin's power at about -85 dB
_LOUDEST_SURPRISE = 3.0


def _in_bands(bins: Samples) -> Samples:
    bands: Samples = bins.reshape(_BANDS, -1).mean(axis=1)
    return bands


class _Before(NamedTuple):
    """What a lesson replaced."""

    step: int
    by_lag: Samples
    by_band: Samples
    cause: Samples
    effect: Samples


class ResidualEcho:
    """Estimates the echo that cancelling leaves, as a sum of the speaker's earlier powers.

    It ignores phase, so drifting clocks do not upset it. It begins by expecting a loud echo at
    every delay, and lowers that as the evidence comes in.
    """

    def __init__(self) -> None:
        self._played = np.zeros((LAGS, BINS), np.float32)
        self._played_bands = np.zeros((LAGS, _BANDS), np.float32)
        self._causes = np.zeros((_MEMORY, LAGS, _BANDS), np.float32)
        self._effects = np.zeros((_MEMORY, _BANDS), np.float32)
        self._steps = 0
        self.doubt()

    def doubt(self) -> None:
        """Forget what has been learnt."""
        self._by_lag = np.ones(LAGS, np.float32)
        self._by_band = np.ones(_BANDS, np.float32)
        self._lessons = 0
        self._before: deque[_Before] = deque(maxlen=_FIRST_WORD)

    def unlearn_first_word(self) -> None:
        """A voice has just been noticed. Learnt as echo, it would cost the next its first word."""
        while self._before and self._before[-1].step > self._steps - _FIRST_WORD:
            _, self._by_lag, self._by_band, cause, effect = self._before.pop()
            self._lessons -= 1
            slot = self._lessons % _MEMORY
            self._causes[slot], self._effects[slot] = cause, effect

    def rest(self) -> None:
        """A step with no sound to expect."""
        self._steps += 1

    def expect(self, played: Samples) -> Samples:
        """Take the speaker's next power spectrum, and give that of the echo which is due now."""
        self._steps += 1
        self._played = np.vstack([played, self._played[:-1]])
        self._played_bands = np.vstack([_in_bands(played), self._played_bands[:-1]])
        blurred = np.convolve(self._by_lag, np.array([0.5, 1, 0.5], np.float32), "same")
        echo: Samples = (blurred @ self._played) * np.repeat(self._by_band, BINS // _BANDS)
        return echo * np.float32(1 + _FIRST_CAUTION * max(0, 1 - self._lessons / _NOVICE))

    def learn(self, heard: Samples) -> None:
        """Take the microphone's power spectrum for the same step."""
        if self._played_bands.max() < 1000 * _FLOOR:
            return
        slot = self._lessons % _MEMORY
        replaced = (self._by_lag, self._by_band, self._causes[slot], self._effects[slot])
        self._before.append(_Before(self._steps, *(each.copy() for each in replaced)))
        self._causes[slot], self._effects[slot] = self._played_bands, _in_bands(heard) + _FLOOR
        self._lessons += 1
        causes, effects = self._causes[: self._lessons], self._effects[: self._lessons]
        noise = 2 * effects.min(axis=0)
        # One multiplicative step on the Itakura-Saito distance, which treats soft and loud alike.
        arriving = self._by_lag @ causes
        weight = 1 / (arriving * self._by_band + noise)
        # Capped, so that the user's voice is not learnt as echo.
        surprise = np.minimum(effects * weight, _LOUDEST_SURPRISE)
        if slot % 4 == 3:
            share = arriving * weight
            self._by_band *= _ratio((share * surprise).sum(axis=0), share.sum(axis=0))
            scale = np.exp(np.log(self._by_band).mean())
            self._by_band = np.clip(self._by_band / scale, 0.03, 30)
            self._by_lag *= scale
        else:
            share = weight * self._by_band
            sums = (causes @ np.stack([share * surprise, share], axis=2)).sum(axis=0)
            self._by_lag *= _ratio(sums[:, 0], sums[:, 1])
        self._by_lag = np.clip(self._by_lag, 1e-7, 100)


def _ratio(above: Samples, below: Samples) -> Samples:
    """1 where there is no evidence either way."""
    ratio: Samples = (above + np.float32(1e-3)) / (below + np.float32(1e-3))
    return ratio
