"""The assistant's few sounds that are not speech."""

import functools
import threading

import numpy as np
import soxr

from meanwhile.audio.base import Chime
from meanwhile.audio.samples import Format, from_pcm, silence, to_pcm
from meanwhile.core.sound import Sound

_ATTACK_SECONDS = 0.006
_BELL = [(at + 0.16 * i, pitch, 0.6) for at in (0, 1) for i, pitch in enumerate((784, 988, 1319))]
# The loudness, and for each note its start, pitch and length.
_TUNES: dict[Chime, tuple[float, list[tuple[float, int, float]]]] = {
    "turn": (0.04, [(0, 880, 0.08)]),
    "wake": (0.08, [(0, 880, 0.08), (0.06, 1319, 0.1)]),
    "alert": (0.3, _BELL),
    "test": (0.25, [(0, 523, 0.4), (0.2, 659, 0.4), (0.4, 784, 0.6)]),
}


@functools.cache
def _rendered(kind: Chime, form: Format) -> bytes:
    loudness, notes = _TUNES[kind]
    tune = silence(round(max(at + length for at, _, length in notes) * form.rate) + 1)
    for at, pitch, length in notes:
        times = np.arange(int(length * form.rate)) / form.rate
        shape = np.minimum(1, times / _ATTACK_SECONDS) * (1 - times / length) ** 3
        tune[int(at * form.rate) :][: len(times)] += shape * np.sin(2 * np.pi * pitch * times)
    return to_pcm(tune * np.float32(loudness), form.channels)


def _mixed(first: bytes, second: bytes) -> bytes:
    size = max(len(first), len(second))
    return to_pcm(from_pcm(first.ljust(size, b"\0")) + from_pcm(second.ljust(size, b"\0")))


class Chimes:
    """Mixes short signal sounds over the speech. `over` is for the speaker's thread."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._format: Format | None = None
        self._due = b""

    @property
    def busy(self) -> bool:
        return bool(self._due)

    def play(self, kind: Chime, form: Format) -> None:
        pcm = _rendered(kind, form)
        with self._lock:
            self._due = _mixed(pcm, self._due) if self._due and form == self._format else pcm
            self._format = form

    def play_alone(self, sound: Sound, form: Format) -> None:
        """In place of whatever else is sounding here."""
        pcm = to_pcm(soxr.resample(from_pcm(sound.pcm), sound.rate, form.rate), form.channels)
        with self._lock:
            self._due, self._format = pcm, form

    def over(self, speech: bytes, form: Format) -> bytes:
        """The speaker's next block, with whatever is sounding mixed in."""
        if not self._due:
            return speech
        with self._lock:
            due = self._due if form == self._format else b""
            self._due = due[len(speech) :]
        return _mixed(speech, due[: len(speech)])
