"""Keeping the microphone's samples in step with the speaker's."""

from collections.abc import Iterator

from meanwhile.audio.echo_path import STEP
from meanwhile.audio.samples import Fifo, Samples, silence
from meanwhile.core.sound import MICROPHONE_RATE

_PATIENCE = MICROPHONE_RATE // 5
_SLACK = MICROPHONE_RATE // 25
_REVIEW_EVERY = MICROPHONE_RATE


class Aligner:
    """Pairs each block from the microphone with the one that the speaker got at that time.

    The two devices have their own clocks, and call in bursts. The echo filter has to learn again
    whenever the pairing shifts, so it shifts only when one side keeps running ahead.
    """

    def __init__(self) -> None:
        self._heard = Fifo()
        self._played = Fifo()
        self._speaker_runs = False
        self._leads: list[int] = []
        self._since_review = 0

    def played(self, samples: Samples) -> None:
        self._speaker_runs = True
        self._played.put(samples)
        if len(self._played) > 2 * MICROPHONE_RATE:  # the microphone has stopped
            self._played.take(len(self._played))

    def heard(self, samples: Samples) -> Iterator[tuple[Samples, Samples]]:
        self._heard.put(samples)
        lead = len(self._played) - len(self._heard)
        if lead < -_PATIENCE:
            self._speaker_runs = False
        self._leads.append(lead)
        self._since_review += len(samples)
        if self._since_review >= _REVIEW_EVERY:
            if min(self._leads) > _SLACK:
                self._played.take(min(self._leads))
            elif (lag := -sorted(self._leads)[len(self._leads) // 3]) > 0 and self._speaker_runs:
                self._played.put(silence(lag + STEP))  # or every third block would have to wait
            self._leads.clear()
            self._since_review = 0
        while len(self._heard) >= STEP and (not self._speaker_runs or len(self._played) >= STEP):
            yield self._heard.take(STEP), self._played.take(STEP)
