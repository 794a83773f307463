"""Keeps the C sound libraries from printing to the terminal."""

import contextlib
import ctypes
import functools
import platform
import sys
from collections.abc import Iterator


@contextlib.contextmanager
def quiet() -> Iterator[None]:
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


def silence_alsa() -> None:
    """ALSA prints every underrun. Its handler becomes a harmless C function, which needs no GIL."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError, AttributeError):
            ctypes.CDLL("libasound.so.2").snd_lib_error_set_handler(ctypes.CDLL(None).getpid)
