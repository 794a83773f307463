import asyncio
from collections import deque
from collections.abc import Callable

from meanwhile.audio.base import Heard, VoiceBegan, VoiceEnded
from meanwhile.core.events import Notification
from meanwhile.core.sound import Sound

KEPT_SECONDS = 30.0
"""A request that is carried out any later would come as a surprise."""
NOT_TAKEN = "I was still starting, and could not take what you said. Say it again when I listen."


class EarlySpeech:
    """Keeps what is said while the engine starts. If that takes too long, the user is told."""

    def __init__(self, tell: Callable[[Notification], object]) -> None:
        self._tell = tell
        self._utterances: deque[list[Heard]] = deque()
        self._timers: list[asyncio.TimerHandle] = []
        self._has_told = False

    def keep(self, heard: Heard) -> None:
        if isinstance(heard, VoiceBegan):
            self._utterances.append([heard])
        elif self._is_in_utterance and isinstance(heard, Sound | VoiceEnded):
            self._utterances[-1].append(heard)
            if isinstance(heard, VoiceEnded):
                loop = asyncio.get_running_loop()
                self._timers.append(loop.call_later(KEPT_SECONDS, self._expire))

    def take(self) -> list[Heard]:
        """All that is kept. The last utterance may still be under way."""
        kept = [heard for utterance in self._utterances for heard in utterance]
        for timer in self._timers:
            timer.cancel()
        self._utterances.clear()
        self._timers, self._has_told = [], False
        return kept

    def drop(self) -> None:
        if self.take():
            self._tell(Notification(text=NOT_TAKEN))

    @property
    def _is_in_utterance(self) -> bool:
        return bool(self._utterances) and not isinstance(self._utterances[-1][-1], VoiceEnded)

    def _expire(self) -> None:
        del self._utterances[0], self._timers[0]
        if not self._has_told:
            self._has_told = True
            self._tell(Notification(text=NOT_TAKEN))
