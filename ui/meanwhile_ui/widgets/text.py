"""Text that is never read as markup, and never forces the window wider."""

import html
import math

import shiboken6
from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QLabel,
    QSizePolicy,
    QTextEdit,
)

from meanwhile_ui.models.formats import clipped
from meanwhile_ui.models.marks import Tone
from meanwhile_ui.widgets.layout import set_tone

_LONGEST_LINE = 300


class Label(QLabel):
    """One line, cut short with an ellipsis where it does not fit."""

    def __init__(self, text: str = "", *, style: str = "", tone: Tone = "plain") -> None:
        super().__init__()
        self.setObjectName(style)
        self.setProperty("tone", tone)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.set_text(text)

    def set_text(self, text: str) -> None:
        self.setText(" ".join(text[:_LONGEST_LINE].split()))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        text, tip = self.text(), ""
        if self.sizeHint().width() > self.width():
            tip = f"<p>{html.escape(text)}</p>"  # tooltips guess whether they hold markup
            text = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, self.width())
        if tip != self.toolTip():
            self.setToolTip(tip)
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


class Paragraph(QTextEdit):
    """Selectable text that wraps. Unlike a QLabel it can break a long path or address."""

    def __init__(
        self, text: str = "", *, style: str = "", tone: Tone = "plain", limit: int = 4000
    ) -> None:
        super().__init__()
        self._limit = limit
        self._text = ""
        self._sizes: dict[int, QSize] = {}
        self.setObjectName(style)
        self.setProperty("tone", tone)
        self.setReadOnly(True)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document().setDocumentMargin(0)
        policy = QSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.set_text(text)

    def set_text(self, text: str) -> None:
        text = clipped(text.strip(), self._limit)
        if text != self._text:
            if self.accessibleName() == self._text[:_LONGEST_LINE]:  # it has no name of its own
                self.setAccessibleName(text[:_LONGEST_LINE])
            self._text = text
            self.setPlainText(text)
            self._forget_sizes()

    def heightForWidth(self, width: int) -> int:
        return self._measure(width).height()

    def sizeHint(self) -> QSize:
        return self._measure(-1)

    def minimumSizeHint(self) -> QSize:
        return QSize(1, self.fontMetrics().height())

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._forget_sizes()

    def _forget_sizes(self) -> None:
        self._sizes.clear()
        self.updateGeometry()

    def _measure(self, width: int) -> QSize:
        if width not in self._sizes:
            document = self.document().clone()
            document.setDefaultFont(self.font())
            document.setTextWidth(width)
            size = document.size()
            shiboken6.delete(document)  # Python does not own a clone
            self._sizes[width] = QSize(math.ceil(size.width()) + 2, math.ceil(size.height()))
        return self._sizes[width]


def show_text(widget: Label | Paragraph, text: str, tone: Tone | None = None) -> None:
    """Set the text, and take up no room if there is none."""
    widget.set_text(text)
    widget.setVisible(bool(text.strip()))
    if tone:
        set_tone(widget, tone)
