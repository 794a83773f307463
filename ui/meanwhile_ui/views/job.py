"""A job's card: its code, its steps as cards of their own, and the buttons that steer it."""

from functools import partial

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from meanwhile.core.controls import Controls, JobAction
from meanwhile_ui.models import jobs
from meanwhile_ui.models.calls import CallRecord
from meanwhile_ui.views.card import CallCard
from meanwhile_ui.widgets.icons import Button
from meanwhile_ui.widgets.layout import column, row
from meanwhile_ui.widgets.listing import Listing
from meanwhile_ui.widgets.lists import Rows
from meanwhile_ui.widgets.text import Label, Paragraph, show_text

STEPS_SHOWN = 5
MORE_STEPS = 25
QUESTIONS_SHOWN = 3


class Steering(QWidget):
    """The buttons that pause, step and resume a job."""

    def __init__(self, call: CallRecord, controls: Controls) -> None:
        super().__init__()
        self._call, self._controls = call, controls
        self._pause_is_wanted = False
        """A pause takes hold only after the step under way, and can be called off before that."""
        self.pause_button = Button("Pause", "pause", style="small")
        self.step_button = Button("Step", "skip", style="small")
        self.resume_button = Button("Resume", "play", style="small")
        self.buttons = (self.pause_button, self.step_button, self.resume_button)
        actions: tuple[JobAction, ...] = ("pause", "step", "resume")
        for button, action in zip(self.buttons, actions, strict=True):
            button.setAccessibleDescription(call.name)
            button.clicked.connect(partial(self._steer, action))
        layout = row(*self.buttons, gap=6)
        layout.addStretch(1)
        self.setLayout(layout)

    def refresh(self) -> None:
        is_paused = self._call.waiting == "paused"
        is_held = is_paused or self._pause_is_wanted
        had_focus = self.resume_button.hasFocus()
        self.pause_button.setEnabled(True)
        if had_focus and not is_held:
            self.pause_button.setFocus()
        self.step_button.setEnabled(is_held)
        self.resume_button.setEnabled(is_held)
        self.pause_button.setEnabled(not is_paused)
        self.setVisible(not self._call.has_ended)

    def _steer(self, action: JobAction) -> None:
        self._pause_is_wanted = action != "resume"
        self._controls.steer(self._call.call_id, action)
        self.refresh()


class JobCard(CallCard):
    """A call card that also shows a job's code and steps."""

    def __init__(self, call: CallRecord, controls: Controls) -> None:
        super().__init__(call, controls)
        self._limit = STEPS_SHOWN
        self.steering = Steering(call, controls)
        self._questions: Rows[CallCard] = Rows(gap=6)
        self._children: Rows[CallCard] = Rows(gap=6)
        self._tally = Paragraph(style="small", tone="quiet")
        self.code = Listing(f"Code of {call.name}", wraps=False)
        self.copy_code_button = Button("Copy the code", "copy", icon_only=True)
        self.more_button = Button("Show more steps", "dots", style="small")
        self.copy_code_button.clicked.connect(self._copy_code)
        self.more_button.clicked.connect(self._show_more)

        title = Label("Code", style="small", tone="quiet")
        self._script = QWidget()
        self._script.setLayout(
            column(row(title, self.copy_code_button, grow=title), self.code, gap=2)
        )
        # Questions come first: they are in view there, and other steps do not push them about.
        parts = (self._questions, self._script, self._tally, self.more_button, self._children)
        self._middle.addLayout(column(self.steering, *parts))

    @property
    def buttons(self) -> list[Button]:
        return [*super().buttons, *self.steering.buttons]

    def step_cards(self) -> list[CallCard]:
        return [*self._questions.rows(), *self._children.rows()]

    def focus_order(self) -> list[QWidget]:
        def within(cards: Rows[CallCard]) -> list[QWidget]:
            return [widget for card in cards.rows() for widget in card.focus_order()]

        own = (self.copy_code_button, self.code, self.more_button)
        below = (*self.steering.buttons, *within(self._questions), *own, *within(self._children))
        return [*super().focus_order(), *below]

    def tick(self) -> None:
        super().tick()
        for card in self.step_cards():
            card.tick()

    def _draw_changes(self) -> None:
        super()._draw_changes()
        call = self.call
        self.steering.refresh()
        self.code.set_text(call.code)
        self._script.setVisible(self.is_open and bool(call.code))
        show_text(self._tally, jobs.tally(call))
        asking = jobs.asking(call)[:QUESTIONS_SHOWN]
        others = jobs.latest(call, self._limit, besides=asking) if self.is_open else []
        for rows, steps in ((self._questions, asking), (self._children, others)):
            by_id = {step.call_id: step for step in steps}
            for card, _ in rows.match(by_id, partial(CallCard, controls=self._controls)):
                card.display(open_by_default=False)
            rows.setVisible(bool(steps))
        hidden = len(call.children) - len(asking) - len(others)
        self.more_button.relabel(f"Show more steps ({hidden:,})", "dots")
        self.more_button.setVisible(self.is_open and hidden > 0)

    def _copy_code(self) -> None:
        QGuiApplication.clipboard().setText(self.call.code)

    def _show_more(self) -> None:
        self._limit += MORE_STEPS
        self._draw_changes()
        self.reshaped.emit()
