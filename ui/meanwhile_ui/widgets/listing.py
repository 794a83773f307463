import math

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent, QTextOption
from PySide6.QtWidgets import QTextEdit

_MOST_LINES = 10
_LONG = 2000
"""Qt takes minutes over one huge line, but lays out many of this length a few at a time."""


class Listing(QTextEdit):
    """Monospaced text that is never cut: past a certain height, it scrolls."""

    def __init__(self, name: str, *, wraps: bool) -> None:
        super().__init__()
        self._text = ""
        self.setObjectName("listing")
        self.setAccessibleName(name)
        self.setReadOnly(True)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumWidth(1)
        modes = QTextOption.WrapMode
        self.setWordWrapMode(modes.WrapAtWordBoundaryOrAnywhere if wraps else modes.NoWrap)
        self.document().setDocumentMargin(6)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)

    def set_text(self, text: str) -> None:
        if text != self._text:
            self._text = text
            lines = text.split("\n")
            parts = (line[i : i + _LONG] for line in lines for i in range(0, len(line) or 1, _LONG))
            self.setPlainText("\n".join(parts))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        most = (_MOST_LINES + 1) * self.fontMetrics().lineSpacing()
        # Asking for the size lays out everything at once.
        wanted = most if len(self._text) > _LONG else math.ceil(self.document().size().height())
        bar = self.horizontalScrollBar()
        around = 2 * self.frameWidth() + (bar.sizeHint().height() if bar.maximum() else 0)
        self.setFixedHeight(min(wanted, most) + around)
