from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QCheckBox, QFrame, QWidget

from meanwhile_ui.plugins.backend import PluginsBackend, Tool
from meanwhile_ui.plugins.form import SchemaForm
from meanwhile_ui.plugins.parts import Note, at_right
from meanwhile_ui.widgets.icons import Button
from meanwhile_ui.widgets.layout import column, row
from meanwhile_ui.widgets.lists import Rows
from meanwhile_ui.widgets.text import Label, Paragraph, show_text

RunTool = Callable[[str, dict[str, Any]], None]


class Trial(QWidget):
    def __init__(self, tool: Tool, run: RunTool) -> None:
        super().__init__()
        self.form = SchemaForm(tool.parameters)
        self.note = Note()
        self.run_button = Button("Run", "play", style="primary")
        self.run_button.setAccessibleDescription(tool.name)
        self.setLayout(
            column(self.form, self.note, at_right(self.run_button), margins=(0, 6, 0, 0))
        )

        def start() -> None:
            self.note.attempt(
                lambda: run(tool.name, self.form.arguments()),
                "Sent. Follow it under Activity in the main window.",
            )

        self.run_button.clicked.connect(start)
        self.form.submitted.connect(start)


class ToolCard(QFrame):
    """One tool of a plugin, with a form to try it."""

    def __init__(self, tool: Tool, backend: PluginsBackend, run: RunTool) -> None:
        super().__init__()
        self.tool, self._backend, self._run = tool, backend, run
        self._trials: Rows[Trial] = Rows()
        self._description = Paragraph(tone="quiet", limit=1000)
        self._examples = Paragraph(tone="accent")
        self._note = Note()
        self.try_button = Button("Try", "unfold", style="small")
        self.always_box = QCheckBox("Always allow")
        self.always_box.setAccessibleName(f"Always allow {tool.name}")
        self.try_button.setAccessibleDescription(tool.name)
        self.setObjectName("card")
        self.setAccessibleName(f"Tool {tool.name}")

        name, choice = Label(tool.name, style="strong"), row(self.always_box)
        choice.addStretch()
        parts = (
            row(name, self.try_button, grow=name),
            self._description,
            self._examples,
            choice,
            self._note,
        )
        self.setLayout(column(*parts, self._trials, gap=4, margins=(12, 8, 10, 10)))
        self._trials.hide()
        self.try_button.clicked.connect(self._toggle)
        self.always_box.clicked.connect(self._set_always_allowed)

    @property
    def trial(self) -> Trial | None:
        return next(iter(self._trials.rows()), None)

    def display(self, tool: Tool) -> None:
        self.tool = tool
        self._description.set_text(tool.description)
        show_text(self._examples, "\n".join(f"“{each}”" for each in tool.examples))
        self.always_box.setVisible(tool.always_allowed is not None)
        self.always_box.setChecked(bool(tool.always_allowed))
        if self.trial:
            self._draw_trial()

    def _draw_trial(self) -> None:
        """What is typed outlasts a save of the plugin, unless the parameters change."""
        self._trials.match({repr(self.tool.parameters): self.tool}, lambda t: Trial(t, self._run))

    def _toggle(self) -> None:
        opens = self._trials.isHidden()
        self._draw_trial()
        self._trials.setVisible(opens)
        self.try_button.relabel(*(("Hide", "fold") if opens else ("Try", "unfold")))

    def _set_always_allowed(self, on: bool) -> None:
        self._note.attempt(lambda: self._backend.set_always_allowed(self.tool.name, on))
