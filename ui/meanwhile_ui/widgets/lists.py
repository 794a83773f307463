"""Lists of widgets that follow a model."""

from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise
from typing import Generic, TypeVar

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLayout, QScrollArea, QSizePolicy, QWidget

from meanwhile_ui.widgets.empty_state import EmptyState
from meanwhile_ui.widgets.layout import Margins, column

Item = TypeVar("Item")
Row = TypeVar("Row", bound=QWidget)


class _Wrapping(QWidget):
    """Holds wrapping text, whose height is only worked out for the width that it really has.

    Qt would also do so for the preferred width. Its layouts remember one width, so each change
    would then measure every paragraph again.
    """

    def sizeHint(self) -> QSize:
        layout = self.layout()
        return layout.sizeHint() if layout else QSize()


class Rows(_Wrapping, Generic[Row]):
    """A widget for each key. One lives as long as its key, and so keeps focus and selection."""

    def __init__(self, gap: int = 8) -> None:
        super().__init__()
        self._rows: dict[str, Row] = {}
        self._layout = column(gap=gap)
        self.setLayout(self._layout)

    def rows(self) -> list[Row]:
        return list(self._rows.values())

    def match(
        self, items: Mapping[str, Item], make: Callable[[Item], Row]
    ) -> list[tuple[Row, Item]]:
        """Add, drop and reorder rows to match `items`, and pair each with its item."""
        for key in self._rows.keys() - items.keys():
            self._layout.removeWidget(self._rows[key])
            self._rows[key].hide()
            self._rows[key].deleteLater()
        self._rows = {key: self._rows.get(key) or make(item) for key, item in items.items()}
        for index, widget in enumerate(self._rows.values()):
            if self._layout.indexOf(widget) != index:
                self._layout.removeWidget(widget)
                self._layout.insertWidget(index, widget)
                widget.show()
        return list(zip(self._rows.values(), items.values(), strict=True))


class Scroller(QScrollArea):
    """A column that scrolls up and down only."""

    def __init__(self, name: str, *parts: QWidget | QLayout, margins: Margins) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.content = _Wrapping()
        self._column = column(*parts, margins=margins)
        self._column.addStretch(1)
        self.content.setLayout(self._column)
        self.setWidget(self.content)

    def add_empty_state(self, icon: str, title: str, advice: str) -> QWidget:
        """Add what to show in the middle while there is nothing else."""
        empty = EmptyState(icon, title, advice)
        self._column.insertWidget(0, empty, 1000)
        return empty


class FittedScroller(Scroller):
    """As tall as what it holds. Only where there is no room for that does it scroll."""

    def __init__(self, name: str, *parts: QWidget | QLayout, margins: Margins) -> None:
        super().__init__(name, *parts, margins=margins)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)

    def sizeHint(self) -> QSize:
        inner = self.contentsRect()
        border = self.height() - inner.height()
        wrapped = self.content.heightForWidth(inner.width())
        return QSize(0, (self.content.sizeHint().height() if wrapped < 0 else wrapped) + border)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, min(self.sizeHint().height(), 2 * self.fontMetrics().height()))

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self.updateGeometry()
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.updateGeometry()


def chain_focus(widgets: Iterable[QWidget]) -> None:
    """Make Tab visit these in order, which is otherwise the order in which they were made."""
    for first, second in pairwise(widgets):
        QWidget.setTabOrder(first, second)
