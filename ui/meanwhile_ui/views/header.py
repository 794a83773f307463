import sys

from PySide6.QtWidgets import QFrame

from meanwhile.core.controls import Controls
from meanwhile_ui.models.formats import counted
from meanwhile_ui.models.session import SessionModel
from meanwhile_ui.widgets.icons import Button, Icon
from meanwhile_ui.widgets.layout import column, row
from meanwhile_ui.widgets.meter import LevelMeter
from meanwhile_ui.widgets.text import Label

OPEN_FOLDER_KEYS = "Ctrl+O"
SETTINGS_KEYS = "Ctrl+,"
HISTORY_KEYS = "Ctrl+Y" if sys.platform == "darwin" else "Ctrl+H"  # Cmd+H hides on macOS
_ICON_BUTTON = 32


class Header(QFrame):
    """The top of the window: what the assistant is doing, and how loud the microphone is."""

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
        self.state_label.setAccessibleName(f"Status: {mark.words}")
        self._hint.set_text(hint)
        self.meter.set_live(self._session.microphone_is_open)
        problem_count = len(self._session.problems)
        self.problems_button.relabel(counted(problem_count, "problem"), "warning")
        self.problems_button.setVisible(problem_count > 0)
