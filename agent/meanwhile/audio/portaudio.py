"""The microphone and speaker, through sounddevice. Every call here may block."""

import atexit
import contextlib
import re
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from meanwhile.audio.choices import AudioChoices, Devices
from meanwhile.audio.device_changes import device_state
from meanwhile.audio.native_stderr import quiet, silence_alsa
from meanwhile.audio.samples import Format
from meanwhile.system.errors import MeanwhileError

Role = Literal["microphone", "speaker"]
ROLES: tuple[Role, Role] = ("microphone", "speaker")

Capture = Callable[[bytes, Format], None]
Render = Callable[[int, Format, float], bytes]
"""Gives that many bytes, which will be audible at that time of `time.monotonic`."""

_KIND = {"microphone": "input", "speaker": "output"}
_RATES = (48_000, 44_100, 32_000, 24_000, 16_000, 96_000, 88_200, 22_050, 11_025, 8_000)
_BLOCK_SECONDS = {"microphone": 0.016, "speaker": 0.02}
# Every moment in the speaker's buffer delays both speech and silence, so it begins small, and
# grows on a computer that cannot keep it filled. The microphone's buffer delays nothing.
_SPEAKER_BUFFERS = (0.04, 0.08)
_MICROPHONE_BUFFER = 0.064
_DROPOUTS_TOLERATED = 3

# PortAudio is one per process, and not thread-safe.
_lock = threading.RLock()


@dataclass
class Stream:
    """An open microphone or speaker, and how well it is running."""

    name: str
    format: Format
    blocks: int = 0
    """Counts callbacks, since a stream can stall and still claim to be active."""
    broken: bool = False
    latency: float = 0.0
    dropouts: int = 0
    """How often the speaker ran dry while it had sound to play."""
    caveat: str = ""
    """What to tell the user if this is not the device that they chose."""
    raw: Any = None


def load_sounddevice() -> Any:
    if "sounddevice" in sys.modules:
        return sys.modules["sounddevice"]
    try:
        import sounddevice
    except OSError as error:
        advice = "Reinstall Meanwhile."
        if sys.platform == "linux":
            advice = (
                "Install it (on Debian or Ubuntu: sudo apt install libportaudio2; "
                "on Fedora or Arch the package is portaudio)."
            )
        raise MeanwhileError(f"The PortAudio sound library is missing. {advice}") from error
    # Its exit handler would wait for ever on a hung device, or free a stream that is closing.
    # The handler's name is private, and sounddevice has no public way to do without it.
    atexit.unregister(sounddevice._exit_handler)
    atexit.register(_at_exit, sounddevice)
    silence_alsa()
    return sounddevice


class SoundCard:
    """Lists, chooses and opens the sound devices."""

    def __init__(
        self,
        load: Callable[[], Any] = load_sounddevice,
        look: Callable[[], object] = device_state,
    ) -> None:
        self._load = load
        self._look = look
        self._seen: object = None
        self._chosen: dict[Role, str | None] = dict.fromkeys(ROLES)
        self._buffers = list(_SPEAKER_BUFFERS)
        self._streams: list[Stream] = []
        self._names: dict[Role, str] = {}
        self._scanned = False
        self._closed = False

    def choose(self, choices: AudioChoices) -> bool:
        """For the next `open`. True if the devices differ from those chosen before. No wait."""
        before = self._chosen
        self._chosen = {"microphone": choices.microphone, "speaker": choices.speaker}
        return self._chosen != before

    def is_out_of_date(self) -> bool:
        """Whether the system's devices have changed since `open`. No wait."""
        return self._look() != self._seen

    def needs_more_buffer(self) -> bool:
        """Whether `open` would now give the speaker a larger buffer. No wait."""
        dropouts = sum(stream.dropouts for stream in self._streams)
        return len(self._buffers) > 1 and dropouts > _DROPOUTS_TOLERATED

    def devices(self) -> Devices:
        """Empty where the sound system fails, which `open` reports."""
        with _lock, quiet():
            try:
                library = self._load()
                return Devices(*([d["name"] for d in _listed(library, role)] for role in ROLES))
            except Exception:
                return Devices([], [])

    def open(self, capture: Capture, render: Render) -> dict[Role, Stream | MeanwhileError]:
        """Close what is open, look for devices anew, and open each or say what is wrong."""
        with _lock, quiet():
            if self.needs_more_buffer():
                del self._buffers[0]
            self._close_streams()
            if self._closed:
                return {}
            self._seen = self._look()
            try:
                library = self._load()
                self._scan(library)
            except Exception as error:
                return dict.fromkeys(ROLES, _explained(error))
            opened: dict[Role, Stream | MeanwhileError] = {}
            for role in ROLES:  # the microphone first: opening it changes a headset's format
                try:
                    opened[role] = self._open(library, role, capture, render)
                except Exception as error:
                    opened[role] = _explained(error)
            return opened

    def close(self) -> None:
        self._closed = True
        with _lock, quiet():
            self._close_streams()

    def _scan(self, library: Any) -> None:
        """PortAudio lists devices only when it starts, and can restart only with none open.

        sounddevice has no public restart, so this uses its private names, and pyproject.toml
        holds it to one minor version. Reloading the module would start PortAudio a second time
        without ending the first, which keeps the old list.
        """
        if self._scanned and library._initialized:
            library._terminate()
        self._scanned = True
        if not library._initialized:
            library._initialize()

    def _default(self, library: Any, role: Role) -> Any:
        """The default device, or else the one that was last in use."""
        with contextlib.suppress(library.PortAudioError, ValueError):
            return library.query_devices(kind=_KIND[role])
        if device := _named(library, role, self._names.get(role, "")):
            return device
        raise MeanwhileError(
            f"No {role} was found. Plug one in, or choose one in the system's sound settings."
        )

    def _open(self, library: Any, role: Role, capture: Capture, render: Render) -> Stream:
        """The chosen device, with the default standing in while it is away or will not open."""
        chosen, trouble, advice = self._chosen[role], "was not found", "Plug it in"
        if chosen and (device := _named(library, role, chosen)):
            try:
                return self._open_device(library, role, device, capture, render)
            except MeanwhileError:
                trouble, advice = "could not be opened", "Check that no other program holds it"
        stream = self._open_device(library, role, self._default(library, role), capture, render)
        if chosen:
            stream.caveat = (
                f"The {role} “{chosen}” {trouble}, so “{stream.name}” is in use. "
                f"{advice}, or choose another in the settings."
            )
        return stream

    def _open_device(
        self, library: Any, role: Role, device: Any, capture: Capture, render: Render
    ) -> Stream:
        buffer = _MICROPHONE_BUFFER if role == "microphone" else self._buffers[0]
        errors = []
        for form in _formats(device, role):
            stream = Stream(device["name"], form, latency=buffer)
            try:
                _start(library, role, device["index"], stream, capture, render)
            except library.PortAudioError as error:
                errors.append(error)
                _stop(stream)
            else:
                self._streams.append(stream)
                self._names[role] = stream.name
                return stream
        raise MeanwhileError(
            f"The {role} “{device['name']}” could not be opened ({errors[0].args[0]}). Check "
            "that it is plugged in, that no other program holds it, and that Meanwhile may use it."
        )

    def _close_streams(self) -> None:
        while self._streams:
            _stop(self._streams.pop())


