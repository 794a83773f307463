"""A widget for each kind of value that a JSON Schema can ask for."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QDir, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QFileDialog, QLineEdit, QPlainTextEdit, QWidget

from meanwhile_ui.plugins.backend import Schema
from meanwhile_ui.widgets.fields import Dropdown, text_field
from meanwhile_ui.widgets.icons import Button
from meanwhile_ui.widgets.layout import column, row

_PATH_FORMATS = ("path", "file-path", "directory-path")


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _words(value: object) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return "" if value is None else value if isinstance(value, str) else as_json(value)


class Editor(QWidget):
    """The base of the widgets that edit one value."""

    submitted = Signal()

    def value(self) -> Any:
        """None if there is none. Raises ValueError, in words that follow the field's name."""
        raise NotImplementedError


class TextEditor(Editor):
    def __init__(self, title: str, schema: Schema, value: object) -> None:
        super().__init__()
        self.entry = text_field(title, _words(value), _words(schema.get("default")))
        self.entry.returnPressed.connect(self.submitted)
        self._row = row(self.entry, grow=self.entry, gap=6)
        self.setLayout(self._row)
        self.setFocusProxy(self.entry)

    def value(self) -> Any:
        return self.entry.text() or None


class NumberEditor(TextEditor):
    def __init__(self, title: str, schema: Schema, value: object) -> None:
        super().__init__(title, schema, value)
        self._is_whole = schema["type"] == "integer"

    def value(self) -> Any:
        if not (text := self.entry.text().strip()):
            return None
        if re.fullmatch(r"[-+]?\d+", text):
            return int(text)
        if self._is_whole:
            raise ValueError("must be a whole number, such as 1500.")
        if not re.fullmatch(r"[-+]?\d*\.?\d+([eE][-+]?\d+)?", text) or math.isinf(float(text)):
            raise ValueError("must be a number with a point and no comma, such as 1500.5.")
        return float(text)


class PathEditor(TextEditor):
    def __init__(self, title: str, schema: Schema, value: object) -> None:
        super().__init__(title, schema, value)
        # A plain Path may be either, and only its name gives a hint.
        names_folder = schema["format"] == "path" and re.search(r"folder|dir", title, re.IGNORECASE)
        self._is_folder = schema["format"] == "directory-path" or bool(names_folder)
        browse = Button(f"Choose {title}", "folder", icon_only=True)
        browse.setToolTip("Choose…")
        browse.clicked.connect(self._browse)
        self._row.addWidget(browse)

    def _browse(self) -> None:
        dialog = QFileDialog(self, self.entry.accessibleName(), self.entry.text())
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if self._is_folder:
            dialog.setFileMode(QFileDialog.FileMode.Directory)
        dialog.fileSelected.connect(lambda name: self.entry.setText(QDir.toNativeSeparators(name)))
        dialog.open()


class SecretEditor(TextEditor):
    """Its value is None to keep what is stored, and empty to remove that."""

    def __init__(self, title: str, *, is_stored: bool) -> None:
        super().__init__(title, {}, None)
        self.entry.setEchoMode(QLineEdit.EchoMode.Password)
        self.entry.setPlaceholderText("Stored. Type to replace it" if is_stored else "Not set")
        self.remove_button = Button("Remove", "trash", style="small")
        self.remove_button.setAccessibleDescription(title)
        self.remove_button.clicked.connect(self._remove)
        self._row.addWidget(self.remove_button)
        self.remove_button.setVisible(is_stored)
        self._is_removed = False

    def value(self) -> Any:
        return self.entry.text().strip() or ("" if self._is_removed else None)

    def _remove(self) -> None:
        self._is_removed = True
        self.entry.clear()
        self.entry.setPlaceholderText("Removed when you save")
        self.entry.setFocus()
        self.remove_button.hide()


class Switch(Editor):
    """Edits a boolean."""

    def __init__(self, title: str, value: bool) -> None:
        super().__init__()
        self.box = QCheckBox(title[:40].replace("&", "&&"))
        self.box.setAccessibleName(title)
        self.box.setChecked(value)
        self.setLayout(row(self.box))
        self.setFocusProxy(self.box)

    def value(self) -> Any:
        return self.box.isChecked()


class ChoiceEditor(Editor):
    def __init__(self, title: str, choices: list[Any], chosen: object) -> None:
        super().__init__()
        self._choices = choices if chosen in choices else [chosen, *choices]
        self.dropdown = Dropdown(title)
        self.dropdown.addItems([_words(each) or "Not set" for each in self._choices])
        self.dropdown.setCurrentIndex(self._choices.index(chosen))
        self.setLayout(row(self.dropdown))
        self.setFocusProxy(self.dropdown)

    def value(self) -> Any:
        return self._choices[self.dropdown.currentIndex()]


