"""Taking the assistant's own voice out of what the microphone hears."""

import statistics
from collections import deque

import numpy as np

from meanwhile.audio.echo_path import STEP, EchoPath
from meanwhile.audio.residual_echo import BINS, LAGS, ResidualEcho
from meanwhile.audio.samples import Samples, power, silence

_WINDOW = np.sqrt(np.hanning(2 * STEP + 1)[:-1]).astype(np.float32)
_FADE_IN = _WINDOW[:STEP] ** 2
_UNFADE = (1 / np.maximum(1 - _FADE_IN, 0.1)).astype(np.float32)  # the very end is mostly error
_SPREAD = np.array([0.25, 0.75, 0.25], np.float32)  # over neighbouring bins
_MARGIN = 5.0  # times the expected power of what is left of the echo
_DISTRUST = 0.01  # the share of the predicted echo's power that is always expected to be left
_TRACE = 0.02  # of the power that was heard
_OVER_NOISE = 2.0  # times the power that is usually left
_DRAFT_MARGIN = 5.0  # times the power of traces
_NOISY = 3e-5  # a power that is usually left, of -45 dBFS
_COMPARED = 2048  # samples
_SAME_SOUND = 0.38  # a correlation
_MISFIT = 0.6  # a correlation
_TELLING = 0.1  # of the power of the echo's recent peaks
_FADING = 0.995  # of those peaks, in each step
_RINGING = LAGS + _COMPARED // STEP  # steps