def _explained(error: Exception) -> MeanwhileError:
    if isinstance(error, MeanwhileError):
        return error
    return MeanwhileError(f"The sound system failed: {error}. Check the system's sound settings.")


def _listed(library: Any, role: Role) -> list[Any]:
    """Windows lists each device once for every interface to it, so only the default's count."""
    return [
        device
        for device in library.query_devices()
        if device[f"max_{_KIND[role]}_channels"] and device["hostapi"] == library.default.hostapi
    ]


def _named(library: Any, role: Role, name: str) -> Any:
    """Linux and Windows put a number in the name, which may change when it is plugged in again."""
    alike = [d for d in _listed(library, role) if _unnumbered(d["name"]) == _unnumbered(name)]
    return max(alike, key=lambda device: device["name"] == name, default=None)


def _unnumbered(name: str) -> str:
    return re.sub(r"(?<=\(hw:)\d+|(?<=\()\d+- ", "", name)


def _formats(device: Any, role: Role) -> list[Format]:
    """What the device reports comes first, but a headset's report may be out of date."""
    reported = round(device["default_samplerate"])
    # On Linux, 44.1 kHz is only the first rate that PortAudio tried. The system most likely runs
    # at 48 kHz, which also cuts into whole steps for the echo filter, so that no sound waits.
    is_a_guess = sys.platform == "linux" and reported == 44_100
    rates = dict.fromkeys(_RATES if is_a_guess else [reported, *_RATES])
    most = device[f"max_{_KIND[role]}_channels"]
    # On some systems a mono stream plays on the left side only.
    channels = dict.fromkeys([1, 2, most] if role == "microphone" else [2, 1, most])
    return [Format(rate, count) for rate in rates for count in channels if count <= most]


def _start(
    library: Any, role: Role, index: int, stream: Stream, capture: Capture, render: Render
) -> None:
    dry_at: float | None = None

    def on_input(data: Any, *_: object) -> None:
        stream.blocks += 1
        capture(bytes(data), stream.format)

    def on_output(data: Any, _frames: int, times: Any, status: Any) -> None:
        nonlocal dry_at
        stream.blocks += 1
        now = time.monotonic()
        # PortAudio flags only some.
        stream.dropouts += dry_at is not None and (status.output_underflow or now > dry_at)
        ahead = times.outputBufferDacTime - times.currentTime
        if not 0 < ahead < 1:  # some drivers give no times
            ahead = stream.latency
        data[:] = pcm = render(len(data), stream.format, now + ahead)
        dry_at = now + stream.latency + _BLOCK_SECONDS[role] if any(pcm[-8:]) else None

    def on_finished() -> None:
        stream.broken = True

    listens = role == "microphone"
    stream.raw = (library.RawInputStream if listens else library.RawOutputStream)(
        device=index,
        samplerate=stream.format.rate,
        channels=stream.format.channels,
        dtype="int16",
        blocksize=round(_BLOCK_SECONDS[role] * stream.format.rate),
        latency=stream.latency,
        callback=on_input if listens else on_output,
        finished_callback=on_finished,
    )
    stream.latency = stream.raw.latency
    stream.raw.start()


def _stop(stream: Stream) -> None:
    if stream.raw is not None:
        stream.raw.close(ignore_errors=True)  # drops what is buffered


def _at_exit(library: Any) -> None:
    if _lock.acquire(timeout=0.2):
        with quiet():
            library._exit_handler()
