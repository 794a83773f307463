"""Opens the Settings dialog, whose code the launch does not wait for."""

import asyncio
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from meanwhile_ui.settings.backend import SettingsBackend

if TYPE_CHECKING:
    from meanwhile_ui.settings.dialog import SettingsDialog


class SettingsOpener(QObject):
    """Keeps at most one dialog, and drops it on closing, with any key that was typed."""

    opened = Signal()
    guide_requested = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.dialog: SettingsDialog | None = None
        self._parent = parent
        self._attached = asyncio.Event()
        self._opening: asyncio.Task[None] | None = None

    def attach(self, backend: SettingsBackend) -> None:
        """The window is shown before there is a backend. A click in between waits for this."""
        self._backend = backend
        self._attached.set()

    def open(self, page: str | None = None, engine: str | None = None) -> None:
        if self._opening is None or self._opening.done():
            self._opening = asyncio.create_task(self._open(page, engine))
            self.opened.emit()

    async def _open(self, page: str | None, engine: str | None) -> None:
        from meanwhile_ui.settings.dialog import SettingsDialog

        await self._attached.wait()
        if self.dialog is None:
            self.dialog = SettingsDialog(self._backend, await self._backend.current(), self._parent)
            self.dialog.finished.connect(self._drop)
            self.dialog.general.guide_requested.connect(self.guide_requested)
        if page:
            self.dialog.turn_to(page)
        if engine:
            self.dialog.engine.choose(engine)
        self.dialog.show()
        self.dialog.raise_()
        self.dialog.activateWindow()

    def _drop(self) -> None:
        if self.dialog:
            self.dialog.deleteLater()
        self.dialog = None
