import asyncio
import ctypes
import itertools
from collections.abc import Callable
from ctypes import byref, c_int32, c_uint32, c_ulong, c_void_p

from meanwhile.system.errors import MeanwhileError
from meanwhile_app.host.hotkey.keys import USE_TOGGLE, Keys

_KEYBOARD = int.from_bytes(b"keyb")
_PRESSED, _RELEASED = 5, 6
_EXCLUSIVE = 1
_DIRECT_OBJECT, _HOTKEY_ID = int.from_bytes(b"----"), int.from_bytes(b"hkid")
_NOT_HANDLED = -9874
_numbers = itertools.count(1)
_Handler = ctypes.CFUNCTYPE(c_int32, c_void_p, c_void_p, c_void_p)


class _HotKeyId(ctypes.Structure):
    _fields_ = (("signature", c_uint32), ("number", c_uint32))


class Grab:
    """The hotkey on macOS, through Carbon, which needs the window's loop but no permission."""

    def __init__(
        self, keys: Keys, set_down: Callable[[bool], None], loop: asyncio.AbstractEventLoop
    ) -> None:
        if keys.key.macos is None:
            raise keys.missing()
        if type(loop).__module__.startswith("asyncio."):  # unlike Qt's, it gets no system events
            raise MeanwhileError(f"On macOS the hotkey works only with the window. {USE_TOGGLE}")
        self._carbon = carbon = ctypes.CDLL("/System/Library/Frameworks/Carbon.framework/Carbon")
        carbon.GetApplicationEventTarget.restype = c_void_p
        target = c_void_p(carbon.GetApplicationEventTarget())

        name = _HotKeyId(int.from_bytes(b"Mnwh"), next(_numbers))

        def handle(_call: int, event: int, _context: int) -> int:
            """Every handler is offered every hotkey's events."""
            found, size = _HotKeyId(), c_ulong(ctypes.sizeof(_HotKeyId))
            carbon.GetEventParameter(
                c_void_p(event), _DIRECT_OBJECT, _HOTKEY_ID, None, size, None, byref(found)
            )
            if found.number != name.number:
                return _NOT_HANDLED
            loop.call_soon(set_down, carbon.GetEventKind(c_void_p(event)) == _PRESSED)
            return 0

        self._handle = _Handler(handle)  # kept alive for Carbon
        self._hotkey, self._handler = c_void_p(), c_void_p()
        mask = keys.mask(super=0x100, shift=0x200, alt=0x800, ctrl=0x1000)
        if carbon.RegisterEventHotKey(
            keys.key.macos, mask, name, target, _EXCLUSIVE, byref(self._hotkey)
        ):
            raise keys.taken()
        kinds = (c_uint32 * 4)(_KEYBOARD, _PRESSED, _KEYBOARD, _RELEASED)
        carbon.InstallEventHandler(
            target, self._handle, c_ulong(2), kinds, None, byref(self._handler)
        )

    def close(self) -> None:
        self._carbon.UnregisterEventHotKey(self._hotkey)
        self._carbon.RemoveEventHandler(self._handler)
