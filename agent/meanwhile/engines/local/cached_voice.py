import threading
from collections import OrderedDict
from collections.abc import Callable

from meanwhile.core.sound import Sound
from meanwhile.engines.local.right_of_way import right_of_way

RECENT_SENTENCES = 64
"""About 8 MB."""


class CachedVoice:
    """A thread-safe voice that keeps its sentences. One that is ready never waits for another."""

    def __init__(self, synthesise: Callable[[str], Sound]) -> None:
        self._synthesise = synthesise
        self._prepared: dict[str, Sound] = {}
        self._recent: OrderedDict[str, Sound] = OrderedDict()
        self._cache_lock = threading.Lock()
        # The thread of a cancelled sentence runs on, and Piper takes one caller at a time.
        self._synthesis_lock = threading.Lock()

    def speak(self, text: str) -> Sound:
        if sound := self._find(text):
            return sound
        with right_of_way(), self._synthesis_lock:
            sound = self._find(text) or self._synthesise(text)
            with self._cache_lock:
                self._recent[text] = sound
                if len(self._recent) > RECENT_SENTENCES:
                    self._recent.popitem(last=False)
        return sound

    def prepare(self, text: str) -> None:
        self._prepared[text] = self.speak(text)

    def _find(self, text: str) -> Sound | None:
        with self._cache_lock:
            if text in self._recent:
                self._recent.move_to_end(text)
            return self._prepared.get(text) or self._recent.get(text)
