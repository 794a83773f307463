import asyncio
import ctypes
import functools
import struct
from collections.abc import Callable
from ctypes import c_char_p, c_int, c_uint8, c_uint16, c_uint32, c_ulong, c_void_p

from meanwhile.system.errors import MeanwhileError
from meanwhile_app.host.hotkey.keys import USE_TOGGLE, Keys

_KEY_PRESS, _KEY_RELEASE = 2, 3
_ASYNCHRONOUS = 1
_LOCKS = (0, 2, 16, 18)  # Caps Lock and Num Lock count as modifiers
_REPEAT_SECONDS = 0.03  # a held key repeats as a release with a press right behind it


class _Screens(ctypes.Structure):
    _fields_ = (("root", ctypes.POINTER(c_uint32)), ("remaining", c_int), ("index", c_int))


@functools.cache
def _xcb() -> ctypes.CDLL:
    xcb = ctypes.CDLL("libxcb.so.1")
    for name, result, *arguments in (
        ("connect", c_void_p, c_char_p, c_void_p),
        ("connection_has_error", c_int, c_void_p),
        ("disconnect", None, c_void_p),
        ("get_file_descriptor", c_int, c_void_p),
        ("get_setup", c_void_p, c_void_p),
        ("setup_roots_iterator", _Screens, c_void_p),
        ("get_keyboard_mapping", c_uint32, c_void_p, c_uint8, c_uint8),
        ("get_keyboard_mapping_reply", c_void_p, c_void_p, c_uint32, c_void_p),
        ("grab_key_checked", c_uint32, c_void_p, c_uint8, c_uint32, c_uint16, *[c_uint8] * 3),
        ("ungrab_key_checked", c_uint32, c_void_p, c_uint8, c_uint32, c_uint16),
        ("request_check", c_void_p, c_void_p, c_uint32),
        ("poll_for_event", c_void_p, c_void_p),
    ):
        function = getattr(xcb, f"xcb_{name}")
        function.restype, function.argtypes = result, arguments
    return xcb


def _keysym(name: str) -> int:
    look_up = ctypes.CDLL("libX11.so.6").XStringToKeysym
    look_up.restype = c_ulong
    return int(look_up(name.encode()))


def _taken(address: int | None, size: int = 32) -> bytes:
    """The bytes of an answer from XCB, which is freed. Empty if there is none."""
    if not address:
        return b""
    answer = ctypes.string_at(address, size)
    ctypes.CDLL(None).free(c_void_p(address))
    return answer


class Grab:
    """The hotkey on X11, over a connection of its own. XCB, unlike Xlib, never ends the process."""

    def __init__(
        self, keys: Keys, set_down: Callable[[bool], None], loop: asyncio.AbstractEventLoop
    ) -> None:
        try:
            self._xcb, keysym = _xcb(), _keysym(keys.key.x11)
        except OSError as error:
            raise MeanwhileError(f"A global hotkey needs X11 ({error}). {USE_TOGGLE}") from error
        self._set_down, self._loop = set_down, loop
        self._release: asyncio.TimerHandle | None = None
        self._link = self._xcb.xcb_connect(None, None)
        try:
            self._grab(keys, keysym)
        except MeanwhileError:
            self._xcb.xcb_disconnect(self._link)
            raise
        self._socket = self._xcb.xcb_get_file_descriptor(self._link)
        loop.add_reader(self._socket, self._read)
        loop.call_soon(self._read)  # XCB may have read some events already

    def close(self) -> None:
        if self._release:
            self._release.cancel()
        if self._link:
            self._loop.remove_reader(self._socket)
            # Hanging up frees the keys too, but maybe not before they are asked for again.
            self._fails(self._xcb.xcb_ungrab_key_checked(self._link, 0, self._root, 0x8000))
            self._xcb.xcb_disconnect(self._link)
            self._link = None

    def _grab(self, keys: Keys, keysym: int) -> None:
        if self._xcb.xcb_connection_has_error(self._link):
            raise MeanwhileError(f"There is no X11 display for a global hotkey. {USE_TOGGLE}")
        setup = self._xcb.xcb_get_setup(self._link)
        self._root = self._xcb.xcb_setup_roots_iterator(setup).root[0]
        first, last = ctypes.string_at(setup + 34, 2)
        self._code = self._code_of(keysym, first, last - first + 1)
        if self._code is None:
            raise keys.missing()
        for locks in _LOCKS:
            mask = keys.mask(shift=1, ctrl=4, alt=8, super=64) | locks
            request = self._xcb.xcb_grab_key_checked(
                self._link, False, self._root, mask, self._code, _ASYNCHRONOUS, _ASYNCHRONOUS
            )
            if self._fails(request):
                raise keys.taken()

    def _fails(self, request: int) -> bool:
        return bool(_taken(self._xcb.xcb_request_check(self._link, request)))

    def _code_of(self, keysym: int, first: int, count: int) -> int | None:
        request = self._xcb.xcb_get_keyboard_mapping(self._link, first, count)
        if not (reply := self._xcb.xcb_get_keyboard_mapping_reply(self._link, request, None)):
            return None
        per_key = c_uint8.from_address(reply + 1).value
        keysyms = struct.unpack(f"32x{count * per_key}I", _taken(reply, 32 + 4 * count * per_key))
        places = [at for at, found in enumerate(keysyms) if found == keysym]
        # Each key lists its meaning in every layout, and the first layout counts most.
        return first + min(places, key=lambda at: at % per_key) // per_key if places else None

    def _read(self) -> None:
        while self._link and (event := _taken(self._xcb.xcb_poll_for_event(self._link))):
            kind, code = event[0] & 0x7F, event[1]
            if kind not in (_KEY_PRESS, _KEY_RELEASE) or code != self._code:
                continue
            if self._release:
                self._release.cancel()
            if kind == _KEY_PRESS:
                self._set_down(True)
            else:
                self._release = self._loop.call_later(_REPEAT_SECONDS, self._set_down, False)
        if self._link and self._xcb.xcb_connection_has_error(self._link):
            self.close()
            self._set_down(False)
