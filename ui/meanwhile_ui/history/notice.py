from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QFrame

from meanwhile_ui.models.marks import Mark
from meanwhile_ui.widgets.icons import Button, Icon
from meanwhile_ui.widgets.layout import column, row, set_tone
from meanwhile_ui.widgets.text import Paragraph


class Notice(QFrame):
    """A bar for news and questions. A dialog that waits would run a second event loop."""

    left = Signal()
    """The bar is going while it has the keyboard's focus."""

    def __init__(self) -> None:
        super().__init__()
        self._action: Callable[[], None] | None = None
        self._icon = Icon(size=18)
        self.words = Paragraph()
        self.yes_button = Button("Delete", "trash")
        self.yes_button.setProperty("tone", "bad")
        self.no_button = Button("Cancel", "close")
        self.yes_button.clicked.connect(self._agree)
        self.no_button.clicked.connect(self.dismiss)
        centred = column(self.words, gap=0)
        centred.insertStretch(0)
        centred.addStretch()
        parts = (self._icon, centred, self.yes_button, self.no_button)
        self.setLayout(row(*parts, grow=centred, margins=(16, 8, 12, 8)))
        self.hide()

    def tell(self, text: str) -> None:
        self._show(Mark(text, "done", "good"), None)

    def warn(self, text: str) -> None:
        self._show(Mark(text, "warning", "warning"), None)

    def ask(self, question: str, yes: str, icon: str, action: Callable[[], None]) -> None:
        self.yes_button.relabel(yes, icon)
        self._show(Mark(question, "warning", "warning"), action)
        self.no_button.setFocus()

    def withdraw_question(self) -> None:
        if self._action:
            self.dismiss()

    def dismiss(self) -> None:
        self._action = None
        if self.yes_button.hasFocus() or self.no_button.hasFocus():
            self.left.emit()
        self.hide()

    def _agree(self) -> None:
        action = self._action
        self.dismiss()
        if action:
            action()

    def _show(self, mark: Mark, action: Callable[[], None] | None) -> None:
        self._action = action
        self._icon.display(mark)
        set_tone(self, mark.tone)
        self.words.set_text(mark.words)
        self.yes_button.setVisible(action is not None)
        self.no_button.relabel("Cancel" if action else "Dismiss", "close")
        for button in (self.yes_button, self.no_button):
            button.setAccessibleDescription(mark.words)
        self.show()
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, mark.words))
