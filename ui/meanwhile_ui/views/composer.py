from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent, QResizeEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from meanwhile.core.controls import MAX_TYPED, Controls
from meanwhile_ui.models.session import SessionModel
from meanwhile_ui.widgets.icons import Button
from meanwhile_ui.widgets.layout import row

MUTE_KEYS = "Ctrl+Shift+M"  # Cmd+M minimises on macOS
QUIET_KEYS = "Ctrl+Shift+S"
STOP_KEYS = "Esc"
_ICONS_BELOW = 520


class Composer(QWidget):
    """The box for typing, with the buttons for talking, muting, quiet mode and stopping."""

    sent = Signal()
    talking = Signal(bool)
    muted = Signal()
    quiet_chosen = Signal(bool)

    def __init__(self, session: SessionModel, controls: Controls) -> None:
        super().__init__()
        self._session, self._controls = session, controls
        self.entry = QLineEdit(placeholderText="Type a message", maxLength=2**31 - 1)
        self.entry.setObjectName("entry")
        self.entry.setAccessibleName("Message")
        self.send_button = Button("Send", "send", keys="Enter")
        self.send_button.set_icon_only(True)
        self.talk_button = Button("Hold to talk", "waves", style="talk")
        self.mute_button = Button("Mute", "microphone", keys=MUTE_KEYS)
        self.mute_button.setCheckable(True)
        self.quiet_button = Button("Quiet mode", "speaker", keys=QUIET_KEYS)
        self.quiet_button.setAccessibleDescription("Results are shown, and not spoken")
        self.quiet_button.setCheckable(True)
        self.quiet_button.set_icon_only(True)
        self.stop_button = Button("Stop", "stop", keys=STOP_KEYS)
        self.stop_button.setAccessibleDescription("Stops the speech. Tools carry on.")
        self.entry.returnPressed.connect(self._send)
        self.send_button.clicked.connect(self._send)
        self.talk_button.pressed.connect(self._begin_talking)
        self.talk_button.released.connect(lambda: self.talking.emit(False))
        self.mute_button.clicked.connect(self._set_muted)
        self.quiet_button.clicked.connect(self.quiet_chosen)
        self.stop_button.clicked.connect(lambda: controls.stop())
        buttons = (self.talk_button, self.mute_button, self.quiet_button, self.stop_button)
        self.controls = (self.entry, self.send_button, *buttons)
        self.setLayout(row(*self.controls, grow=self.entry, gap=6, margins=(16, 8, 16, 12)))

    def refresh(self) -> None:
        muted, quiet, way = self._session.is_muted, self._session.is_quiet, self._session.way.name
        self.mute_button.setChecked(muted)
        self.mute_button.relabel(
            *(("Unmute", "microphone-off") if muted else ("Mute", "microphone"))
        )
        self.mute_button.setHidden(way == "push-to-talk" and not muted)
        self.talk_button.setHidden(way == "open")
        self.talk_button.relabel("Hold to talk" if way == "push-to-talk" else "Talk", "waves")
        self.quiet_button.setChecked(quiet)
        self.quiet_button.relabel("Quiet mode", "speaker-off" if quiet else "speaker")
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        if self.talk_button.isDown():  # its release would never come
            self.talk_button.setDown(False)
            self.talking.emit(False)

    def _fit(self) -> None:
        narrow = self.width() < _ICONS_BELOW
        self.talk_button.set_icon_only(narrow)
        for button in (self.mute_button, self.stop_button):
            button.set_icon_only(narrow or not self.talk_button.isHidden())

    def _begin_talking(self) -> None:
        if self._session.way.name == "push-to-talk":
            self.talking.emit(True)
        else:
            self._set_muted(False)  # which stands for the wake word

    def _send(self) -> None:
        if text := self.entry.text().strip():
            self._controls.say(text)
            if len(text) <= MAX_TYPED:  # a refused text stays, to be shortened
                self.entry.clear()
            self.sent.emit()

    def _set_muted(self, muted: bool) -> None:
        self._session.mute_requested = muted
        self._controls.set_muted(muted)
        self.refresh()
        self.muted.emit()
