from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QWidget
from shiboken6 import isValid

from meanwhile_ui.plugins.parts import Note
from meanwhile_ui.routines.backend import Routine, RoutinesBackend
from meanwhile_ui.routines.editor import RoutineEditor
from meanwhile_ui.widgets.icons import Button, Icon
from meanwhile_ui.widgets.layout import column, row
from meanwhile_ui.widgets.lists import Rows, Scroller
from meanwhile_ui.widgets.text import Label


class RoutineCard(QFrame):
    """One routine in the list."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setObjectName("card")
        self.setAccessibleName(f"Routine {name}")
        self._about = Label(style="small", tone="quiet")
        self.run_button = Button("Run", "play", style="small")
        self.edit_button = Button("Edit", "edit", icon_only=True)
        for button in (self.run_button, self.edit_button):
            button.setAccessibleDescription(name)
        words = column(Label(name, style="strong"), self._about, gap=2)
        parts = (Icon("timeline"), words, row(self.run_button, self.edit_button, gap=2))
        self.setLayout(row(*parts, grow=words, gap=10, margins=(12, 8, 6, 8)))

    def display(self, routine: Routine) -> None:
        takes = ", ".join(routine.parameters["properties"])
        facts = [routine.timing and f"Runs {routine.timing}", takes and f"Takes {takes}"]
        self._about.set_text(" · ".join(filter(None, facts)) or f"Say “Run {routine.name}”")


class RoutinesPage(QWidget):
    """The saved scripts. It is empty until `attach`."""

    ran = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._backend: RoutinesBackend | None = None
        self._routines: dict[str, Routine] = {}
        self._cards: Rows[RoutineCard] = Rows(gap=6)
        self.editors: list[RoutineEditor] = []
        self.note = Note()
        self.new_button = Button("New routine", "plus")
        self.new_button.setEnabled(False)
        self.new_button.clicked.connect(lambda: self.edit(None))
        scroller = Scroller("Routines", self._cards, margins=(11, 0, 12, 12))
        self._empty = scroller.add_empty_state(
            "timeline",
            "No routines yet",
            "A routine is a few tool calls under one name. Write one, "
            "or say “Save that script” after one has worked.",
        )
        bar = row(self.new_button)
        bar.insertStretch(0, 1)
        top = column(bar, self.note, margins=(12, 10, 12, 6))
        self.setLayout(column(top, scroller, grow=scroller, gap=0))

    def attach(self, backend: RoutinesBackend) -> None:
        self._backend = backend
        self.new_button.setEnabled(True)

    def cards(self) -> list[RoutineCard]:
        return self._cards.rows()

    def reload(self) -> None:
        if self._backend:
            self.note.follow(self._load(self._backend))

    def edit(self, name: str | None) -> None:
        if self._backend is None:
            return
        self.editors = [each for each in self.editors if isValid(each) and each.isVisible()]
        editor = next((each for each in self.editors if name and each.saved_name == name), None)
        if editor is None:
            editor = RoutineEditor(self.window(), self._backend, self._routines.get(name or ""))
            editor.ran.connect(self.ran)
            self.editors.append(editor)
        editor.show()
        editor.raise_()
        editor.activateWindow()

    async def _load(self, backend: RoutinesBackend) -> None:
        routines = await backend.all()
        if not isValid(self):
            return
        self._routines = {routine.name: routine for routine in routines}
        for card, routine in self._cards.match(self._routines, self._make_card):
            card.display(routine)
        self._empty.setVisible(not routines)
        for editor in filter(isValid, self.editors):
            editor.display(self._routines.get(editor.saved_name or ""))

    def _make_card(self, routine: Routine) -> RoutineCard:
        card = RoutineCard(routine.name)
        card.edit_button.clicked.connect(lambda: self.edit(routine.name))
        card.run_button.clicked.connect(lambda: self._run(routine.name))
        return card

    def _run(self, name: str) -> None:
        if self._routines[name].parameters["required"]:
            self.edit(name)  # its form is there
        elif self._backend:
            self._backend.run(name, {})
            self.ran.emit()
