"""All of the app's hotkeys, on whichever desktop this is."""

import asyncio
from collections.abc import Callable, Mapping, Sequence

from meanwhile.system.errors import MeanwhileError
from meanwhile.system.selection import is_wayland
from meanwhile_app.host.hotkey import Hotkey
from meanwhile_app.host.hotkey.keys import Shortcut

NOT_BOUND = "The desktop has no keys for “{}”. Choose some in its keyboard settings."


class Hotkeys:
    """Holds `shortcuts` until it is closed. `on_news` is called when Wayland's desktop answers."""

    def __init__(self, shortcuts: Sequence[Shortcut], on_news: Callable[[], None]) -> None:
        self.held: dict[str, str] = {}
        """The keys of each shortcut that works, by its name."""
        self.faults: dict[str, str] = {}
        self._shortcuts, self._on_news = shortcuts, on_news
        self._grabbed: list[Hotkey] = []
        self._portal: asyncio.Task[None] | None = None
        if shortcuts and is_wayland():
            self._portal = asyncio.create_task(self._ask_portal())
        else:
            for shortcut in shortcuts:
                self._grab(shortcut)

    def close(self) -> None:
        if self._portal:
            self._portal.cancel()
        for hotkey in self._grabbed:
            hotkey.close()

    def _grab(self, shortcut: Shortcut) -> None:
        hotkey = Hotkey(shortcut.keys, shortcut.on_change)
        try:
            hotkey.start()
        except MeanwhileError as error:
            self.faults[shortcut.name] = str(error)
        else:
            self._grabbed.append(hotkey)
            self.held[shortcut.name] = shortcut.keys

    async def _ask_portal(self) -> None:
        from meanwhile_app.host.hotkey.portal import hold_shortcuts  # only Linux has its library

        try:
            await hold_shortcuts(self._shortcuts, self._take_bound)
        except MeanwhileError as error:
            self.held, self.faults = {}, {each.name: str(error) for each in self._shortcuts}
            self._on_news()

    def _take_bound(self, keys: Mapping[str, str]) -> None:
        # GNOME writes "Press <Control>h", and the window's sentences have a verb of their own.
        self.held = {name: each.removeprefix("Press ") for name, each in keys.items() if each}
        unbound = [each for each in self._shortcuts if each.name not in self.held]
        self.faults = {each.name: NOT_BOUND.format(each.purpose) for each in unbound}
        self._on_news()
