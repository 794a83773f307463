import math
import time
from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFrame, QProgressBar, QWidget

from meanwhile.core.controls import Controls
from meanwhile_ui.models import formats
from meanwhile_ui.models.calls import CallRecord
from meanwhile_ui.views.approval import ApprovalBox
from meanwhile_ui.views.question import QuestionBox
from meanwhile_ui.views.shown import Shown
from meanwhile_ui.views.timeline import LONGEST_STEP, Timeline
from meanwhile_ui.widgets.icons import Button, Icon
from meanwhile_ui.widgets.layout import column, row, set_tone
from meanwhile_ui.widgets.lists import Rows
from meanwhile_ui.widgets.text import Label, Paragraph, show_text


class CallCard(QFrame):
    """One call in the side panel."""

    reshaped = Signal()
    """It has other widgets than before, and not because of an event."""

    def __init__(self, call: CallRecord, controls: Controls) -> None:
        super().__init__()
        self.call, self._controls = call, controls
        self._open_by_default = False
        self._open_by_choice: bool | None = None
        self._shows_all = False
        self._drawn: tuple[int, bool] | None = None
        self.setObjectName("step" if call.is_step else "card")

        self._icon = Icon(size=16 if call.is_step else 18)
        self._status = Label(style="small")
        self._summary = Label(tone="quiet")
        self._lead = Paragraph(limit=LONGEST_STEP)
        self._shown: Rows[Shown] = Rows()
        self._raw = Paragraph(style="small", tone="quiet")
        self.raw_button = Button("Show the call", "code", icon_only=True)
        self.raw_button.clicked.connect(self._toggle_raw)
        self._shows_raw = False
        self._delivery_icon, self._delivery = Icon(size=14, padding=2), Label(style="small")
        self._delivery.setContentsMargins(4, 0, 0, 0)
        self._notice = Paragraph(limit=LONGEST_STEP)
        self._approvals: Rows[ApprovalBox] = Rows()
        self._answers: Rows[QuestionBox] = Rows()
        self._percent = Label(style="small", tone="quiet")
        self._timeline = Timeline()
        self.progress_bar = QProgressBar(textVisible=False)
        self.progress_bar.setAccessibleName(f"Progress of {call.name}")

        self.fold_button = Button("Show details", "unfold", icon_only=True)
        self.copy_button = Button("Copy details", "copy", icon_only=True)
        self.cancel_button = Button("Cancel", "close", style="small")
        self.replay_button = Button("Replay", "replay", style="small")
        self.undo_button = Button("Undo", "undo", style="small")
        self.all_updates_button = Button("Show earlier updates", "dots", style="small")
        self.all_updates_button.clicked.connect(self._show_all)
        self.fold_button.clicked.connect(self._toggle)
        self.copy_button.clicked.connect(self._copy)
        self.cancel_button.clicked.connect(lambda: controls.cancel(call.call_id))
        self.replay_button.clicked.connect(lambda: controls.replay(call.call_id))
        self.undo_button.clicked.connect(lambda: controls.undo(call.call_id))
        self._buttons = (
            self.cancel_button,
            self.undo_button,
            self.replay_button,
            self.fold_button,
            self.raw_button,
            self.copy_button,
        )
        for button in self._buttons:
            button.setAccessibleDescription(call.name)
        self._lay_out()

    def _lay_out(self) -> None:
        title = column(Label(self.call.title, style="strong"), self._status, gap=1)
        actions = (self.cancel_button, self.undo_button, self.replay_button, self.fold_button)
        heading = row(self._icon, title, row(*actions, gap=2), grow=title)
        foot = row(self._delivery_icon, self._delivery, self.raw_button, self.copy_button, gap=2)
        foot.insertStretch(2, 1)
        self._progress = QWidget()
        self._progress.setLayout(row(self.progress_bar, self._percent, grow=self.progress_bar))
        gap, margins = (4, (8, 6, 6, 8)) if self.call.is_step else (8, (12, 10, 10, 10))
        self._middle = column(
            self._notice,
            self._approvals,
            self._answers,
            self._summary,
            self._lead,
            self._shown,
            gap=gap,
        )
        parts = (
            heading,
            self._progress,
            self._middle,
            self._timeline,
            self.all_updates_button,
            foot,
            self._raw,
        )
        self.setLayout(column(*parts, gap=gap, margins=margins))

    @property
    def approval(self) -> ApprovalBox | None:
        return next(iter(self._approvals.rows()), None)

    @property
    def question(self) -> QuestionBox | None:
        return next(iter(self._answers.rows()), None)

    @property
    def buttons(self) -> list[Button]:
        return [*self._buttons, *(self.approval.buttons if self.approval else ())]

    def focus_order(self) -> list[QWidget]:
        question = (self.approval.arguments, *self.approval.buttons) if self.approval else ()
        answers = self.question.inputs if self.question else ()
        more = (shown.more_button for shown in self._shown.rows())
        return [*self._buttons, *question, *answers, *more, self.all_updates_button]

    @property
    def is_open(self) -> bool:
        return self._open_by_default if self._open_by_choice is None else self._open_by_choice

    def set_open(self, is_open: bool) -> None:
        self._open_by_choice = is_open
        self._draw()
        self.reshaped.emit()

    def is_stale(self, open_by_default: bool) -> bool:
        drawn_revision = self._drawn[0] if self._drawn else None
        return (self.call.revision, open_by_default) != (drawn_revision, self._open_by_default)

    def display(self, open_by_default: bool) -> None:
        self._open_by_default = open_by_default
        self._draw()

    def tick(self) -> None:
        elapsed = self.call.elapsed(time.time())
        # Tenths would be stale between ticks.
        is_brief = not self.call.has_ended and elapsed < 10
        words = f"{max(int(elapsed), 0)} s" if is_brief else formats.duration(elapsed)
        self._status.set_text(f"{self.call.headline.words} · {words}")

    def _toggle(self) -> None:
        self.set_open(not self.is_open)

    def _toggle_raw(self) -> None:
        self._shows_raw = not self._shows_raw
        self.raw_button.relabel("Hide the call" if self._shows_raw else "Show the call", "code")
        self._draw_summary()

    def _show_all(self) -> None:
        self._shows_all = True
        self.fold_button.setFocus()
        self._draw_timeline()

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.call.as_text())

    def _draw(self) -> None:
        if self._drawn != (self.call.revision, self.is_open):
            self._drawn = (self.call.revision, self.is_open)
            self._draw_changes()

    def _draw_changes(self) -> None:
        call, mark = self.call, self.call.headline
        set_tone(self, "plain" if call.has_ended else mark.tone)
        set_tone(self._status, mark.tone)
        self._icon.display(mark)
        self.tick()
        self._draw_buttons()
        self._draw_progress()
        self._draw_approval()
        self._draw_question()
        self._draw_summary()
        self._draw_timeline()
        self.setAccessibleName(f"{call.name}: {mark.words}")
        if call.delivery:
            self.setAccessibleDescription(call.delivery.words)

    def _draw_timeline(self) -> None:
        call = self.call
        steps = call.steps if self._shows_all else call.steps_at_a_glance()
        # The outcome leads the card, and the arguments fold away, so neither is repeated here.
        steps = {
            key: replace(step, text="")
            if key in ("started", "ended") or step.text == call.outcome
            else step
            for key, step in steps.items()
        }
        self._timeline.display(list(steps.values()) if self.is_open else [])
        self._delivery_icon.setVisible(call.delivery is not None)
        show_text(self._delivery, call.delivery.words if call.delivery else "")
        if call.delivery:
            self._delivery_icon.display(call.delivery)
            set_tone(self._delivery, call.delivery.tone)
        # Not while it runs: drawing them all at each update would stall the window.
        has_more = call.has_ended and call.has_long_timeline and not self._shows_all
        self.all_updates_button.setVisible(self.is_open and has_more)

    def _draw_approval(self) -> None:
        call = self.call
        asking = {call.update_id: call} if call.waiting == "approval" else {}
        if self.approval and not asking and self.approval.isAncestorOf(self.window().focusWidget()):
            self.fold_button.setFocus()
        self._approvals.match(asking, lambda call: ApprovalBox(call, self._controls))
        self._approvals.setVisible(bool(asking))

    def _draw_question(self) -> None:
        asked = {self.call.question.id: self.call.question} if self.call.question else {}
        if self.question and not asked and self.question.isAncestorOf(self.window().focusWidget()):
            self.fold_button.setFocus()
        self._answers.match(asked, lambda update: QuestionBox(update, self._controls))
        self._answers.setVisible(bool(asked))

    def _draw_summary(self) -> None:
        call = self.call
        is_held = call.waiting in ("paused", "time")
        # A job's timeline is far down its card, so its latest word is repeated at the top.
        stands_out = is_held or (call.is_job and not call.has_ended)
        show_text(self._notice, call.message if stands_out and not self.approval else "")
        is_told = self.is_open or self.approval is not None or self.question is not None
        latest = call.outcome if call.has_ended else call.message
        latest = latest or ("Open to see it" if call.show else "")
        show_text(
            self._summary,
            "" if is_told or stands_out else latest,
        )
        show_text(self._lead, call.outcome if self.is_open else "")
        wanted = {"shown": call.show} if call.show and self.is_open else {}
        for shown, markdown in self._shown.match(wanted, lambda _: Shown()):
            shown.display(markdown)
        self._shown.setVisible(bool(wanted))
        exact_name = call.name if self.approval else ""  # two tools may have the same plain words
        raw = "\n".join(filter(None, [call.name, call.arguments]))
        show_text(self._raw, raw if self._shows_raw and self.is_open else exact_name)
        self.raw_button.setVisible(self.is_open)
        self.copy_button.setVisible(self.is_open)

    def _draw_buttons(self) -> None:
        self.replay_button.setVisible(self.call.has_ended and not self.call.is_step)
        if self.call.has_ended and self.cancel_button.hasFocus():
            self.fold_button.setFocus()
        if self.undo_button.hasFocus() and not self.call.can_undo:
            self.fold_button.setFocus()
        self.undo_button.setVisible(self.call.can_undo)
        # Two labels would leave the name no room, and Replay's bare arrow would read as Undo.
        self.replay_button.relabel("Replay", "speaker" if self.call.can_undo else "replay")
        self.replay_button.set_icon_only(self.call.can_undo)
        self.cancel_button.setVisible(not (self.call.has_ended or self.call.is_step))
        self.fold_button.relabel(
            *(("Hide details", "fold") if self.is_open else ("Show details", "unfold"))
        )

    def _draw_progress(self) -> None:
        progress = self.call.progress
        if progress is None or math.isnan(progress) or self.call.has_ended:
            self._progress.hide()
            return
        percent = round(100 * min(max(progress, 0), 1))
        self.progress_bar.setValue(percent)
        self._percent.set_text(f"{percent}%")
        self._progress.show()
