"""Keeping the right devices open: noticing a loss or a change, and looking until they are back."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from meanwhile.audio.portaudio import ROLES, Capture, Render, Role, SoundCard, Stream
from meanwhile.errors import MeanwhileError
from meanwhile.threads import in_thread

LOOK_EVERY = 0.2
# Counted in looks rather than seconds, so that a frozen or sleeping process blames no device.
_STALL_LOOKS = 5
_FIRST_BLOCK_LOOKS = 15
_OPEN_LOOKS = 50
_RETRY_LOOKS = (0, 2, 5)
_STEADY_LOOKS = 25
_SETTLE_LOOKS = 2  # a device is announced a moment before it can be opened
_HASTE = 10  # so many looks in the time of one, while a stream is starting


@dataclass
class _Watch:
    stream: Stream
    blocks: int = 0
    idle_looks: float = 0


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
        self._reopen = False

    def reopen(self) -> None:
        """At the next look, even in mid-speech."""
        self._reopen = True

    async def run(self, capture: Capture, render: Render) -> None:
        retries = 0
        while True:
            await self._open(capture, render)
            good_looks = await self._watch(patience=_RETRY_LOOKS[retries])
            retries = 0 if good_looks >= _STEADY_LOOKS else min(retries + 1, len(_RETRY_LOOKS) - 1)

    async def _watch(self, patience: int) -> float:
        """Returns when the devices should be opened anew, with how long both ran."""
        good_looks = bad_looks = changed_looks = 0.0
        while not self._reopen and changed_looks <= _SETTLE_LOOKS:
            starting = any(not watch.blocks for watch in self._watches.values())
            looks = 1 / _HASTE if starting else 1
            await asyncio.sleep(looks * self._look_every)
            self._look(looks)
            if changed_looks or self._card.is_out_of_date():
                changed_looks += looks
            if len(self._watches) < len(ROLES):
                bad_looks += looks
                if bad_looks > patience and self._at_rest():
                    break
            else:
                good_looks += looks
                if self._card.needs_more_buffer() and self._at_rest():
                    break
        return good_looks

    def _at_rest(self) -> bool:
        """Looking for one device closes the other for a moment."""
        return all(w.blocks and not self._in_use(role) for role, w in self._watches.items())

    async def _open(self, capture: Capture, render: Render) -> None:
        self._watches.clear()
        self._reopen = False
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

    def _look(self, looks: float) -> None:
        for role, watch in list(self._watches.items()):
            stream, seen = watch.stream, watch.blocks
            watch.blocks = stream.blocks
            watch.idle_looks = watch.idle_looks + looks if watch.blocks == seen else 0
            if stream.broken or watch.idle_looks >= (_STALL_LOOKS if seen else _FIRST_BLOCK_LOOKS):
                del self._watches[role]
                lost = (
                    f"The {role} “{stream.name}” has stopped working. "
                    "Plug it in again, or choose another in the settings."
                )
                self._report(role, MeanwhileError(lost))
            elif watch.blocks and not seen:
                self._report(role, stream)
