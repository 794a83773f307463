"""Keeping the devices open: noticing a loss, and trying again until they are back."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from meanwhile.audio.portaudio import ROLES, Capture, Render, Role, SoundCard, Stream
from meanwhile.errors import MeanwhileError
from meanwhile.threads import in_thread

# Counted in looks rather than seconds, so that a frozen or sleeping process blames no device.
_STALL_LOOKS = 30
_FIRST_BLOCK_LOOKS = 60
_OPEN_LOOKS = 200
_RETRY_LOOKS = (0, 10, 20, 40, 60)
_STEADY_LOOKS = 100


@dataclass
class _Watch:
    stream: Stream
    blocks: int = 0
    idle_looks: int = 0


class DeviceKeeper:
    """Tells `report` of each stream once it runs, and of each failure, on the event loop."""

    def __init__(
        self,
        card: SoundCard,
        report: Callable[[Role, Stream | MeanwhileError], None],
        in_use: Callable[[Role], bool],
        look_every: float,
    ) -> None:
        self._card = card
        self._report = report
        self._in_use = in_use
        self._look_every = look_every
        self._watches: dict[Role, _Watch] = {}

    async def run(self, capture: Capture, render: Render) -> None:
        retries = 0
        while True:
            await self._open(capture, render)
            good_looks = bad_looks = 0
            while True:
                await asyncio.sleep(self._look_every)
                self._look()
                if len(self._watches) == len(ROLES):
                    good_looks += 1
                    retries = 0 if good_looks >= _STEADY_LOOKS else retries
                    continue
                bad_looks += 1
                if bad_looks > _RETRY_LOOKS[retries] and self._may_reopen():
                    break
            retries = min(retries + 1, len(_RETRY_LOOKS) - 1)

    def _may_reopen(self) -> bool:
        """Looking for one device closes the other for a moment, so that one must be at rest."""
        return all(w.blocks and not self._in_use(role) for role, w in self._watches.items())

    async def _open(self, capture: Capture, render: Render) -> None:
        self._watches.clear()
        opening = in_thread(self._card.open, capture, render)
        await asyncio.wait([opening], timeout=_OPEN_LOOKS * self._look_every)
        if not opening.done():
            hung = MeanwhileError("The sound system does not answer. Restart it, or the computer.")
            for role in ROLES:
                self._report(role, hung)
        for role, outcome in (await opening).items():
            if isinstance(outcome, Stream):
                self._watches[role] = _Watch(outcome)
            else:
                self._report(role, outcome)

    def _look(self) -> None:
        for role, watch in list(self._watches.items()):
            stream, seen = watch.stream, watch.blocks
            watch.blocks = stream.blocks
            watch.idle_looks = watch.idle_looks + 1 if watch.blocks == seen else 0
            if stream.broken or watch.idle_looks > (_STALL_LOOKS if seen else _FIRST_BLOCK_LOOKS):
                del self._watches[role]
                lost = (
                    f"The {role} “{stream.name}” has stopped working. "
                    "Plug it in again, or choose another in the system's sound settings."
                )
                self._report(role, MeanwhileError(lost))
            elif watch.blocks and not seen:
                self._report(role, stream)
