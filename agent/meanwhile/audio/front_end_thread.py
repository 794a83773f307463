"""Running the `FrontEnd` away from both the audio callbacks and the event loop."""

import asyncio
import atexit
import contextlib
import queue
import threading
from collections import deque
from collections.abc import Callable, Sequence

from meanwhile.audio.base import Heard, VoiceBegan
from meanwhile.audio.front_end import FrontEnd
from meanwhile.audio.samples import Format
from meanwhile.audio.wake_word import Woke
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.threads import in_thread

Noticed = Heard | Woke | MeanwhileError
Work = Callable[[FrontEnd], Sequence[Noticed] | None]
_Block = tuple[bytes, Format]
_MOST_PLAYED = 200  # blocks, which pile up while the microphone gives none
_IDLE_SECONDS = 0.25
_WAKING_RATIO = 2  # times the last peak before it went idle


class FrontEndThread:
    """Runs the `FrontEnd` on a thread. In silence it batches blocks, as waking up costs CPU."""

    def __init__(self, deliver: Callable[[Noticed], None]) -> None:
        self._deliver = deliver
        self._orders: queue.SimpleQueue[Work | None] = queue.SimpleQueue()
        self._played: deque[_Block] = deque(maxlen=_MOST_PLAYED)
        self._listening = False
        self._stretch = 0  # counts the periods of listening; an earlier one's sound is dropped
        self._threads_stretch = 0
        self._level = 0.0
        self._suspects_voice = False
        self._untold_beginning: VoiceBegan | None = None
        self._stopped = threading.Event()
        self._alarm = threading.Event()
        self._waking_peak: float | None = None
        """While it is idle: the peak that wakes it."""
        self._last_heard = b""

    @property
    def level(self) -> float:
        return self._level if self._listening else 0.0

    @property
    def is_ahead(self) -> bool:
        """Whether it hears what may be a voice, which the event loop has not yet handled."""
        return self._listening and (self._suspects_voice or self._untold_beginning is not None)

    def set_listening(self, listening: bool) -> None:
        if listening == self._listening:
            return
        self._stretch = stretch = self._stretch + 1
        self._level = 0.0
        self._played.clear()
        self.order(lambda front_end: self._begin_stretch(front_end, stretch))
        self._listening = listening

    def order(self, order: Work) -> None:
        """Run this in its turn among the microphone's blocks, and deliver what it gives."""
        self._orders.put(order)
        self._alarm.set()

    def heard(self, pcm: bytes, form: Format) -> None:
        """For the microphone's thread."""
        if not self._listening:
            return
        # Taken now, so that the two stay in step however far this thread falls behind.
        played = []
        with contextlib.suppress(IndexError):
            while True:
                played.append(self._played.popleft())
        self._orders.put(lambda front_end: self._hear(front_end, played, (pcm, form)))
        if (waking_peak := self._waking_peak) is not None and _peak(pcm) > waking_peak:
            self._alarm.set()

    def played(self, pcm: bytes, form: Format) -> None:
        """For the speaker's thread. It wakes nobody: the microphone's next block will."""
        if self._listening:
            self._played.append((pcm, form))
            if self._waking_peak is not None and pcm != bytes(len(pcm)):
                self._waking_peak = -1

    async def run(self) -> None:
        """Calls `deliver` on the event loop, until cancelled."""
        atexit.register(self._stop_before_exit)
        try:
            await in_thread(self._work, asyncio.get_running_loop())
        finally:
            self._stop()

    def _stop(self) -> None:
        self.set_listening(False)
        self._orders.put(None)
        self._alarm.set()

    def _stop_before_exit(self) -> None:
        """A thread that is still inside a C++ library when Python ends aborts the process."""
        self._stop()
        self._stopped.wait(timeout=1)

    def _work(self, loop: asyncio.AbstractEventLoop) -> None:
        try:
            front_end = FrontEnd()
            while order := self._orders.get():
                self._carry_out(order, front_end, loop)
                if front_end.is_at_rest:
                    self._idle()
        finally:
            self._stopped.set()
            atexit.unregister(self._stop_before_exit)

    def _idle(self) -> None:
        if not self._orders.empty():
            return
        self._alarm.clear()
        self._waking_peak = _WAKING_RATIO * _peak(self._last_heard)
        if self._orders.empty():  # or one came before the alarm was set
            self._alarm.wait(_IDLE_SECONDS)
        self._waking_peak = None

    def _carry_out(self, order: Work, front_end: FrontEnd, loop: asyncio.AbstractEventLoop) -> None:
        try:
            noticed = order(front_end) or ()
        except MeanwhileError as error:
            noticed = [error]
        for item in noticed:
            if isinstance(item, VoiceBegan):
                self._untold_beginning = item
        self._level, self._suspects_voice = front_end.level, front_end.suspects_voice
        if noticed:
            with contextlib.suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(self._hand_over, self._threads_stretch, noticed)

    def _begin_stretch(self, front_end: FrontEnd, stretch: int) -> None:
        self._threads_stretch = stretch
        front_end.reset()

    def _hear(self, front_end: FrontEnd, played: list[_Block], heard: _Block) -> Sequence[Noticed]:
        if self._threads_stretch != self._stretch:
            return ()
        for block in played:
            front_end.played(*block)
        self._last_heard = heard[0]
        return front_end.heard(*heard)

    def _hand_over(self, stretch: int, noticed: Sequence[Noticed]) -> None:
        for item in noticed:
            if stretch == self._stretch or isinstance(item, MeanwhileError):
                self._deliver(item)
            if isinstance(item, VoiceBegan):  # after whatever `deliver` has scheduled
                asyncio.get_running_loop().call_soon(self._told, item)

    def _told(self, beginning: VoiceBegan) -> None:
        if beginning is self._untold_beginning:
            self._untold_beginning = None


def _peak(pcm: bytes) -> int:
    """Of every eighth sample, and with no numpy, as a device's callback asks."""
    return max(map(abs, memoryview(pcm).cast("h")[::8]), default=0)
