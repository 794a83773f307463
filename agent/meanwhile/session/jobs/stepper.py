import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from datetime import date, datetime

from meanwhile.core.conductor.facts import CallProgressed, CallWaiting
from meanwhile.core.controls import JobAction
from meanwhile.scripts.journal import Began
from meanwhile.scripts.waits import deadline_of


class Stepper:
    """Whether a job may take its next step, and what its call shows while it does not."""

    def __init__(
        self, call_id: str, paused: bool, tell: Callable[[CallWaiting | CallProgressed], None]
    ) -> None:
        self._call_id, self._tell = call_id, tell
        self._paused = self._stored = paused
        self._granted = 0
        """Steps that a paused job may still take."""
        self._stepping = False
        self._running: Sequence[Began] = ()
        self._obstacle = ""
        self._shown: CallWaiting | None = None
        self._steered = asyncio.Event()
        self.changed = asyncio.Event()

    @property
    def paused(self) -> bool:
        return self._paused

    def steer(self, action: JobAction) -> None:
        self._paused = action != "resume"
        self._granted = self._granted + 1 if action == "step" else 0
        self._stepping = False
        self._steered.set()

    async def keep_stored(self, store: Callable[[bool], Awaitable[None]]) -> None:
        """A pause shows only once it would survive a crash."""
        while True:
            await self._steered.wait()
            self._steered.clear()
            if (paused := self._paused) != self._stored:
                await store(paused)
                self._stored = paused
            self.show(self._running, self._obstacle)
            self.changed.set()

    def take_step(self) -> bool:
        if self._paused:
            if not self._granted:
                return False
            self._granted -= 1
            self._stepping = True
        return True

    def say(self, progress: str) -> None:
        """Unless the card shows a wait, which progress would end."""
        if self._shown is None:
            self._tell(CallProgressed(self._call_id, progress))

    def show(self, running: Sequence[Began] = (), obstacle: str = "") -> None:
        self._running, self._obstacle = running, obstacle
        self._stepping &= bool(running)
        waiting = None
        if obstacle or (self._stored and not self._granted and not self._stepping):
            waiting = CallWaiting(self._call_id, "paused", obstacle)
        elif running and all(step.is_wait for step in running):
            with suppress(ValueError):  # that wait is about to fail
                deadline = min(map(deadline_of, running))
                if (left := deadline - time.time()) > 0:
                    waiting = CallWaiting(self._call_id, "time", _until(deadline), left)
        if waiting != self._shown:
            self._shown = waiting
            self._tell(waiting or CallProgressed(self._call_id, ""))


def _until(deadline: float) -> str:
    due = datetime.fromtimestamp(deadline)
    day = "" if due.date() == date.today() else f"{due:%Y-%m-%d} "
    return f"Waiting until {day}{due:%H:%M:%S}"
