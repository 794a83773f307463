from collections.abc import Sequence

from PySide6.QtCore import (
    QDate,
    QDateTime,
    QLocale,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QSize,
    Qt,
)
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyledItemDelegate
from PySide6.QtWidgets import QStyleOptionViewItem as Option

from meanwhile_ui.history.backend import Summary
from meanwhile_ui.history.style import colours

Index = QModelIndex | QPersistentModelIndex
_PADDING = 9


def title_of(summary: Summary) -> str:
    return " ".join(summary.first_words.split()) or "No words"


def date_of(summary: Summary) -> str:
    moment, locale = QDateTime.fromSecsSinceEpoch(int(summary.started_at)), QLocale()
    days_ago = moment.date().daysTo(QDate.currentDate())
    day = {0: "Today", 1: "Yesterday"}.get(days_ago) or locale.toString(moment, "d MMM yyyy")
    # Some locales' short form has seconds.
    clock = locale.timeFormat(QLocale.FormatType.ShortFormat).replace(":ss", "")
    when = f"{day}, {locale.toString(moment.time(), clock)}"
    return f"{when} · going on now" if summary.is_live else when


class ConversationList(QListWidget):
    """The list of conversations."""

    def __init__(self) -> None:
        super().__init__()
        self.summaries: list[Summary] = []
        self.setAccessibleName("Conversations")
        self.setItemDelegate(_Rows(self))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)

    @property
    def chosen(self) -> Summary | None:
        return self.summaries[self.currentRow()] if self.currentRow() >= 0 else None

    def display(self, summaries: Sequence[Summary], row: int) -> None:
        """`currentRowChanged` is not emitted."""
        self.blockSignals(True)
        self.clear()
        self.summaries = []
        self.extend(summaries)
        self.setCurrentRow(min(row, len(summaries) - 1))
        self.blockSignals(False)

    def extend(self, summaries: Sequence[Summary]) -> None:
        self.summaries += summaries
        for summary in summaries:
            title = title_of(summary)
            excerpt = "" if summary.excerpt in title else summary.excerpt
            self.addItem(
                QListWidgetItem("\n".join(filter(None, (title, excerpt, date_of(summary)))))
            )


class _Rows(QStyledItemDelegate):
    """Draws an item's first line in bold, and its other lines quietly."""

    def __init__(self, view: QListWidget) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: Option, index: Index) -> QSize:
        return QSize(0, len(_lines(index)) * self._line_height + 2 * _PADDING)

    def paint(self, painter: QPainter, option: Option, index: Index) -> None:
        shades, box = colours(), self._view.visualRect(index).adjusted(1, 1, -1, -1)
        painter.save()
        if index.row() == self._view.currentRow():
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(shades["accent" if self._view.hasFocus() else "accent_wash"]))
            painter.setBrush(QColor(shades["accent_wash"]))
            painter.drawRoundedRect(box, 8, 8)
        left, width = box.left() + _PADDING, box.width() - 2 * _PADDING
        for number, line in enumerate(_lines(index)):
            font = self._view.font()
            font.setWeight(QFont.Weight.Normal if number else QFont.Weight.DemiBold)
            painter.setFont(font)
            painter.setPen(QColor(shades["quiet" if number else "plain"]))
            top = box.top() + _PADDING + number * self._line_height
            text = QFontMetrics(font).elidedText(line, Qt.TextElideMode.ElideRight, width)
            painter.drawText(QRect(left, top, width, self._line_height), 0, text)
        painter.restore()

    @property
    def _line_height(self) -> int:
        return self._view.fontMetrics().height() + 2


def _lines(index: Index) -> list[str]:
    return str(index.data()).split("\n")
