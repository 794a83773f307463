"""Things to type into and choose from."""

from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox, QLayout, QLineEdit, QListView, QWidget

from meanwhile_ui.widgets.icons import Icon
from meanwhile_ui.widgets.layout import column, row
from meanwhile_ui.widgets.text import Label


def text_field(name: str, text: str = "", placeholder: str = "") -> QLineEdit:
    field = QLineEdit(text, placeholderText=placeholder)
    field.setObjectName("entry")
    field.setAccessibleName(name)
    field.setCursorPosition(0)
    return field


def titled(title: str, *parts: QWidget | QLayout) -> QWidget:
    group = QWidget()
    group.setLayout(column(Label(title), *parts, gap=4))
    return group


class Dropdown(QComboBox):
    """With a `placeholder` it takes any text, and its items are only suggestions."""

    def __init__(self, name: str, *, placeholder: str | None = None) -> None:
        super().__init__()
        self.setObjectName("entry")
        self.setAccessibleName(name)
        self.setView(QListView())  # the default one ignores the style sheet
        self.view().setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        if placeholder is not None:
            entry = QLineEdit(placeholderText=placeholder)
            entry.setAccessibleName(name)
            self.setLineEdit(entry)
            self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
            self.setCompleter(None)  # type: ignore[arg-type]  # it would finish a name unasked
        # A style sheet's own arrow could not take the colour of the text.
        self._arrow = Icon("unfold")
        self._arrow.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        layout = row(self._arrow, margins=(0, 0, 8, 0))
        layout.insertStretch(0, 1)
        self.setLayout(layout)

    def suggest(self, names: Sequence[str]) -> None:
        """Replace the items, and keep what is typed."""
        if list(names) != [self.itemText(index) for index in range(self.count())]:
            text = self.currentText()
            self.clear()
            self.addItems(names)
            self.setCurrentIndex(self.findText(text))
            self.setEditText(text)
        self._arrow.setVisible(bool(names))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling past a choice must not change it


class Picker(Dropdown):
    """One of several values, each shown in words."""

    def offer(self, words: Mapping[Any, str], chosen: object, otherwise: str = "{}") -> None:
        """A `chosen` value that is not among them is added, in the words of `otherwise`."""
        self.clear()
        for value, each in {**words, chosen: words.get(chosen, otherwise.format(chosen))}.items():
            self.addItem(each, value)
            if value == chosen:
                self.setCurrentIndex(self.count() - 1)
