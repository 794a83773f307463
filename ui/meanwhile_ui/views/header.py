"""The top of the window: what the assistant is doing, and how loud the microphone is."""

import sys

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QWidget

from meanwhile.controls import Controls
from meanwhile_ui.models.formats import counted
from meanwhile_ui.models.session import SessionModel
from meanwhile_ui.widgets.icons import Button, Icon
from meanwhile_ui.widgets.layout import column, row
from meanwhile_ui.widgets.poller import Poller
from meanwhile_ui.widgets.text import Label

OPEN_FOLDER_KEYS = "Ctrl+O"
SETTINGS_KEYS = "Ctrl+,"
HISTORY_KEYS = "Ctrl+Y" if sys.platform == "darwin" else "Ctrl+H"  # Cmd+H hides on macOS
_ICON_BUTTON = 32
_BARS = 10
_BAR_PITCH = 6
_POLL_MS = 80


class LevelMeter(QWidget):
    def __init__(self, controls: Controls) -> None:
        super().__init__()
        self._controls = controls
        self.lit_bars = 0
        self.setAccessibleName("Microphone level")
        self.setToolTip("Microphone level")
        self.setProperty("tone", "good")
        self.setFixedSize(_BARS * _BAR_PITCH, 20)
        self._poller = Poller(self, _POLL_MS, self._poll)

    def set_live(self, live: bool) -> None:
        self._poller.set_wanted(live)
        self.setVisible(live)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(self.palette().windowText())
            for bar in range(_BARS):
                is_lit = bar < self.lit_bars
                height = 8 + (self.height() - 8) * bar / (_BARS - 1) if is_lit else 4
                painter.setOpacity(1 if is_lit else 0.35)
                top = (self.height() - height) / 2
                painter.drawRoundedRect(QRectF(bar * _BAR_PITCH, top, 4, height), 2, 2)

    def _poll(self) -> None:
        lit_bars = round(self._controls.level * _BARS)
        if lit_bars != self.lit_bars:
            self.lit_bars = lit_bars
            self.update()


class Header(QFrame):
    def __init__(self, session: SessionModel, controls: Controls) -> None:
        super().__init__()
        self._session = session
        self._orb = Icon(size=20, padding=10)
        self._orb.setObjectName("orb")
        self.state_label = Label(style="title")
        self._hint = Label(style="small", tone="quiet")
        self.meter = LevelMeter(controls)
        self.problems_button = Button("Problems", "warning")
        self.problems_button.setProperty("tone", "warning")
        self.folder_button = Button("Open plugin folder", "folder", keys=OPEN_FOLDER_KEYS)
        self.settings_button = Button("Settings", "settings", keys=SETTINGS_KEYS)
        self.history_button = Button("History", "history", keys=HISTORY_KEYS)
        self.buttons = row(
            self.problems_button, self.folder_button, self.history_button, self.settings_button
        )
        """Further buttons and indicators go here."""
        words = column(self.state_label, self._hint, gap=0)
        parts = (self._orb, words, self.meter, self.buttons)
        self.setLayout(row(*parts, grow=words, gap=12, margins=(16, 10, 12, 10)))

    def set_narrow(self, narrow: bool) -> None:
        self.buttons.setSpacing(4 if narrow else 8)
        for button in self.findChildren(Button):
            button.set_icon_only(narrow)
            button.setMaximumWidth(_ICON_BUTTON if narrow else self.maximumWidth())

    def refresh(self) -> None:
        mark, hint = self._session.status
        self._orb.display(mark)
        self.state_label.set_text(mark.words)
        self._hint.set_text(hint)
        self.meter.set_live(self._session.microphone_is_open)
        problem_count = len(self._session.problems)
        self.problems_button.relabel(counted(problem_count, "problem"), "warning")
        self.problems_button.setVisible(problem_count > 0)
