"""Another program's window. It takes orders as JSON lines, and answers each with its state."""

import json
import sys

from PySide6.QtCore import QMimeData, QSocketNotifier, Qt
from PySide6.QtGui import QClipboard, QKeyEvent
from PySide6.QtWidgets import QApplication, QPlainTextEdit

HARMLESS = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.GroupSwitchModifier


class TextBox(QPlainTextEdit):
    def __init__(self):
        super().__init__()
        self.focus_losses = 0
        self.control_keys = []

    def focusOutEvent(self, event):  # noqa: N802
        self.focus_losses += 1
        super().focusOutEvent(event)

    def keyPressEvent(self, event):  # noqa: N802
        if event.text() and (event.modifiers() & ~HARMLESS or not event.text().isprintable()):
            self.control_keys.append(event.key())
        super().keyPressEvent(event)

    def obey(self):
        action, text = json.loads(sys.stdin.readline())
        clipboard = QApplication.clipboard()
        match action:
            case "raise":
                self.raise_()
                self.activateWindow()
            case "clear":
                self.clear()
                self.control_keys.clear()
            case "select":
                self.setPlainText(text)
                keys = Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier
                super().keyPressEvent(QKeyEvent(QKeyEvent.Type.KeyPress, *keys))
            case "offer":
                clipboard.setText(text, QClipboard.Mode.Selection)
            case "select secret":  # as KeePassXC does
                data = QMimeData()
                data.setText(text)
                data.setData("x-kde-passwordManagerHint", b"secret")
                clipboard.setMimeData(data, QClipboard.Mode.Selection)
            case "select nothing":
                clipboard.clear(QClipboard.Mode.Selection)
            case "copy":
                clipboard.setText(text)
        QApplication.sync()
        state = {
            "window": self.winId(),
            "text": self.toPlainText(),
            "focused": self.hasFocus(),
            "focus_losses": self.focus_losses,
            "control_keys": self.control_keys,
            "clipboard": clipboard.text() if clipboard.ownsClipboard() else None,
        }
        print(json.dumps(state), flush=True)


if __name__ == "__main__":
    QApplication.setApplicationName(sys.argv[1])
    application = QApplication([sys.argv[1]])
    box = TextBox()
    box.show()
    orders = QSocketNotifier(sys.stdin.fileno(), QSocketNotifier.Type.Read)
    orders.activated.connect(box.obey)
    application.exec()