class EchoFilter:
    """Subtracts the echo that `EchoPath` predicts, and keeps what is too loud to be its remains."""

    def __init__(self) -> None:
        self._path = EchoPath()
        self._residual = ResidualEcho()
        self._silent_steps = _RINGING
        self._overlap = silence(STEP)
        self._usual_echo = 0.0
        self._user_spoke = False
        self._left_powers = deque([0.0], maxlen=128)
        self._lately_played = silence(_RINGING * STEP)
        self._lately_heard = silence(3 * STEP)
        self._lately_predicted = silence(_COMPARED // 2)
        self._lately_left = silence(_COMPARED // 2)
        self._lately_cleaned = silence(_COMPARED)

    def clean(self, heard: Samples, played: Samples, *, user_speaks: bool) -> Samples:
        """Takes a `STEP` of each, and gives the step before."""
        self._silent_steps = 0 if played.any() else self._silent_steps + 1
        if user_speaks and not self._user_spoke:
            self._residual.unlearn_first_word()
        self._user_spoke = user_speaks
        if self.is_idle:
            self._residual.rest()
            cleaned, self._lately_left = self._lately_left[-STEP:], _then(self._lately_left, heard)
            return cleaned
        if not self._lately_played.any():
            self._overlap = self._lately_left[-STEP:] * (1 - _FADE_IN)
        self._lately_played = _then(self._lately_played, played)
        self._lately_heard = _then(self._lately_heard, heard)
        self._subtract(heard)
        window = self._suppress(learn=not user_speaks)
        cleaned, self._overlap = self._overlap + window[:STEP], window[STEP:]
        self._lately_cleaned = _then(self._lately_cleaned, cleaned)
        return cleaned

    def preview(self) -> Samples | None:
        """The cleaned sound with a draft of its next step. None unless it stands out clearly."""
        if self.is_idle or statistics.median(self._left_powers) > _NOISY:
            return None
        cleaned = _then(self._lately_cleaned, self._overlap * _UNFADE)
        floor = _DRAFT_MARGIN * self._most_traces(self._lately_heard[STEP:])
        return cleaned if power(cleaned[-2 * STEP :]) > floor else None

    def leaks_into(self, preview: Samples) -> bool:
        return self._likeness(preview) > _SAME_SOUND

    def left_only_traces(self) -> bool:
        """Whether nearly all of the last 32 ms was echo. Its traces can still pass for a voice."""
        if self.is_idle:
            return False
        traces = self._most_traces(self._lately_heard[: 2 * STEP])
        return power(self._lately_cleaned[-2 * STEP :]) < traces

    def leaks(self) -> bool:
        """Whether the latest cleaned sound is a copy of something played, at any level or delay.

        That happens for a moment when the volume is turned up or a device drops samples.
        If there is no doubt of it, the room is learnt anew.
        """
        if self.is_idle:
            return False
        likeness = self._likeness(self._lately_cleaned)
        if likeness > _MISFIT:
            self._learn_anew()
        return likeness > _SAME_SOUND

    @property
    def is_idle(self) -> bool:
        return self._silent_steps > _RINGING

    def _most_traces(self, heard: Samples) -> float:
        """The power that may be left of `heard` with no voice in it."""
        # Noise comes through in scraps, between the echo's syllables.
        return max(_OVER_NOISE * statistics.median(self._left_powers), _TRACE * power(heard))

    def _likeness(self, samples: Samples) -> float:
        """Their best correlation with anything that was played lately."""
        # Differences flatten the spectrum, or any two vowels of one pitch would match.
        played = np.diff(self._lately_played.astype(np.float64), prepend=0)
        cleaned = np.diff(samples.astype(np.float64))
        products = np.fft.irfft(np.fft.rfft(played) * np.fft.rfft(cleaned, len(played)).conj())
        running = np.cumsum(played**2)
        energies = running[len(cleaned) :] - running[: -len(cleaned)]
        norms = np.sqrt((energies + 1e-6) * (cleaned @ cleaned)) + 1e-9
        return float((np.abs(products[1 : len(norms) + 1]) / norms).max())

    def _subtract(self, heard: Samples) -> None:
        predicted = self._path.echo_in(heard, self._lately_played[-2 * STEP :])
        left = heard - predicted
        self._lately_predicted = _then(self._lately_predicted, predicted)
        self._lately_left = _then(self._lately_left, left)
        if self._path_has_changed() and self._path.is_proven:
            self._learn_anew()

    def _learn_anew(self) -> None:
        self._path.doubt()
        self._residual.doubt()

    def _path_has_changed(self) -> bool:
        """Much is left, and it resembles the prediction, as the user's voice would not."""
        predicted, left = np.diff(self._lately_predicted), np.diff(self._lately_left)
        predicted_power, left_power = power(predicted), power(left)
        # Between words the prediction is mostly its own error, and so says nothing.
        self._usual_echo = max(predicted_power, _FADING * self._usual_echo)
        if min(predicted_power, left_power) <= self._usual_echo * _TELLING:
            return False
        shared = float(predicted @ left) / len(left)
        return shared**2 > _MISFIT**2 * predicted_power * left_power

    def _suppress(self, *, learn: bool) -> Samples:
        tracks = (self._lately_left, self._lately_played, self._lately_predicted)
        spectra = np.fft.rfft(np.stack([track[-2 * STEP :] for track in tracks]) * _WINDOW)
        left, played, predicted = np.abs(spectra[:, :BINS]) ** 2
        remains = self._residual.expect(played) + _DISTRUST * predicted
        if learn:
            self._residual.learn(left)
            self._left_powers.append(power(self._lately_left[-STEP:]))
        limit = (_MARGIN * np.convolve(remains, _SPREAD, "same")).astype(np.float32)
        kept = _share_above(left, limit)
        return (np.fft.irfft(kept * spectra[0]) * _WINDOW).astype(np.float32)


def _then(earlier: Samples, latest: Samples) -> Samples:
    return np.concatenate([earlier[len(latest) :], latest])


def _share_above(heard: Samples, limit: Samples) -> Samples:
    """For each bin, the share of its power that is over the limit."""
    above = np.maximum(0, 1 - limit / (heard + 1e-12))
    # A few stray bins are echo that the room did not predict; a voice is much of the frame.
    overall = above @ heard / (heard.sum() + 1e-12)
    shares: Samples = np.append(above, 0) * np.clip((overall - 0.15) / 0.15, 0, 1)
    return shares
