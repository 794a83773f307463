"""`Audio` on a real microphone and speaker."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass

from meanwhile.audio.base import AudioOutput, Chime, VoicePaused
from meanwhile.audio.chimes import Chimes
from meanwhile.audio.choices import AudioChoices, Devices
from meanwhile.audio.dead_microphone import DeadMicrophone
from meanwhile.audio.device_watch import LOOK_EVERY, DeviceWatcher
from meanwhile.audio.dictated import TakeDictated
from meanwhile.audio.listener import Listener
from meanwhile.audio.player import Player
from meanwhile.audio.portaudio import Role, SoundCard, Stream
from meanwhile.audio.samples import Format
from meanwhile.core.conductor.facts import PlaybackEnded
from meanwhile.core.events import Problem, ProblemSolved
from meanwhile.core.sound import Sound
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.threads import in_thread

_CLOCK_TICK = 0.02
_CLOSE_SECONDS = 0.3


class LiveAudio:
    """Audio on the real microphone and speaker. `card` and `look_every` are for tests."""

    def __init__(self, card: SoundCard | None = None, look_every: float = LOOK_EVERY) -> None:
        self._card = card or SoundCard()
        self._watcher = DeviceWatcher(self._card, self._on_device, self._in_use, look_every)
        self._choices = AudioChoices()
        self._player = Player()
        self._chimes = Chimes()
        self._listener = Listener(self._tell, lambda: self.chime("wake"), lambda: self._player.busy)
        self._emit: Callable[[AudioOutput], None] | None = None
        self._tasks: list[asyncio.Task[None]] = []
        self._tick: asyncio.Handle | None = None
        self._states: dict[Role, Stream | MeanwhileError] = {}
        self._problems: dict[Role, str] = {}
        self._zeros: DeadMicrophone | None = None
        self._deaf = False
        self._pause: VoicePaused | None = None
        self._early_chime: Chime | None = None

    async def start(self, emit: Callable[[AudioOutput], None]) -> None:
        """Returns at once. `MicrophoneChanged` follows when the microphone runs, or has failed."""
        self._emit, self._loop = emit, asyncio.get_running_loop()
        self._tasks = [
            asyncio.create_task(self._watcher.run(self._capture, self._render)),
            asyncio.create_task(self._listen()),
        ]
        self._wind_clock()

    async def close(self) -> None:
        self._emit = None
        self._player.close_gate()
        self._listener.doze()
        if self._tick:
            self._tick.cancel()
        for task in self._tasks:
            task.cancel()
        await asyncio.wait([in_thread(self._card.close), *self._tasks], timeout=_CLOSE_SECONDS)

    def configure(self, choices: AudioChoices) -> None:
        self._choices = choices
        self._listener.configure(choices)
        if self._card.choose(choices):
            self._states.pop("speaker", None)  # a chime should sound on the new one
            self._watcher.reopen()

    async def devices(self) -> Devices:
        return await in_thread(self._card.devices)

    def set_muted(self, muted: bool) -> None:
        """Where it waits for a key or the wake word, unmuting also starts a turn."""
        self._listener.set_muted(muted)

    def set_talking(self, down: bool) -> None:
        """The hotkey. It opens a conversation; as push-to-talk, it holds back speech while down."""
        self._listener.set_talking(down)

    def begin_dictation(self, take: TakeDictated) -> None:
        """From now on speech goes to `take` and not to the session, even if muted.

        It ends by `end_dictation`, a long silence, or any other use of the microphone's controls.
        Raises `MeanwhileError` if there is no microphone.
        """
        self._listener.begin_dictation(take)

    def end_dictation(self) -> None:
        self._listener.end_dictation()

    def set_shown(self, shown: bool) -> None:
        """Opening the window opens a conversation, unless muted. Putting it away ends that."""
        self._listener.set_shown(shown)

    def set_busy(self, busy: bool) -> None:
        """A conversation does not run out while the user waits for the assistant."""
        self._listener.set_busy(busy)

    def toggle(self) -> None:
        """Mute or unmute an open microphone. Otherwise start listening, or stop."""
        self._listener.toggle()

    @property
    def level(self) -> float:
        return self._listener.front_end.level

    def end_after(self, seconds: float) -> None:
        if self._pause:
            self._listener.end_after(self._pause, seconds)

    def chime(self, kind: Chime) -> None:
        if kind == "turn" and not self._choices.turn_sound:
            return
        speaker = self._states.get("speaker")
        if isinstance(speaker, Stream):
            self._chimes.play(kind, speaker.format)
        elif speaker is None:  # it is still being opened
            self._early_chime = kind

    def play_sample(self, sound: Sound) -> None:
        """Outside the conversation, as a chime is. Raises `MeanwhileError` with no speaker."""
        speaker = self._states.get("speaker")
        if not isinstance(speaker, Stream):
            raise speaker or MeanwhileError("The speaker is not open yet. Try again.")
        self._chimes.play_alone(sound, speaker.format)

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
        self._listener.front_end.heard(pcm, form)
        if self._zeros and not self._listener.muted and self._zeros.changes_with(pcm, form):
            with contextlib.suppress(RuntimeError):  # the loop has closed
                self._loop.call_soon_threadsafe(self._update_problem, "microphone")

    def _render(self, size: int, form: Format, audible_at: float) -> bytes:
        # Speech yields at the first sign of a voice, with no wait for the event loop.
        held = self._listener.front_end.is_ahead or self._listener.key_down
        pcm = self._chimes.over(self._player.pull(size, form, audible_at, held=held), form)
        self._listener.front_end.played(pcm, form)
        return pcm

    # On the event loop

    async def _listen(self) -> None:
        try:
            await self._listener.front_end.run()
        except Exception as error:
            if not isinstance(error, MeanwhileError):
                error = MeanwhileError(f"Listening failed: {error!r}. Restart Meanwhile.")
            self._on_device("microphone", error)
            self._deaf = True

    def _in_use(self, role: Role) -> bool:
        if role == "microphone":
            return (
                self._listener.hearing
                or self._listener.key_down
                or self._listener.front_end.is_ahead
            )
        return self._player.busy or self._chimes.busy

    def _on_device(self, role: Role, state: Stream | MeanwhileError) -> None:
        if role == "microphone" and self._deaf:
            return
        self._states[role] = state
        if role == "microphone":
            self._on_microphone(state)
        else:
            self._on_speaker(state)

    def _on_microphone(self, state: Stream | MeanwhileError) -> None:
        if isinstance(state, Stream) and not (self._zeros and self._zeros.name == state.name):
            self._zeros = DeadMicrophone(state.name)
        self._update_problem("microphone")
        self._listener.set_microphone(isinstance(state, Stream))

    def _on_speaker(self, state: Stream | MeanwhileError) -> None:
        self._update_problem("speaker")
        chime, self._early_chime = self._early_chime, None
        if isinstance(state, MeanwhileError):
            self._player.disconnect()
            return
        self._player.connect(state.format)
        if chime:
            self.chime(chime)

    def _update_problem(self, role: Role) -> None:
        state = self._states[role]
        if isinstance(state, MeanwhileError):
            problem = str(state)
        elif role == "microphone" and self._zeros and self._zeros.is_dead:
            problem = self._zeros.advice
        else:
            problem = state.caveat
        if problem != self._problems.get(role, ""):
            self._problems[role] = problem
            solved = ProblemSolved(source=role)
            self._tell(Problem(source=role, message=problem) if problem else solved)

    def _tell(self, output: AudioOutput) -> None:
        if self._emit:
            self._loop.call_soon(self._emit_now, output)

    def _emit_now(self, output: AudioOutput) -> None:
        if not self._emit:
            return
        if isinstance(output, VoicePaused):
            self._pause = output
        elif isinstance(output, PlaybackEnded) and output.audible:
            self._listener.expect_reply()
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
    """A device's test result. `detail` is its name and format, or what is wrong and what to do."""

    role: Role
    ok: bool
    detail: str


def check_devices(
    card: SoundCard | None = None, choices: AudioChoices | None = None
) -> list[DeviceCheck]:
    """Open the microphone and the speaker for a moment. Blocks; not for use beside a session."""
    card = card or SoundCard()
    card.choose(choices or AudioChoices())
    try:
        opened = card.open(lambda *_: None, lambda size, *_: bytes(size))
    finally:
        card.close()
    return [
        DeviceCheck(role, not found.caveat, found.caveat or f"{found.name}, {found.format.rate} Hz")
        if isinstance(found, Stream)
        else DeviceCheck(role, False, str(found))
        for role, found in opened.items()
    ]
