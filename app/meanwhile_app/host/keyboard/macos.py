"""Typing on macOS, which takes characters whatever the layout."""

import ctypes
import functools
from contextlib import AbstractContextManager, nullcontext
from ctypes import c_bool, c_uint64, c_ulong, c_void_p

_HARDWARE_STATE, _HARDWARE_TAP = 1, 0
_MODIFIERS = 0x1E0000  # Shift, Control, Option and Command


@functools.cache
def _quartz() -> ctypes.CDLL:
    quartz = ctypes.CDLL(
        "/System/Library/Frameworks/ApplicationServices.framework/ApplicationServices"
    )
    quartz.CGRequestPostEventAccess.restype = c_bool
    quartz.CGEventSourceFlagsState.restype = c_uint64
    quartz.CGEventCreateKeyboardEvent.restype = c_void_p
    return quartz


def may_type() -> bool:
    """The first time, macOS asks the user."""
    return bool(_quartz().CGRequestPostEventAccess())


class Keyboard:
    """Posts characters as Quartz events."""

    def type(self, character: str) -> bool:
        """False, with nothing typed, while the user holds a modifier."""
        quartz, units = _quartz(), character.encode("utf-16-le")
        if quartz.CGEventSourceFlagsState(_HARDWARE_STATE) & _MODIFIERS:
            return False
        for is_down in (True, False):
            event = c_void_p(quartz.CGEventCreateKeyboardEvent(None, 0, is_down))
            quartz.CGEventSetFlags(event, c_uint64(0))
            quartz.CGEventKeyboardSetUnicodeString(event, c_ulong(len(units) // 2), units)
            quartz.CGEventPost(_HARDWARE_TAP, event)
            quartz.CFRelease(event)
        return True


def opened_keyboard() -> AbstractContextManager[Keyboard]:
    return nullcontext(Keyboard())
