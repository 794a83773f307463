"""The question on a card whose call waits for the user's approval."""

from PySide6.QtWidgets import QFrame

from meanwhile.controls import Controls
from meanwhile_ui.models import formats
from meanwhile_ui.models.calls import Call
from meanwhile_ui.widgets.deliberate_button import DeliberateButton
from meanwhile_ui.widgets.icons import Button
from meanwhile_ui.widgets.layout import column, row
from meanwhile_ui.widgets.listing import Listing
from meanwhile_ui.widgets.text import Paragraph, show_text


class ApprovalBox(QFrame):
    def __init__(self, call: Call, controls: Controls) -> None:
        super().__init__()
        exact = formats.exact_arguments(call.argument_values)
        self._length = len(exact)
        self.arguments = Listing(f"Arguments of {call.name}", wraps=True)
        self.arguments.set_text(exact or "No arguments")
        self._more = Paragraph(style="small", tone="warning")
        self.deny_button = Button("Deny", "close")
        self.approve_button = DeliberateButton("Approve", "done")
        # Deny comes first, so that focus which moves on by itself does not land on Approve.
        self.buttons = (self.deny_button, self.approve_button)
        for button in self.buttons:
            button.setAccessibleDescription(call.name)
        self.deny_button.clicked.connect(lambda: controls.approve(call.call_id, False))
        self.approve_button.clicked.connect(lambda: controls.approve(call.call_id, True))
        self.arguments.verticalScrollBar().rangeChanged.connect(self._tell_of_more)

        buttons = row(*self.buttons)
        buttons.insertStretch(0, 1)
        why = Paragraph(call.message or "This needs your approval.")
        self.setObjectName("approval")
        self.setLayout(column(why, self.arguments, self._more, buttons, margins=(10, 10, 10, 10)))
        self._tell_of_more()

    def _tell_of_more(self) -> None:
        scrolls = self.arguments.verticalScrollBar().maximum() > 0
        show_text(self._more, f"Scroll to see all {self._length:,} characters." if scrolls else "")
