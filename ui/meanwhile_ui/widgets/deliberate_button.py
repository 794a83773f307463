"""A button for what cannot be taken back."""

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from meanwhile_ui.widgets.icons import Button
from meanwhile_ui.widgets.layout import set_tone

SETTLING_MS = 600
"""Longer than a double click, and than it takes to notice that something has moved."""
_LAYOUT_MS = 50
"""A layout that grows shifts its widgets and puts them back. That is no move."""


class DeliberateButton(Button):
    """Enter never presses it. A click or Space does, once it has stood still for a moment."""

    def __init__(self, words: str, icon: str) -> None:
        super().__init__(words, icon)
        self.setAutoDefault(False)
        self._place = QPoint()
        self._settling = QTimer(self, singleShot=True, interval=SETTLING_MS)
        self._settling.timeout.connect(self._settle)
        self._second_look = QTimer(self, singleShot=True, interval=_LAYOUT_MS)
        self._second_look.timeout.connect(self._check_place)

    @property
    def is_settled(self) -> bool:
        return self.isVisible() and not self._settling.isActive() and not self._has_moved()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        # A widget is not told when one that holds it moves or scrolls.
        holder: QWidget | None = self
        while holder:
            holder.installEventFilter(self)
            holder = holder.parentWidget()
        self._unsettle()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Move and not self._second_look.isActive():
            self._second_look.start()
        return False

    def hitButton(self, position: QPoint) -> bool:
        return self.is_settled and super().hitButton(position)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.is_settled or event.key() not in (Qt.Key.Key_Space, Qt.Key.Key_Select):
            super().keyPressEvent(event)

    def _has_moved(self) -> bool:
        return self.mapToGlobal(QPoint()) != self._place

    def _check_place(self) -> None:
        if self._has_moved():
            self._unsettle()

    def _unsettle(self) -> None:
        self._place = self.mapToGlobal(QPoint())
        self.setDown(False)
        self._settling.start()
        set_tone(self, "quiet")

    def _settle(self) -> None:
        set_tone(self, "good")
        self._check_place()  # a new window's frame shifts it, and sends no event
