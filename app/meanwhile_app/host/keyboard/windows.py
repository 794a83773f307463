"""Typing on Windows, which takes characters whatever the layout."""

import ctypes
import struct
import sys
from contextlib import AbstractContextManager, nullcontext
from ctypes import wintypes

from meanwhile.system.errors import MeanwhileError

assert sys.platform == "win32"

_KEYBOARD = 1
_UP, _UNICODE = 2, 4
_MODIFIERS = (0x10, 0x11, 0x12, 0x5B, 0x5C)  # Shift, Ctrl, Alt, and both Windows keys
_IS_DOWN = 0x8000


class _Key(ctypes.Structure):
    _fields_ = (
        ("key", wintypes.WORD),
        ("unit", wintypes.WORD),
        ("flags", wintypes.DWORD),
        ("time", wintypes.DWORD),
        ("extra", wintypes.WPARAM),
    )


class _Input(ctypes.Structure):
    # In C the key shares a union with a mouse event, which is 8 bytes longer.
    _fields_ = (("kind", wintypes.DWORD), ("key", _Key), ("unused", wintypes.BYTE * 8))


class Keyboard:
    """Sends characters with `SendInput`."""

    def __init__(self) -> None:
        self._user32 = ctypes.WinDLL("user32")

    def type(self, character: str) -> bool:
        """False, with nothing typed, while the user holds a modifier."""
        if any(self._user32.GetAsyncKeyState(key) & _IS_DOWN for key in _MODIFIERS):
            return False
        units = [unit for (unit,) in struct.iter_unpack("<H", character.encode("utf-16-le"))]
        keys = [_Key(0, unit, _UNICODE | up) for up in (0, _UP) for unit in units]
        inputs = (_Input * len(keys))(*(_Input(_KEYBOARD, key) for key in keys))
        if not self._user32.SendInput(len(keys), inputs, ctypes.sizeof(_Input)):
            raise MeanwhileError("Windows does not let Meanwhile type into that app.")
        return True


def opened_keyboard() -> AbstractContextManager[Keyboard]:
    return nullcontext(Keyboard())
