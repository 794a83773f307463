"""What the plugin windows share."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, ClassVar

from PySide6.QtCore import QCoreApplication, QPoint, Qt
from PySide6.QtGui import QKeyEvent, QMoveEvent, QPaintEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QWidget
from shiboken6 import isValid

from meanwhile.core.events import PluginUpdated
from meanwhile_ui.models.formats import counted
from meanwhile_ui.models.marks import Mark
from meanwhile_ui.plugins.backend import HOSTED_PREFIXES, PluginsError
from meanwhile_ui.widgets.layout import row
from meanwhile_ui.widgets.text import Paragraph, show_text

_NEEDS = {None: "Needs consent", "input": "Needs a value", "sign_in": "Needs sign-in"}


def title_of(name: str) -> str:
    return name.partition(":")[2] if name.startswith(HOSTED_PREFIXES) else name


def mark_of(plugin: PluginUpdated) -> Mark:
    match plugin.status:
        case "failed":
            kept = plugin.tools and not plugin.plugin.startswith(HOSTED_PREFIXES)
            return Mark("Last good version" if kept else "Failed", "error", "bad")
        case "waiting":
            return Mark(_NEEDS[plugin.needs], "shield", "warning")
        case "installing" if plugin.plugin.startswith(HOSTED_PREFIXES):
            return Mark("Starting", "running", "accent")
        case "installing":
            share = "" if plugin.progress is None else f" {plugin.progress:.0%}"
            return Mark(f"Installing{share}", "download", "accent")
        case "disabled":
            return Mark("Disabled", "cancelled", "quiet")
    return Mark(counted(len(plugin.tools), "tool"), "plug", "quiet")


def at_right(*buttons: QWidget) -> QBoxLayout:
    layout = row(*buttons)
    layout.insertStretch(0, 1)
    return layout


class Sheet(QFrame):
    """A window beside the main one. Unlike a dialog, it has no button that Enter presses unseen."""

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent, Qt.WindowType.Dialog)
        self.setObjectName("side")
        self.setWindowTitle(title)
        self.setAccessibleName(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._place = QPoint()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        # Getting its frame can shift a new window with no event. A DeliberateButton must know.
        if (place := self.mapToGlobal(QPoint())) != self._place:
            QCoreApplication.postEvent(self, QMoveEvent(place, self._place))
            self._place = place

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.close()


class Note(Paragraph):
    """Says how an action ended."""

    _tasks: ClassVar[set[asyncio.Task[None]]] = set()

    def __init__(self) -> None:
        super().__init__(style="small", limit=700)
        self.hide()

    def attempt(self, action: Callable[[], object], success: str = "") -> bool:
        try:
            action()
        except PluginsError as error:
            show_text(self, str(error), "bad")
            return False
        show_text(self, success, "good")
        return True

    def follow(self, work: Coroutine[Any, Any, None], success: str = "") -> None:
        """The work goes on if its window is closed."""
        show_text(self, "")
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(lambda task: self._finish(task, success))

    def _finish(self, task: asyncio.Task[None], success: str) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and isValid(self):
            self.attempt(task.result, success)
