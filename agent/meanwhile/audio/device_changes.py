"""Noticing that devices came or went, or that the default changed. PortAudio cannot."""

import contextlib
import ctypes
import functools
import sys
from pathlib import Path

ALL_ARE_ANNOUNCED = sys.platform in ("win32", "darwin")
"""On Linux, `device_state` misses Bluetooth devices and the sound server."""

if sys.platform == "win32":
    _MAPPER = ctypes.c_void_p(0xFFFFFFFF)
    _GET_PREFERRED = 0x2015

    def _look() -> object:
        system, state = _library("winmm"), []
        for side in ("waveIn", "waveOut"):
            default, flags = ctypes.c_uint32(), ctypes.c_uint32()
            ask = getattr(system, f"{side}Message")
            ask(_MAPPER, _GET_PREFERRED, ctypes.byref(default), ctypes.byref(flags))
            # The default is moved to the front of the list, so only its name tells it apart.
            details = ctypes.create_string_buffer(84)
            describe = getattr(system, f"{side}GetDevCapsW")
            describe(ctypes.c_size_t(default.value), details, len(details))
            state.append((getattr(system, f"{side}GetNumDevs")(), details.raw))
        return state

elif sys.platform == "darwin":
    _SYSTEM_OBJECT = 1

    def _look() -> object:
        system, state = _library("/System/Library/Frameworks/CoreAudio.framework/CoreAudio"), []
        for selector in (b"dev#", b"dIn ", b"dOut"):  # all devices, and the two defaults
            address = (ctypes.c_uint32 * 3)(int.from_bytes(selector), int.from_bytes(b"glob"), 0)
            ids = ctypes.create_string_buffer(1024)
            size = ctypes.c_uint32(len(ids))
            system.AudioObjectGetPropertyData(
                _SYSTEM_OBJECT, address, 0, None, ctypes.byref(size), ids
            )
            state.append(ids.raw[: size.value])
        return state

else:

    def _look() -> object:
        """The sound server moves open streams to a new default by itself."""
        return Path("/proc/asound/cards").read_bytes()


_library = functools.cache(ctypes.CDLL)


def device_state() -> object:
    """A value that changes with the system's devices. None where the system will not say."""
    with contextlib.suppress(OSError, AttributeError):
        return _look()
    return None
