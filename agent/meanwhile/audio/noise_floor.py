from collections import deque

from meanwhile.audio.samples import Samples, power

_MEMORY = 60  # frames
_LINGER = 30
_RISE = 2.5  # times the power of the stillest frame
INAUDIBLE = 1e-9


class NoiseFloor:
    """Tracks the steady noise, so that the voice detector can rest while nothing rises above it."""

    def __init__(self) -> None:
        self._recent: tuple[deque[float], ...] = (deque(maxlen=_MEMORY), deque(maxlen=_MEMORY))
        self._still_for = 0

    def is_stirred_by(self, frame: Samples) -> bool:
        """Whether this frame, or one in the last second, rose above the steady noise."""
        self._still_for += 1
        # A voice that hiss hides shows in the samples, and under a rumble in their differences.
        for recent, view in zip(self._recent, (frame, frame[1:] - frame[:-1]), strict=True):
            recent.append(power(view))
            if recent[-1] > _RISE * min(recent) + INAUDIBLE:
                self._still_for = 0
        return self._still_for < _LINGER
