"""Running the `Ear` away from both the audio callbacks and the event loop."""

import asyncio
import atexit
import contextlib
import queue
import threading
from collections.abc import Callable

from meanwhile.audio.ear import Ear
from meanwhile.audio.portaudio import Role
from meanwhile.audio.samples import Format
from meanwhile.audio.segmenter import Heard
from meanwhile.threads import in_thread


class EarThread:
    def __init__(self, deliver: Callable[[Heard], None]) -> None:
        self._deliver = deliver
        self._blocks: queue.SimpleQueue[tuple[int, Role, bytes, Format] | None]
        self._blocks = queue.SimpleQueue()
        self._listening = False
        self._stretch = 0  # of listening: what belongs to an earlier one is dropped
        self._level = 0.0
        self._stopped = threading.Event()

    @property
    def level(self) -> float:
        return self._level if self._listening else 0.0

    def set_listening(self, listening: bool) -> None:
        self._listening = listening
        self._stretch += 1
        self._level = 0.0

    def put(self, role: Role, pcm: bytes, form: Format) -> None:
        """For the audio callbacks."""
        if self._listening:
            self._blocks.put((self._stretch, role, pcm, form))

    async def run(self) -> None:
        """Calls `deliver` on the event loop, until cancelled."""
        atexit.register(self._stop_before_exit)
        try:
            await in_thread(self._work, asyncio.get_running_loop())
        finally:
            self._stop()

    def _stop(self) -> None:
        self.set_listening(False)
        self._blocks.put(None)

    def _stop_before_exit(self) -> None:
        """A thread that is still inside a C++ library when Python ends aborts the process."""
        self._stop()
        self._stopped.wait(timeout=1)

    def _work(self, loop: asyncio.AbstractEventLoop) -> None:
        try:
            self._listen(loop)
        finally:
            self._stopped.set()
            atexit.unregister(self._stop_before_exit)

    def _listen(self, loop: asyncio.AbstractEventLoop) -> None:
        ear = Ear()
        current = 0
        while block := self._blocks.get():
            stretch, role, pcm, form = block
            if stretch != self._stretch:
                continue
            if stretch != current:
                current = stretch
                ear.reset()
            if role == "speaker":
                ear.played(pcm, form)
                continue
            if heard := ear.heard(pcm, form):
                with contextlib.suppress(RuntimeError):  # the loop has closed
                    loop.call_soon_threadsafe(self._hand_over, stretch, heard)
            self._level = ear.level

    def _hand_over(self, stretch: int, heard: list[Heard]) -> None:
        for item in heard:
            if stretch == self._stretch:
                self._deliver(item)
