"""Keeping the microphone's samples in step with the speaker's."""

from collections.abc import Iterator

from meanwhile.audio.samples import Fifo, Samples
from meanwhile.sound import MICROPHONE_RATE

BLOCK = MICROPHONE_RATE // 100  # the canceller works on 10 ms
_PATIENCE = 20 * BLOCK
_SLACK = 4 * BLOCK
_REVIEW_EVERY = MICROPHONE_RATE


class Aligner:
    """Pairs each block from the microphone with the one that the speaker got at that time.

    The two devices have their own clocks, and call in bursts. The canceller has to learn again
    whenever the pairing shifts, so it shifts only when one side has run ahead for a whole second.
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
        catch_up = not self._speaker_runs
        if self._since_review >= _REVIEW_EVERY:
            if min(self._leads) > _SLACK:
                self._played.take(min(self._leads))
            catch_up |= max(self._leads) < -_SLACK
            self._leads.clear()
            self._since_review = 0
        while len(self._heard) >= BLOCK and (catch_up or len(self._played) >= BLOCK):
            yield self._heard.take(BLOCK), self._played.take(BLOCK)
