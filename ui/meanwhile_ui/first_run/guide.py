from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from meanwhile.core.controls import Controls
from meanwhile_ui.first_run.steps import DevicesStep, EngineStep, ListeningStep, TryStep
from meanwhile_ui.models.session import SessionModel
from meanwhile_ui.widgets.icons import Button
from meanwhile_ui.widgets.layout import column, row
from meanwhile_ui.widgets.lists import FittedScroller, chain_focus
from meanwhile_ui.widgets.text import Label

ENGINE, DEVICES, LISTENING, TRY = range(4)


class Guide(QWidget):
    """A card above the conversation, which carries on beneath it."""

    download_allowed = Signal()
    cloud_wanted = Signal()
    moved = Signal()
    """It has appeared, gone to another step, or gone away."""
    ended = Signal()

    def __init__(self, session: SessionModel, controls: Controls) -> None:
        super().__init__()
        self.step: int | None = None
        self.engine, self.devices = EngineStep(), DevicesStep(session, controls)
        self.listening, self.trial = ListeningStep(session), TryStep(session, controls)
        self._steps = (self.engine, self.devices, self.listening, self.trial)
        self._title, self._count = Label(style="strong"), Label(style="small", tone="quiet")
        self.skip_button = Button("Skip guide", "close", style="small")
        self.back_button = Button("Back", "back")
        self.next_button = Button("Next", "next", style="primary")
        self._lay_out()
        self.engine.changed.connect(self._draw_buttons)
        self.engine.time_is_up.connect(self._go_on)
        self.next_button.clicked.connect(self._go_on)
        self.back_button.clicked.connect(lambda: self.present((self.step or DEVICES) - 1))
        self.skip_button.clicked.connect(self._end)
        self.hide()

    def present(self, step: int) -> None:
        self.step = step
        self.refresh()
        for each in self._steps:
            each.setVisible(each is self._steps[step])
        self._title.set_text(self._steps[step].title)
        self._count.set_text(f"{step + 1} of {len(self._steps)}")
        self.setAccessibleName(f"Guide, step {self._count.text()}: {self._title.text()}")
        self._draw_buttons()
        self.show()
        self.moved.emit()

    def refresh(self) -> None:
        self.devices.refresh()
        self.listening.refresh()
        self.trial.refresh()

    def _lay_out(self) -> None:
        body = FittedScroller("Guide", column(*self._steps, gap=0), margins=(0, 0, 0, 0))
        heading = row(self._title, self._count, self.skip_button, grow=self._title)
        # Beside the guide's own buttons, these never scroll out of sight.
        actions = [self.engine.action, self.devices.action, self.trial.action]
        buttons = row(self.back_button, *actions, self.next_button, gap=6)
        buttons.insertStretch(1, 1)
        card = QFrame()
        card.setObjectName("guide")
        card.setLayout(column(heading, body, buttons, gap=6, margins=(14, 10, 10, 10)))
        self.setLayout(column(card, margins=(16, 10, 16, 6)))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        fields = (field for step in self._steps for field in step.fields)
        chain_focus([body, *fields, *actions, self.next_button, self.back_button, self.skip_button])

    def _draw_buttons(self) -> None:
        label, is_possible = ("Finish", "done") if self.step == TRY else ("Next", "next"), True
        if self.step == ENGINE and self.engine.cloud.isChecked():
            label = ("Set up…", "cloud")
        elif self.step == ENGINE and self.engine.download == "checking":
            is_possible = False
        elif self.step == ENGINE and self.engine.download:
            label = ("Download", "download")
        self.next_button.relabel(*label)
        self.next_button.setEnabled(is_possible)
        first = ENGINE if self.engine.local.isChecked() else DEVICES  # Settings changes an engine
        self.back_button.setVisible(self.step not in (ENGINE, first))
        self.engine.action.setVisible(self.step == ENGINE and self.engine.is_counting)
        self.devices.action.setVisible(self.step == DEVICES)
        self.trial.action.setVisible(self.step == TRY)
        waits = self.engine.download not in (0, "checking")
        self.skip_button.setToolTip("The download then starts" if waits else "")

    def _go_on(self) -> None:
        if self.step == ENGINE and self.engine.cloud.isChecked():
            self.cloud_wanted.emit()
        elif self.step == ENGINE:
            self.download_allowed.emit()
            self.present(DEVICES)
        elif self.step in (DEVICES, LISTENING):
            self.present(self.step + 1)
        else:
            self._end()

    def _end(self) -> None:
        self.step = None
        self.engine.stop_counting()
        self.hide()
        self.moved.emit()
        self.ended.emit()
