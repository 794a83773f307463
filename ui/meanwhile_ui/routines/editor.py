from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QPlainTextEdit, QWidget
from shiboken6 import isValid

from meanwhile_ui.plugins.backend import PluginsError
from meanwhile_ui.plugins.form import SchemaForm
from meanwhile_ui.plugins.parts import Note, Sheet
from meanwhile_ui.routines.backend import Routine, RoutinesBackend
from meanwhile_ui.widgets.fields import Dropdown, text_field, titled
from meanwhile_ui.widgets.icons import Button
from meanwhile_ui.widgets.layout import column, row
from meanwhile_ui.widgets.lists import FittedScroller, Rows
from meanwhile_ui.widgets.text import Label, Paragraph, show_text

_EXAMPLE = """\
# Parameters go first. Then call tools, as in Python.
minutes: int = 4

await timer_start(duration=f"{minutes} minutes", name="tea")
"""
_UNSAVED = "Your changes are not saved. Close again to drop them."
_SECOND_THOUGHT_MS = 600
_SURE = "Delete for good"


class RoutineEditor(Sheet):
    """The window in which a routine is written, checked, run, scheduled and deleted."""

    ran = Signal()

    def __init__(self, parent: QWidget, backend: RoutinesBackend, routine: Routine | None) -> None:
        super().__init__(parent, "Routine" if routine else "New routine")
        self.saved_name = routine.name if routine else None
        self._backend = backend
        self.name = text_field("Name", self.saved_name or "", "Tea time")
        self.code = QPlainTextEdit(routine.code if routine else _EXAMPLE, tabChangesFocus=True)
        self.code.setObjectName("editor")
        self.code.setAccessibleName("Script")
        self.tools = Dropdown("Insert a tool")
        self.tools.setPlaceholderText("Insert a tool")
        self.tools.addItems(list(backend.functions()))
        self._signature = Paragraph(style="small", tone="quiet", limit=400)
        self._forms: Rows[SchemaForm] = Rows()
        self._values = FittedScroller("Parameters", self._forms, margins=(0, 0, 0, 0))
        self.when = text_field("When", placeholder="every weekday at 8 am")
        self._timing = Label(style="small", tone="quiet")
        self.note = Note()
        self.schedule_button = Button("Schedule", "clock")
        self.unschedule_button = Button("End the schedule", "close", icon_only=True)
        self.delete_button = Button("Delete", "trash")
        self.check_button = Button("Check", "done")
        self.run_button = Button("Run", "play")
        self.save_button = Button("Save", "tick", style="primary", keys="Ctrl+S")
        self._saved = self._warned_of = self._content
        self._lay_out()
        self._connect()
        self._draw_form()
        self.display(routine)

    @property
    def form(self) -> SchemaForm:
        return self._forms.rows()[0]

    def display(self, routine: Routine | None) -> None:
        self._is_stored = routine is not None  # it may be deleted by voice while it is open here
        timing = routine.timing if routine else ""
        self._timing.set_text(f"Runs by itself {timing}" if timing else "Run it by itself")
        self.unschedule_button.setVisible(bool(timing))
        self.delete_button.setEnabled(routine is not None)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._content not in (self._saved, self._warned_of):
            self._warned_of = self._content
            show_text(self.note, _UNSAVED, "warning")
            event.ignore()

    @property
    def _content(self) -> tuple[str, str]:
        return " ".join(self.name.text().split()), self.code.toPlainText()

    def _lay_out(self) -> None:
        self.tools.setFixedWidth(200)
        self._signature.hide()
        title = Label("Script")
        title.setAlignment(Qt.AlignmentFlag.AlignBottom)
        script = column(
            row(title, self.tools, grow=title), self.code, self._signature, gap=4, grow=self.code
        )
        when = row(self.when, self.schedule_button, self.unschedule_button, grow=self.when)
        buttons = row(self.delete_button, self.check_button, self.run_button, self.save_button)
        buttons.insertStretch(1, 1)
        parts = (titled("Name", self.name), script, self._values, column(self._timing, when, gap=4))
        self.setLayout(
            column(*parts, self.note, buttons, grow=script, gap=12, margins=(16, 16, 16, 16))
        )
        self.setMinimumSize(440, 540)
        self.resize(640, 640)

    def _connect(self) -> None:
        follow = self.note.follow
        self.code.textChanged.connect(self._draw_form)
        self.tools.textActivated.connect(self._insert)
        self.check_button.clicked.connect(lambda: follow(self._check(), "No faults found."))
        self.save_button.clicked.connect(lambda: follow(self._save(), "Saved."))
        self.run_button.clicked.connect(lambda: follow(self._run(), "Started. See Activity."))
        self.schedule_button.clicked.connect(lambda: follow(self._schedule(), "Scheduled."))
        self.when.returnPressed.connect(self.schedule_button.click)
        self.unschedule_button.clicked.connect(
            lambda: follow(self._backend.schedule(self.saved_name or "", "", {}))
        )
        self.delete_button.clicked.connect(self._ask_or_delete)
        QShortcut(QKeySequence("Ctrl+S"), self).activated.connect(self.save_button.click)

    def _draw_form(self) -> None:
        schema = self._backend.parameters(self.code.toPlainText())
        self._forms.match({repr(schema): schema}, SchemaForm)
        self._values.setVisible(bool(schema["properties"]))

    def _insert(self, name: str) -> None:
        show_text(self._signature, self._backend.functions().get(name, ""))
        self.tools.setCurrentIndex(-1)
        self.code.insertPlainText(f"await {name}()")
        self.code.moveCursor(self.code.textCursor().MoveOperation.Left)
        self.code.setFocus()

    async def _check(self) -> None:
        if faults := await self._backend.check(self.code.toPlainText()):
            raise PluginsError("\n".join(faults))

    async def _save(self) -> None:
        """Faults do not keep it from being saved, so that no work is lost."""
        name, code = content = self._content
        if content != self._saved or not self._is_stored:
            await self._backend.save(name, code, self.saved_name)
            self.saved_name, self._saved = name, content
        if faults := await self._backend.check(code):
            raise PluginsError("\n".join(["Saved, but it will not run yet.", *faults]))

    async def _run(self) -> None:
        values = self.form.arguments()
        await self._save()
        self._backend.run(self._saved[0], values)
        if isValid(self):
            self.ran.emit()

    async def _schedule(self) -> None:
        values, words = self.form.arguments(), self.when.text().strip()
        if not words:
            raise PluginsError("Type when it should run, such as “every weekday at 8 am”.")
        await self._save()
        await self._backend.schedule(self._saved[0], words, values)

    def _ask_or_delete(self) -> None:
        if self.delete_button.accessibleName() == _SURE:
            self.note.follow(self._delete())
        else:
            self.delete_button.relabel(_SURE, "trash")
            self.delete_button.setEnabled(False)  # or a double click would delete it
            QTimer.singleShot(_SECOND_THOUGHT_MS, self, lambda: self.delete_button.setEnabled(True))
            show_text(self.note, "This cannot be undone. Press again to delete it.", "warning")

    async def _delete(self) -> None:
        await self._backend.delete(self.saved_name or "")
        if isValid(self):
            self._warned_of = self._content
            self.close()
