from typing import Any

from PySide6.QtWidgets import QFrame, QWidget
from shiboken6 import isValid

from meanwhile_ui.plugins.backend import PluginsBackend, Schema
from meanwhile_ui.plugins.form import SchemaForm
from meanwhile_ui.plugins.parts import Note, at_right
from meanwhile_ui.widgets.icons import Button
from meanwhile_ui.widgets.layout import column
from meanwhile_ui.widgets.lists import Rows, Scroller


class SettingsPage(QWidget):
    """A plugin's settings and secrets."""

    def __init__(self, name: str, backend: PluginsBackend) -> None:
        super().__init__()
        self._name, self._backend = name, backend
        self._schema: Schema = {}
        self._forms: Rows[SchemaForm] = Rows()
        self.note = Note()
        self.save_button = Button("Save", "done", style="primary")
        body = Scroller("Settings", self._forms, margins=(15, 12, 16, 12))
        bar = QFrame()
        bar.setObjectName("bar")
        bar.setLayout(column(self.note, at_right(self.save_button), margins=(16, 10, 16, 12)))
        self.setLayout(column(body, bar, grow=body, gap=0))
        self.save_button.clicked.connect(self._submit)

    @property
    def form(self) -> SchemaForm | None:
        return next(iter(self._forms.rows()), None)

    def display(self, schema: Schema) -> None:
        if schema != self._schema:
            self._schema = schema
            self.note.follow(self._load())

    def _submit(self) -> None:
        changes: dict[str, Any] = {}
        if (form := self.form) is None:  # its file could not be read, and may be mended now
            self.note.follow(self._load())
        elif self.note.attempt(lambda: changes.update(form.changes())):
            self.save_button.setFocus()
            self.note.follow(self._save(changes), "Saved. The next call uses these.")

    async def _save(self, changes: dict[str, Any]) -> None:
        await self._backend.save_settings(self._name, changes)
        await self._load()

    async def _load(self) -> None:
        stored = await self._backend.settings(self._name)
        if isValid(self):
            form = SchemaForm(self._schema, stored)
            form.submitted.connect(self._submit)
            self._forms.match({str(id(form)): form}, lambda form: form)
