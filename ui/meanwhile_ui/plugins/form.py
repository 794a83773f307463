import re
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from meanwhile_ui.plugins.backend import PluginsError, Schema, StoredSettings
from meanwhile_ui.plugins.editors import Editor, Switch, as_json, editor_for, without_null
from meanwhile_ui.widgets.layout import column
from meanwhile_ui.widgets.text import Label, Paragraph

_NOTHING_STORED = StoredSettings({}, frozenset())


class SchemaForm(QWidget):
    """A form drawn from a JSON Schema: a tool's arguments, or a plugin's settings."""

    submitted = Signal()

    def __init__(self, schema: Schema, stored: StoredSettings = _NOTHING_STORED) -> None:
        super().__init__()
        self.editors: dict[str, Editor] = {}
        self._required = schema.get("required") or ()
        self._fields = {name: without_null(x) for name, x in schema.get("properties", {}).items()}
        self._stored = stored
        layout = column(gap=12)
        self.setLayout(layout)
        for name, field in self._fields.items():
            title = self._title(name)
            editor = self.editors[name] = editor_for(
                title, field, stored.values.get(name), is_set=name in stored.secrets
            )
            editor.submitted.connect(self.submitted)
            parts: list[QWidget] = [editor]
            if not isinstance(editor, Switch):
                parts.insert(0, Label(f"{title} (required)" if name in self._required else title))
            if about := str(field.get("description") or ""):
                parts.append(Paragraph(about, style="small", tone="quiet", limit=400))
                (editor.focusProxy() or editor).setAccessibleDescription(about)
            layout.addLayout(column(*parts, gap=4))

    def arguments(self) -> dict[str, Any]:
        """Without those that are left empty, or at their default."""
        arguments = {}
        for name, value in self._values().items():
            if name in self._required and value is None:
                raise self._fault(name, "is required.")
            if name in self._required or not self._is_default(name, value):
                arguments[name] = value
        return arguments

    def changes(self) -> dict[str, Any]:
        """What differs from the stored settings. None takes a value away."""
        changes = {}
        for name, value in self._values().items():
            stored = self._stored.values.get(name)
            if self._fields[name].get("format") == "password":
                if value is not None:
                    changes[name] = value or None
            elif not (self._is_default(name, value) if stored is None else _same(value, stored)):
                changes[name] = value
        return changes

    def _is_default(self, name: str, value: object) -> bool:
        default = self._fields[name].get("default")
        is_empty = value in ([], {}) and not default and name not in self._required
        return value is None or value == default or is_empty

    def _values(self) -> dict[str, Any]:
        values = {}
        for name, editor in self.editors.items():
            try:
                values[name] = editor.value()
            except ValueError as error:
                raise self._fault(name, str(error)) from None
        return values

    def _fault(self, name: str, words: str) -> PluginsError:
        self.editors[name].setFocus()
        return PluginsError(f"{self._title(name)} {words}")

    def _title(self, name: str) -> str:
        return str(self._fields[name].get("title") or _in_words(name))


def _same(value: object, stored: object) -> bool:
    """A date in the file comes back from its editor as text."""
    return as_json(value) == as_json(stored)


def _in_words(name: str) -> str:
    words = re.sub(r"[_-]+|(?<=[a-z])(?=[A-Z])", " ", name).strip().capitalize()
    return re.sub(r"\b(api|url|id)\b", lambda word: word[0].upper(), words, flags=re.IGNORECASE)
