"""`Audio` on the default microphone and speaker."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass

from meanwhile.audio.base import AudioOutput, VoiceEnded
from meanwhile.audio.ear_thread import EarThread
from meanwhile.audio.keeper import DeviceKeeper
from meanwhile.audio.player import Player
from meanwhile.audio.portaudio import Role, SoundCard, Stream
from meanwhile.audio.samples import Format
from meanwhile.audio.segmenter import Heard
from meanwhile.conductor.facts import MicrophoneChanged
from meanwhile.errors import MeanwhileError
from meanwhile.events import Problem, ProblemSolved
from meanwhile.sound import Sound
from meanwhile.threads import in_thread

_CLOCK_TICK = 0.02
_CLOSE_SECONDS = 0.3


class LiveAudio:
    """`card` and `look_every`, the pace of the watch on the devices, are for tests."""

    def __init__(self, card: SoundCard | None = None, look_every: float = 0.05) -> None:
        self._card = card or SoundCard()
        self._keeper = DeviceKeeper(self._card, self._on_device, self._in_use, look_every)
        self._player = Player()
        self._ear = EarThread(self._on_heard)
        self._emit: Callable[[AudioOutput], None] | None = None
        self._tasks: list[asyncio.Task[None]] = []
        self._tick: asyncio.Handle | None = None
        self._problems: dict[Role, str] = {}
        self._has_microphone = False
        self._deaf = False
        self._muted = False
        self._listening: bool | None = None
        self._hearing = False

    async def start(self, emit: Callable[[AudioOutput], None]) -> None:
        """Returns at once. `MicrophoneChanged` follows when the microphone runs, or has failed."""
        self._emit = emit
        self._tasks = [
            asyncio.create_task(self._keeper.run(self._capture, self._render)),
            asyncio.create_task(self._listen()),
        ]
        self._wind_clock()

    async def close(self) -> None:
        self._emit = None
        self._player.close_gate()
        if self._tick:
            self._tick.cancel()
        for task in self._tasks:
            task.cancel()
        await asyncio.wait([in_thread(self._card.close), *self._tasks], timeout=_CLOSE_SECONDS)

    def set_muted(self, muted: bool) -> None:
        self._muted = muted
        self._update_listening(always_tell=True)

    @property
    def level(self) -> float:
        return self._ear.level

    def add(self, speech_id: str, sound: Sound) -> None:
        self._player.add(speech_id, sound)

    def finish(self, speech_id: str) -> None:
        self._player.finish(speech_id)

    def open_gate(self, speech_id: str) -> None:
        self._player.open_gate(speech_id)
        self._wind_clock()

    def close_gate(self) -> None:
        self._player.close_gate()

    def discard(self, speech_id: str) -> None:
        self._player.discard(speech_id)

    def played(self, speech_id: str) -> float:
        return self._player.played(speech_id, time.monotonic())

    # On the devices' threads

    def _capture(self, pcm: bytes, form: Format) -> None:
        self._ear.put("microphone", pcm, form)

    def _render(self, size: int, form: Format, audible_at: float) -> bytes:
        pcm = self._player.pull(size, form, audible_at)
        self._ear.put("speaker", pcm, form)
        return pcm

    # On the event loop

    async def _listen(self) -> None:
        try:
            await self._ear.run()
        except Exception as error:
            if not isinstance(error, MeanwhileError):
                error = MeanwhileError(f"Listening failed: {error!r}. Restart Meanwhile.")
            self._on_device("microphone", error)
            self._deaf = True

    def _on_heard(self, heard: Heard) -> None:
        self._hearing = not isinstance(heard, VoiceEnded)
        self._tell(heard)

    def _in_use(self, role: Role) -> bool:
        return self._hearing if role == "microphone" else self._player.busy

    def _on_device(self, role: Role, state: Stream | MeanwhileError) -> None:
        if role == "microphone" and self._deaf:
            return
        if isinstance(state, Stream):
            if self._problems.pop(role, None):
                self._tell(ProblemSolved(source=role))
        elif self._problems.get(role) != str(state):
            self._problems[role] = str(state)
            self._tell(Problem(source=role, message=str(state)))
        if role == "microphone":
            self._has_microphone = isinstance(state, Stream)
            self._update_listening()
        elif isinstance(state, Stream):
            self._player.connect(state.format)
        else:
            self._player.disconnect()

    def _update_listening(self, *, always_tell: bool = False) -> None:
        listening = self._has_microphone and not self._muted
        changed, self._listening = listening != self._listening, listening
        if changed:
            self._ear.set_listening(listening)
        if self._hearing and not listening:
            self._on_heard(VoiceEnded())
        if changed or always_tell:
            self._tell(MicrophoneChanged(listening))

    def _tell(self, output: AudioOutput) -> None:
        if self._emit:
            asyncio.get_running_loop().call_soon(self._emit_now, output)

    def _emit_now(self, output: AudioOutput) -> None:
        if self._emit:
            self._emit(output)

    def _wind_clock(self) -> None:
        if self._emit and not self._tick and self._player.busy:
            self._tick = asyncio.get_running_loop().call_later(_CLOCK_TICK, self._on_tick)

    def _on_tick(self) -> None:
        self._tick = None
        self._wind_clock()
        for fact in self._player.facts(time.monotonic()):
            self._emit_now(fact)


@dataclass(frozen=True)
class DeviceCheck:
    """`detail` is the device's name and format, or what is wrong and what to do."""

    role: Role
    ok: bool
    detail: str


def check_devices(card: SoundCard | None = None) -> list[DeviceCheck]:
    """Open the microphone and the speaker for a moment. Blocks; not for use beside a session."""
    card = card or SoundCard()
    try:
        opened = card.open(lambda *_: None, lambda size, *_: bytes(size))
    finally:
        card.close()
    return [
        DeviceCheck(role, True, f"{found.name}, {found.format.rate} Hz")
        if isinstance(found, Stream)
        else DeviceCheck(role, False, str(found))
        for role, found in opened.items()
    ]
