"""The real app, with its window watched from outside: python -m tests.end_to_end.watched_app

Each event that reaches the window goes to standard output as a line of JSON. Lines on standard
input ask what the window shows, or work it as a user would.
"""

import json
import os
import sys
import traceback

from PySide6.QtCore import QSocketNotifier, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication

from meanwhile_app.cli import window
from meanwhile_app.main import main
from meanwhile_ui.overlay.view import Overlay
from tests.support.shown import shown_text


class WatchedWindow(window.MainWindow):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self._requests = QSocketNotifier(sys.stdin.fileno(), QSocketNotifier.Type.Read, self)
        self._requests.activated.connect(self._take_request)

    def apply(self, event):
        super().apply(event)
        print(event.model_dump_json())

    def _take_request(self):
        action, argument = json.loads(sys.stdin.readline() or '["close", ""]')
        self.refresh()
        if action == "type":
            QTest.keyClicks(self.composer.entry, argument)
            QTest.keyClick(self.composer.entry, Qt.Key.Key_Return)
        elif action == "click":
            buttons = self.findChildren(QAbstractButton)
            button = next(b for b in buttons if not b.isHidden() and b.text().strip() == argument)
            QTest.mouseClick(button, Qt.MouseButton.LeftButton)
        elif action == "screenshot":
            self.grab().save(argument)
        elif action == "close":
            self._requests.setEnabled(False)
            self.close()
        cards = [shown_text(card) for card in self.panel.cards()]
        rows = [*self.problems.banners(), *self.conversation.bubbles()]
        text = "\n".join(shown_text(row) for row in rows)
        view = {"visible": self.isVisible(), "cards": cards, "text": text}
        print(json.dumps({"type": "view", **view, "overlay": _overlay_view()}))


def _overlay_view():
    """Its text, and where on the screen it and its usable buttons are. None while it is hidden."""
    for overlay in QApplication.topLevelWidgets():
        if isinstance(overlay, Overlay) and overlay.isVisible():
            buttons = {
                button.accessibleName(): button.mapToGlobal(button.rect().center()).toTuple()
                for button in overlay.findChildren(QAbstractButton)
                if button.isVisible() and button.isEnabled()
            }
            return {"text": shown_text(overlay), "area": overlay.geometry().getRect(), **buttons}
    return None


def _give_up(*error):
    """Qt would print an exception in a slot and carry on, leaving the test to wait."""
    traceback.print_exception(*error)
    os._exit(70)


if __name__ == "__main__":
    sys.excepthook = _give_up
    window.MainWindow = WatchedWindow
    main()
