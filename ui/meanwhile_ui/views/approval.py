from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame

from meanwhile.core.controls import Controls
from meanwhile_ui.models import formats
from meanwhile_ui.models.calls import CallRecord
from meanwhile_ui.plugins.backend import PluginsBackend
from meanwhile_ui.plugins.parts import Note, at_right
from meanwhile_ui.views.plugins import PluginList
from meanwhile_ui.widgets.deliberate_button import DeliberateButton
from meanwhile_ui.widgets.icons import Button
from meanwhile_ui.widgets.layout import column
from meanwhile_ui.widgets.listing import Listing
from meanwhile_ui.widgets.text import Paragraph, show_text


class ApprovalBox(QFrame):
    """The question on a card whose call waits for the user's approval."""

    def __init__(self, call: CallRecord, controls: Controls) -> None:
        super().__init__()
        self._call, self._controls = call, controls
        self._update_id = call.update_id  # the record goes on to the call's next request
        # A call that is already running says below its reason what it wants approved.
        reason, _, wanted = call.message.partition("\n")
        exact = formats.exact_lines(wanted) or formats.exact_arguments(call.argument_values)
        self._length = len(exact)
        self.arguments = Listing(f"Arguments of {call.name}", wraps=True)
        self.arguments.set_text(exact or "No arguments")
        self._more = Paragraph(style="small", tone="warning")
        self.deny_button = Button("Deny", "close")
        self.approve_button = DeliberateButton("Approve", "done")
        self.always_button = DeliberateButton("Always allow", "shield")
        self.always_button.setToolTip("It still asks after outside text, or if the tool changes")
        self.always_button.hide()
        self._note = Note()
        # Deny comes first, so that focus which moves on by itself does not land on Approve.
        self.buttons = (self.deny_button, self.approve_button, self.always_button)
        for button in self.buttons:
            button.setAccessibleDescription(call.name)
        self.deny_button.clicked.connect(lambda: controls.approve(self._update_id, False))
        self.approve_button.clicked.connect(lambda: controls.approve(self._update_id, True))
        self.always_button.clicked.connect(self._always_allow)
        self.arguments.verticalScrollBar().rangeChanged.connect(self._tell_of_more)

        answers = at_right(self.deny_button, self.approve_button)
        # Three in a row would not fit the narrowest panel.
        buttons = column(answers, at_right(self.always_button), self._note)
        why = Paragraph(reason or "This needs your approval.")
        self.setObjectName("approval")
        self.setLayout(column(why, self.arguments, self._more, buttons, margins=(10, 10, 10, 10)))
        self._tell_of_more()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        plugins = self._plugins()
        self.always_button.setVisible(bool(plugins and plugins.can_always_allow(self._call.name)))

    def _plugins(self) -> PluginsBackend | None:
        """None in a window with no Plugins page, where the choice could not be taken back."""
        page = self.window().findChild(PluginList)
        return page.backend if page else None

    def _always_allow(self) -> None:
        plugins, call = self._plugins(), self._call
        if plugins and self._note.attempt(lambda: plugins.set_always_allowed(call.name, True)):
            self._controls.approve(self._update_id, True)

    def _tell_of_more(self) -> None:
        scrolls = self.arguments.verticalScrollBar().maximum() > 0
        show_text(self._more, f"Scroll to see all {self._length:,} characters." if scrolls else "")
