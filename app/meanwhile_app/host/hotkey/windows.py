import asyncio
import ctypes
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from ctypes import wintypes

from meanwhile_app.host.hotkey.keys import Keys

assert sys.platform == "win32"

_ID = 1
_NO_REPEAT = 0x4000
_WM_QUIT, _WM_HOTKEY = 0x0012, 0x0312
_IS_DOWN = 0x8000
_WATCH_EVERY = 0.02


class Grab:
    """The hotkey on Windows, which reports only the press. The release is watched for."""

    def __init__(
        self, keys: Keys, set_down: Callable[[bool], None], loop: asyncio.AbstractEventLoop
    ) -> None:
        self._keys, self._set_down, self._loop = keys, set_down, loop
        self._user32 = ctypes.WinDLL("user32")
        registered: Future[bool] = Future()
        # The hotkey's messages go to the thread that asked for it.
        self._thread = threading.Thread(target=self._wait, args=[registered], daemon=True)
        self._thread.start()
        if not registered.result():
            raise keys.taken()

    def close(self) -> None:
        self._user32.PostThreadMessageW(self._thread.native_id, _WM_QUIT, None, None)
        self._thread.join(timeout=1)

    def _wait(self, registered: Future[bool]) -> None:
        mask = self._keys.mask(alt=1, ctrl=2, shift=4, super=8) | _NO_REPEAT
        done = self._user32.RegisterHotKey(None, _ID, mask, self._keys.key.windows)
        registered.set_result(bool(done))
        if not done:
            return
        message = wintypes.MSG()
        while self._user32.GetMessageW(ctypes.byref(message), None, 0, 0) > 0:
            if message.message == _WM_HOTKEY:
                self._loop.call_soon_threadsafe(self._pressed)
        self._user32.UnregisterHotKey(None, _ID)

    def _pressed(self) -> None:
        self._set_down(True)
        self._watch()

    def _watch(self) -> None:
        if self._user32.GetAsyncKeyState(self._keys.key.windows) & _IS_DOWN:
            self._loop.call_later(_WATCH_EVERY, self._watch)
        else:
            self._set_down(False)
