"""A key combination that is noticed in any application, both when pressed and when released."""

import asyncio
import sys
from collections.abc import Callable

from meanwhile_app.host.hotkey.keys import parse_keys

if sys.platform == "win32":
    from meanwhile_app.host.hotkey.windows import Grab
elif sys.platform == "darwin":
    from meanwhile_app.host.hotkey.macos import Grab
else:
    from meanwhile_app.host.hotkey.x11 import Grab

__all__ = ["Hotkey"]


class Hotkey:
    """`keys` are such as "Ctrl+Alt+Space". Use it on the main thread's event loop.

    `on_change` is called there, once for each press and once for each release.
    """

    def __init__(self, keys: str, on_change: Callable[[bool], None]) -> None:
        self._keys = parse_keys(keys)
        self._on_change = on_change
        self._grab: Grab | None = None
        self._down = False

    def start(self) -> None:
        """Raises `MeanwhileError` if the keys are taken, or the desktop allows no hotkey."""
        if self._grab is None:
            self._grab = Grab(self._keys, self._set_down, asyncio.get_running_loop())

    def close(self) -> None:
        if self._grab:
            self._grab.close()
            self._set_down(False)
            self._grab = None

    def _set_down(self, down: bool) -> None:
        if self._grab and down != self._down:  # a held key repeats
            self._down = down
            self._on_change(down)
