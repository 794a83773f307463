"""Keeping the right devices open: noticing a loss or a change, and looking until they are back."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from meanwhile.audio.device_changes import ALL_ARE_ANNOUNCED
from meanwhile.audio.portaudio import ROLES, Capture, Render, Role, SoundCard, Stream
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.threads import in_thread

LOOK_EVERY = 0.2
# Counted in looks rather than seconds, so that a frozen or sleeping process blames no device.
_STALL_LOOKS = 5
_FIRST_BLOCK_LOOKS = 15
_OPEN_LOOKS = 50
_RETRY_LOOKS = (0, 2, 5)
_EAGER_RETRIES = 25
_SELDOM_LOOKS = 50
_STEADY_LOOKS = 25
_SETTLE_LOOKS = 2  # a device is announced a moment before it can be opened
_LATECOMER_LOOKS = (5, 15)  # and some take seconds
_LEISURE = 2.5  # times as long between looks, while all is quiet
_HASTE = 10  # so many looks in the time of one, while a stream is starting


@dataclass
class _Watch:
    stream: Stream
    blocks: int = 0
    idle_looks: float = 0
    lost: bool = False


class DeviceWatcher:
    """Keeps the devices open, and tells `report` of each stream and failure, on the event loop."""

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
        self._retries = 0
        self._latecomer_looks: list[int] = []
        self._reopen = False

    def reopen(self) -> None:
        """At the next look, even in mid-speech."""
        self._reopen = True

    async def run(self, capture: Capture, render: Render) -> None:
        while True:
            await self._open(capture, render)
            good_looks = await self._watch()
            self._retries = 0 if good_looks >= _STEADY_LOOKS else self._retries + 1

    async def _watch(self) -> float:
        """Returns when the devices should be opened anew, with how long both ran."""
        good_looks = bad_looks = changed_looks = 0.0
        while not self._reopen and changed_looks <= _SETTLE_LOOKS:
            starting = any(not watch.blocks for watch in self._running.values())
            looks = 1 / _HASTE if starting else 1
            leisure = _LEISURE if not changed_looks and self._is_quiet() else 1
            await asyncio.sleep(leisure * looks * self._look_every)
            if changed_looks or self._card.is_out_of_date():
                changed_looks += looks
                self._retries, self._latecomer_looks = 0, list(_LATECOMER_LOOKS)
            self._look(looks, changing=changed_looks > 0)
            if changed_looks:
                continue
            if len(self._running) < len(ROLES):
                bad_looks += looks
                if bad_looks > self._patience() and self._at_rest():
                    break
            else:
                good_looks += looks
                if self._awaits_latecomer(good_looks) and self._at_rest():
                    del self._latecomer_looks[0]
                    break
                if self._card.needs_more_buffer() and self._at_rest():
                    break
        return good_looks

    @property
    def _running(self) -> dict[Role, _Watch]:
        return {role: watch for role, watch in self._watches.items() if not watch.lost}

    def _patience(self) -> int:
        """Looks before a retry. Many computers never have both, and a retry interrupts the one."""
        if ALL_ARE_ANNOUNCED and self._running and self._retries > _EAGER_RETRIES:
            return _SELDOM_LOOKS
        return _RETRY_LOOKS[min(self._retries, len(_RETRY_LOOKS) - 1)]

    def _awaits_latecomer(self, looks: float) -> bool:
        """The default stands in for a chosen device, which the last change may have announced."""
        is_due = bool(self._latecomer_looks) and looks > self._latecomer_looks[0]
        return is_due and any(watch.stream.caveat for watch in self._watches.values())

    def _is_quiet(self) -> bool:
        """Both run and neither is in use, so a look can wait. Each costs an idle computer."""
        are_well = all(not watch.idle_looks for watch in self._running.values())
        is_standing_in = any(watch.stream.caveat for watch in self._watches.values())
        return (
            len(self._running) == len(ROLES) and are_well and self._at_rest() and not is_standing_in
        )

    def _at_rest(self) -> bool:
        """Looking for one device closes the other for a moment."""
        return all(w.blocks and not self._in_use(role) for role, w in self._running.items())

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

    def _look(self, looks: float, *, changing: bool) -> None:
        for role, watch in self._watches.items():
            stream, seen = watch.stream, watch.blocks
            watch.blocks = stream.blocks
            watch.idle_looks = watch.idle_looks + looks if watch.blocks == seen else 0
            if stream.broken or watch.idle_looks >= (_STALL_LOOKS if seen else _FIRST_BLOCK_LOOKS):
                # To report a speaker would end the speech, which the next one may carry on.
                if not watch.lost and not (changing and role == "speaker"):
                    watch.lost = True
                    lost = (
                        f"The {role} “{stream.name}” has stopped working. "
                        "Plug it in again, or choose another in the settings."
                    )
                    self._report(role, MeanwhileError(lost))
            elif watch.blocks > seen and (watch.lost or not seen):
                watch.lost = False
                self._report(role, stream)
