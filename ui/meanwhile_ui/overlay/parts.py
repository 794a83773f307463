"""The overlay's rows: a call, and a question."""

import math

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QTextEdit, QWidget

from meanwhile.core.controls import Controls
from meanwhile_ui.models.calls import CallRecord
from meanwhile_ui.views.approval import ApprovalBox
from meanwhile_ui.views.question import QuestionBox, fit_on_buttons
from meanwhile_ui.views.shown import Shown
from meanwhile_ui.widgets.icons import Icon
from meanwhile_ui.widgets.layout import column, row
from meanwhile_ui.widgets.text import Label, Paragraph, show_text

_GLANCE = 140


class CallLine(QWidget):
    """A call in two lines: its title, and its latest word."""

    def __init__(self, call: CallRecord) -> None:
        super().__init__()
        self._icon = Icon()
        self._message = Label(style="small", tone="quiet")
        self._percent = Label(style="small", tone="quiet")
        words = column(Label(call.title), self._message, gap=0)
        self.setLayout(row(self._icon, words, self._percent, grow=words))

    def display(self, call: CallRecord) -> None:
        self._icon.display(call.headline)
        self._message.set_text((not call.has_ended and call.message) or call.headline.words)
        share = math.nan if call.progress is None or call.has_ended else call.progress
        show_text(self._percent, "" if math.isnan(share) else f"{min(max(share, 0), 1):.0%}")


class Question(QWidget):
    """An approval or a tool's question, under the name of the call that asks."""

    def __init__(self, call: CallRecord, controls: Controls) -> None:
        super().__init__()
        box: QWidget
        if call.question is None:
            box = ApprovalBox(call, controls)
        elif fit_on_buttons(call.question.choices):
            box = QuestionBox(call.question, controls)
        else:  # a text box or a list would need the keyboard
            box = QFrame()
            box.setObjectName("approval")
            advice = Label("Say your answer, or open the window.", style="small", tone="quiet")
            question = Paragraph(call.question.message)
            box.setLayout(column(question, advice, gap=4, margins=(10, 10, 10, 10)))
        # Two tools may have the same plain words.
        name = Paragraph(call.name, style="small", tone="quiet")
        layout = column(column(Label(call.title, style="strong"), name, gap=0), box)
        self.setLayout(layout)
        if call.show:  # such as the diff of the edit that is to be approved
            layout.insertWidget(1, shown := Shown(_GLANCE))
            shown.display(call.show)
        make_inert(self)


def make_inert(holder: QWidget) -> None:
    """Selecting text would replace the user's own selection, and a menu would take the keys."""
    for widget in holder.findChildren(QWidget):
        widget.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        if isinstance(widget, QTextEdit):
            widget.setTextInteractionFlags(Qt.TextInteractionFlag.NoTextInteraction)
        if isinstance(widget, Paragraph):  # so that the overlay can be dragged by it
            widget.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
