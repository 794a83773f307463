"""A call's steps, down a rail. It is one document: a widget for each part is slow to lay out."""

from collections.abc import Sequence
from itertools import pairwise

from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QPainter,
    QPaintEvent,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextLength,
    QTextTable,
    QTextTableCellFormat,
    QTextTableFormat,
    QWheelEvent,
)

from meanwhile_ui import theme
from meanwhile_ui.models.calls import Step
from meanwhile_ui.models.formats import clipped, duration
from meanwhile_ui.models.marks import Mark
from meanwhile_ui.widgets.icons import drawing
from meanwhile_ui.widgets.text import Paragraph

LONGEST_STEP = 800
_ICON, _INSET, _GUTTER, _GAP = 14, 2, 24, 8
_WORDS, _OFFSET = 0, 1


class Timeline(Paragraph):
    """A call's steps, down a rail."""

    def __init__(self) -> None:
        self._rows: list[tuple[Mark, str, str]] = []
        self._table: QTextTable | None = None
        super().__init__()
        self.setAccessibleName("Timeline")
        self.setUndoRedoEnabled(False)

    def display(self, steps: Sequence[Step]) -> None:
        rows = [
            (step.mark, clipped(step.text.strip(), LONGEST_STEP), duration(step.offset))
            for step in steps
        ]
        if rows and rows != self._rows:
            self._rows = rows
            self._rewrite()
        self.setVisible(bool(rows))

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if self._rows and event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange):
            self._rewrite()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # it is the panel's: with Ctrl, Qt would zoom this one document

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self._table is None:
            return
        colours = theme.colours()
        cells = (self._table.cellAt(number, _WORDS) for number in range(len(self._rows)))
        lines = (self.cursorRect(cell.firstCursorPosition()) for cell in cells)
        tops = [line.top() + max(0, line.height() - _ICON) // 2 for line in lines]
        with QPainter(self.viewport()) as painter:
            for top, (mark, _, _) in zip(tops, self._rows, strict=True):
                icon = drawing(mark.icon, colours[mark.tone], _ICON, self.devicePixelRatioF())
                painter.drawPixmap(_INSET, top, icon)
            for top, below in pairwise(tops):
                rail = QRectF(_INSET + _ICON / 2 - 1, top + _ICON + 2, 2, below - top - _ICON - 4)
                painter.fillRect(rail, QColor(colours["line"]))

    def _rewrite(self) -> None:
        chosen = self.textCursor()
        selection = chosen.anchor(), chosen.position(), chosen.selectedText()
        self.clear()
        cursor, colours = QTextCursor(self.document()), theme.colours()
        cursor.beginEditBlock()
        self._table = cursor.insertTable(len(self._rows), 2, self._table_format())
        for number, (mark, text, offset) in enumerate(self._rows):
            words, time = (_cursor_in(self._table, number, each) for each in (_WORDS, _OFFSET))
            words.insertText(mark.words, _small(colours[mark.tone]))
            words.insertText(f"\n{text}" if mark.words and text else text, QTextCharFormat())
            time.insertText(offset, _small(colours["quiet"]))
            right = QTextBlockFormat()
            right.setAlignment(Qt.AlignmentFlag.AlignRight)
            time.setBlockFormat(right)
        cursor.endEditBlock()
        self._forget_sizes()
        self._select_again(*selection)

    def _select_again(self, anchor: int, position: int, text: str) -> None:
        """Or nothing could be copied from a call that keeps reporting."""
        if text and max(anchor, position) < self.document().characterCount():
            cursor = QTextCursor(self.document())
            cursor.setPosition(anchor)
            cursor.setPosition(position, QTextCursor.MoveMode.KeepAnchor)
            if cursor.selectedText() == text:
                self.setTextCursor(cursor)

    def _table_format(self) -> QTextTableFormat:
        widest = max(self.fontMetrics().horizontalAdvance(offset) for _, _, offset in self._rows)
        table = QTextTableFormat()
        table.setBorder(0)
        table.setCellSpacing(0)
        table.setCellPadding(0)
        table.setWidth(QTextLength(QTextLength.Type.PercentageLength, 100))
        table.setColumnWidthConstraints(
            [
                QTextLength(),
                QTextLength(QTextLength.Type.FixedLength, widest + 6),
            ]
        )
        return table


def _cursor_in(table: QTextTable, row: int, column: int) -> QTextCursor:
    cell, spacing = table.cellAt(row, column), QTextTableCellFormat()
    spacing.setTopPadding(_GAP if row else 0)
    spacing.setLeftPadding(_GUTTER if column == _WORDS else 0)
    cell.setFormat(spacing)
    return cell.firstCursorPosition()


def _small(colour: str) -> QTextCharFormat:
    style = QTextCharFormat()
    style.setFontPointSize(theme.small_points())
    style.setForeground(QColor(colour))
    return style