class _Box(Editor):
    def __init__(self, title: str, text: str, placeholder: str) -> None:
        super().__init__()
        self.entry = QPlainTextEdit(text, tabChangesFocus=True, placeholderText=placeholder)
        self.entry.setObjectName("entry")
        self.entry.setAccessibleName(title)
        self.entry.document().setDocumentMargin(2)
        self.entry.setFixedHeight(4 * self.fontMetrics().lineSpacing() + 22)
        self.setLayout(row(self.entry))
        self.setFocusProxy(self.entry)


class LinesEditor(_Box):
    def __init__(self, title: str, lines: list[str]) -> None:
        super().__init__(title, "\n".join(lines), "One on each line")

    def value(self) -> Any:
        return [line.strip() for line in self.entry.toPlainText().split("\n") if line.strip()]


class JsonEditor(_Box):
    def __init__(self, title: str, value: object) -> None:
        super().__init__(title, "" if value is None else as_json(value), "JSON")

    def value(self) -> Any:
        try:
            value = json.loads(self.entry.toPlainText().strip() or "null")
            json.dumps(value, allow_nan=False)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"is not valid JSON ({error}).") from None
        return value


class PairsEditor(Editor):
    def __init__(self, title: str, pairs: Mapping[str, str]) -> None:
        super().__init__()
        self._title = title
        self.pairs: list[tuple[QLineEdit, QLineEdit]] = []
        self._rows = column(gap=6)
        self.add_button = Button("Add", "plus", style="small")
        self.add_button.setAccessibleDescription(title)
        self.add_button.clicked.connect(lambda: self._add("", "").setFocus())
        last = row(self.add_button)
        last.addStretch()
        self.setLayout(column(self._rows, last, gap=6))
        for name, value in pairs.items():
            self._add(name, value)

    def value(self) -> Any:
        pairs: dict[str, str] = {}
        for name, value in ((name.text().strip(), value.text()) for name, value in self.pairs):
            if name in pairs:
                raise ValueError(f'has "{name}" twice.')
            if name:
                pairs[name] = value
            elif value:
                raise ValueError(f'needs a name for "{value}".')
        return pairs

    def _add(self, name: str, value: str) -> QLineEdit:
        pair = (
            text_field(f"{self._title}: name", name, "Name"),
            text_field(f"{self._title}: value", value, "Value"),
        )
        remove, line = Button("Remove", "close", icon_only=True), QWidget()
        remove.setAccessibleDescription(name)
        layout = row(*pair, remove, gap=6)
        for index, (entry, share) in enumerate(zip(pair, (2, 3), strict=True)):
            layout.setStretch(index, share)
            entry.returnPressed.connect(self.submitted)
        line.setLayout(layout)

        def drop() -> None:
            self.pairs.remove(pair)
            self.add_button.setFocus()
            line.hide()
            line.deleteLater()

        remove.clicked.connect(drop)
        self.pairs.append(pair)
        self._rows.addWidget(line)
        line.show()
        return pair[0]


def editor_for(title: str, schema: Schema, value: Any, *, is_set: bool = False) -> Editor:
    """A `value` that its editor could not show faithfully gets the JSON box.

    `is_set` tells of a secret that one is stored.
    """
    schema = without_null(schema)
    kind = schema.get("type")
    shown = schema.get("default") if value is None else value
    if schema.get("format") == "password":
        return SecretEditor(title, is_stored=is_set)
    if choices := schema.get("enum", [schema["const"]] if "const" in schema else None):
        return ChoiceEditor(title, list(choices), shown)
    if kind == "boolean":
        if isinstance(shown, bool):
            return Switch(title, shown)
        return ChoiceEditor(title, [True, False], shown)
    if kind in ("integer", "number"):
        return NumberEditor(title, schema, value)
    if kind == "string" and _is_line(value or ""):
        is_path = schema.get("format") in _PATH_FORMATS
        return (PathEditor if is_path else TextEditor)(title, schema, value)
    if kind == "array" and _is_text(schema.get("items")):
        lines = shown or []
        if isinstance(lines, list) and all(_is_line(x) and x and x == x.strip() for x in lines):
            return LinesEditor(title, lines)
    if _is_text(schema.get("additionalProperties")) and not schema.get("properties"):
        pairs = shown or {}
        if isinstance(pairs, dict) and all(map(_is_line, pairs.values())):
            return PairsEditor(title, pairs)
    return JsonEditor(title, shown)


def without_null(schema: object) -> dict[str, Any]:
    """Leaving a field empty stands for null."""
    plain = dict(schema) if isinstance(schema, Mapping) else {}
    options = [each for each in plain.get("anyOf", ()) if each != {"type": "null"}]
    if len(options) == 1:
        del plain["anyOf"]
        return without_null(options[0]) | plain
    if isinstance(kinds := plain.get("type"), list) and len(kinds) - ("null" in kinds) == 1:
        plain["type"] = next(kind for kind in kinds if kind != "null")
    return plain


def _is_text(schema: object) -> bool:
    return isinstance(schema, Mapping) and schema.get("type") == "string"


def _is_line(value: object) -> bool:
    return isinstance(value, str) and "\n" not in value
