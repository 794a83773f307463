"""The default microphone and speaker, through sounddevice. Every call here may block."""

import atexit
import contextlib
import ctypes
import functools
import platform
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from meanwhile.audio.samples import Format
from meanwhile.errors import MeanwhileError

Role = Literal["microphone", "speaker"]
ROLES: tuple[Role, Role] = ("microphone", "speaker")

Capture = Callable[[bytes, Format], None]
Render = Callable[[int, Format, float], bytes]
"""Gives that many bytes, which will be audible at that time of `time.monotonic`."""

_KIND = {"microphone": "input", "speaker": "output"}
_RATES = (48_000, 44_100, 32_000, 24_000, 16_000, 8_000)
_BLOCK_SECONDS = 0.02
# Enough to ride out another thread's turn with the GIL, or a model that takes every core.
_BUFFER_SECONDS = 0.08

# PortAudio is one per process, and not thread-safe.
_lock = threading.RLock()


@dataclass
class Stream:
    name: str
    format: Format
    blocks: int = 0
    """Counts callbacks, since a stream can stall and still claim to be active."""
    broken: bool = False
    latency: float = _BUFFER_SECONDS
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
    atexit.unregister(sounddevice._exit_handler)
    atexit.register(_at_exit, sounddevice)
    _silence_alsa()
    return sounddevice


class SoundCard:
    def __init__(self, load: Callable[[], Any] = load_sounddevice) -> None:
        self._load = load
        self._streams: list[Stream] = []
        self._names: dict[Role, str] = {}
        self._scanned = False
        self._closed = False

    def open(self, capture: Capture, render: Render) -> dict[Role, Stream | MeanwhileError]:
        """Close what is open, look for devices anew, and open each or say what is wrong."""
        with _lock, _quiet():
            self._close_streams()
            if self._closed:
                return {}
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
        with _lock, _quiet():
            self._close_streams()

    def _scan(self, library: Any) -> None:
        """PortAudio lists devices only when it starts, and can restart only with none open."""
        if self._scanned and library._initialized:
            library._terminate()
        self._scanned = True
        if not library._initialized:
            library._initialize()

    def _find(self, library: Any, role: Role) -> Any:
        """The default device, or else the one that was last in use."""
        with contextlib.suppress(library.PortAudioError, ValueError):
            return library.query_devices(kind=_KIND[role])
        for device in library.query_devices():
            if device["name"] == self._names.get(role) and device[f"max_{_KIND[role]}_channels"]:
                return device
        raise MeanwhileError(
            f"No {role} was found. Plug one in, or choose one in the system's sound settings."
        )

    def _open(self, library: Any, role: Role, capture: Capture, render: Render) -> Stream:
        device = self._find(library, role)
        errors = []
        for form in _formats(device, role):
            stream = Stream(device["name"], form)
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


def _formats(device: Any, role: Role) -> list[Format]:
    """What the device reports comes first, but a headset's report may be out of date."""
    rates = dict.fromkeys([round(device["default_samplerate"]), *_RATES])
    most = device[f"max_{_KIND[role]}_channels"]
    # On some systems a mono stream plays on the left side only.
    channels = dict.fromkeys([1, 2, most] if role == "microphone" else [2, 1, most])
    return [Format(rate, count) for rate in rates for count in channels if count <= most]


def _start(
    library: Any, role: Role, index: int, stream: Stream, capture: Capture, render: Render
) -> None:
    def on_input(data: Any, *_: object) -> None:
        stream.blocks += 1
        capture(bytes(data), stream.format)

    def on_output(data: Any, _frames: int, times: Any, _status: object) -> None:
        stream.blocks += 1
        ahead = times.outputBufferDacTime - times.currentTime
        if not 0 < ahead < 1:  # some drivers give no times
            ahead = stream.latency
        data[:] = render(len(data), stream.format, time.monotonic() + ahead)

    def on_finished() -> None:
        stream.broken = True

    listens = role == "microphone"
    stream.raw = (library.RawInputStream if listens else library.RawOutputStream)(
        device=index,
        samplerate=stream.format.rate,
        channels=stream.format.channels,
        dtype="int16",
        blocksize=round(_BLOCK_SECONDS * stream.format.rate),
        latency=_BUFFER_SECONDS,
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
        with _quiet():
            library._exit_handler()


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """On Linux, PortAudio prints each failure to open a device, and has no setting against it.

    Only C's stream is diverted. Python's, and those of child processes, stay as they are.
    """
    with contextlib.ExitStack() as undo:
        if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
            stream = ctypes.c_void_p.in_dll(ctypes.CDLL(None), "stderr")
            undo.callback(setattr, stream, "value", stream.value)
            stream.value = _nowhere() or stream.value
        yield


@functools.cache
def _nowhere() -> int | None:
    """Never closed, since another thread may still be writing to it."""
    fopen = ctypes.CDLL(None).fopen
    fopen.restype = ctypes.c_void_p
    stream: int | None = fopen(b"/dev/null", b"we")
    return stream


def _silence_alsa() -> None:
    """ALSA prints every underrun. Its handler becomes a harmless C function, which needs no GIL."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError, AttributeError):
            ctypes.CDLL("libasound.so.2").snd_lib_error_set_handler(ctypes.CDLL(None).getpid)
