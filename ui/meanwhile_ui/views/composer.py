"""The box for typing, with Mute and Stop."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from meanwhile.controls import Controls
from meanwhile_ui.models.session import SessionModel
from meanwhile_ui.widgets.icons import Button
from meanwhile_ui.widgets.layout import row

MUTE_KEYS = "Ctrl+Shift+M"  # Cmd+M minimises on macOS
STOP_KEYS = "Esc"


class Composer(QWidget):
    sent = Signal()

    def __init__(self, session: SessionModel, controls: Controls) -> None:
        super().__init__()
        self._session, self._controls = session, controls
        self.entry = QLineEdit(placeholderText="Type a message", maxLength=2**31 - 1)
        self.entry.setObjectName("entry")
        self.entry.setAccessibleName("Message")
        self.send_button = Button("Send", "send", keys="Enter")
        self.send_button.set_icon_only(True)
        self.mute_button = Button("Mute", "microphone", keys=MUTE_KEYS)
        self.mute_button.setCheckable(True)
        self.stop_button = Button("Stop", "stop", keys=STOP_KEYS)
        self.stop_button.setAccessibleDescription("Stops the speech. Tools carry on.")
        self.entry.returnPressed.connect(self._send)
        self.send_button.clicked.connect(self._send)
        self.mute_button.clicked.connect(self._set_muted)
        self.stop_button.clicked.connect(lambda: controls.stop())
        self.controls = (self.entry, self.send_button, self.mute_button, self.stop_button)
        self.setLayout(row(*self.controls, grow=self.entry, gap=6, margins=(16, 8, 16, 12)))

    def refresh(self) -> None:
        muted = self._session.is_muted
        self.mute_button.setChecked(muted)
        self.mute_button.relabel(
            *(("Unmute", "microphone-off") if muted else ("Mute", "microphone"))
        )

    def _send(self) -> None:
        if text := self.entry.text().strip():
            self._controls.say(text)
            self.entry.clear()
            self.sent.emit()

    def _set_muted(self, muted: bool) -> None:
        self._session.mute_requested = muted
        self._controls.set_muted(muted)
        self.refresh()
