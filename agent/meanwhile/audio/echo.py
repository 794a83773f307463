"""Taking the assistant's own voice out of what the microphone hears."""

import numpy as np
from pywebrtc_audio import EchoCanceller

from meanwhile.audio.room import BINS, LAGS, Room
from meanwhile.audio.samples import Fifo, Samples, power, silence
from meanwhile.sound import MICROPHONE_RATE

_STEP = BINS
_WINDOW = np.sqrt(np.hanning(2 * _STEP + 1)[:-1]).astype(np.float32)
_SPREAD = (0.25, 0.75, 0.25)  # over neighbouring bins
_CANCELLER_DELAY = 128  # samples
_MARGIN = 6.0  # times the expected power of the echo
_TRACE = 0.06  # of the power that was heard
_COMPARED = 2048  # samples
_SAME_SOUND = 0.38  # a correlation


class EchoFilter:
    """WebRTC's canceller, with its one weakness made up for.

    It removes echo well, but also most of a user who talks over the speaker, and all of one who
    wears headphones. So whatever is clearly louder than the echo could be is put back.
    """

    def __init__(self) -> None:
        self._canceller = EchoCanceller(MICROPHONE_RATE)
        self._room = Room()
        self._heard, self._played, self._cancelled = Fifo(), Fifo(), Fifo()
        self._heard.put(silence(_CANCELLER_DELAY))
        self._windows = np.zeros((3, 2 * _STEP), np.float32)
        self._overlap = silence(_STEP)
        self._lately_played = silence(LAGS * _STEP + _COMPARED)
        self._lately_cleaned = silence(_COMPARED)
        self._lately_heard = silence(2 * _STEP)

    def clean(self, heard: Samples, played: Samples, *, user_speaks: bool) -> Samples:
        """Takes 10 ms of each. Gives 16 ms at a time, or nothing."""
        self._heard.put(heard)
        self._played.put(played)
        self._cancelled.put(self._canceller.process(heard, played))
        if len(self._cancelled) < _STEP:
            return silence(0)
        step = np.stack([f.take(_STEP) for f in (self._heard, self._played, self._cancelled)])
        self._windows = np.hstack([self._windows[:, _STEP:], step])
        window = self._restore(learn=not user_speaks)
        cleaned, self._overlap = self._overlap + window[:_STEP], window[_STEP:]
        self._lately_played = np.concatenate([self._lately_played[_STEP:], step[1]])
        self._lately_cleaned = np.concatenate([self._lately_cleaned[_STEP:], cleaned])
        self._lately_heard = np.concatenate([self._lately_heard[_STEP:], self._windows[0, :_STEP]])
        return cleaned

    def left_only_traces(self) -> bool:
        """Whether nearly all of the last 32 ms was echo. Its traces can still pass for a voice."""
        left = power(self._lately_cleaned[-len(self._lately_heard) :])
        return left < _TRACE * power(self._lately_heard)

    def leaks(self) -> bool:
        """Whether the latest cleaned sound is a copy of something played, at any level or delay.

        That happens for a moment when the volume is turned up or a device drops samples.
        """
        if not self._lately_played.any():
            return False
        # Differences flatten the spectrum, or any two vowels of one pitch would match.
        played = np.diff(self._lately_played.astype(np.float64), prepend=0)
        cleaned = np.diff(self._lately_cleaned.astype(np.float64))
        products = np.fft.irfft(np.fft.rfft(played) * np.fft.rfft(cleaned, len(played)).conj())
        running = np.cumsum(played**2)
        energies = running[len(cleaned) :] - running[: -len(cleaned)]
        norms = np.sqrt((energies + 1e-6) * (cleaned @ cleaned)) + 1e-9
        return bool((np.abs(products[1 : len(norms) + 1]) / norms).max() > _SAME_SOUND)

    def _restore(self, *, learn: bool) -> Samples:
        if not (self._windows[1].any() or self._lately_played.any()):  # nothing to echo
            untouched: Samples = self._windows[0] * _WINDOW**2
            return untouched
        spectra = np.fft.rfft(self._windows * _WINDOW)
        heard, played = np.abs(spectra[:2, :BINS]) ** 2
        echo = self._room.expect(played)
        if learn:
            self._room.learn(heard)
        echo = np.convolve(echo, _SPREAD, "same").astype(np.float32)
        kept = _share_above(heard, _MARGIN * echo)
        # The canceller leaks when a speaker distorts, so it too must have something to show.
        allowed = _share_above(heard, _MARGIN / 3 * echo).max()
        mixed = kept * spectra[0] + (1 - kept) * allowed * spectra[2]
        return (np.fft.irfft(mixed) * _WINDOW).astype(np.float32)


def _share_above(heard: Samples, limit: Samples) -> Samples:
    """For each bin, the share of its power that is over the limit."""
    above = np.maximum(0, 1 - limit / (heard + 1e-12))
    # A few stray bins are echo that the room did not predict; a voice is much of the frame.
    overall = above @ heard / (heard.sum() + 1e-12)
    shares: Samples = np.append(above, 0) * np.clip((overall - 0.15) / 0.15, 0, 1)
    return shares
