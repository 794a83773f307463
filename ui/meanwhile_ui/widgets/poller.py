from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QWidget


class Poller(QTimer):
    """A timer that costs nothing while nobody can see what it updates."""

    def __init__(self, widget: QWidget, interval_ms: int, poll: Callable[[], None]) -> None:
        super().__init__(widget)
        self._wanted = self._on_screen = False
        self.setInterval(interval_ms)
        self.timeout.connect(poll)
        widget.installEventFilter(self)

    def set_wanted(self, wanted: bool) -> None:
        self._wanted = wanted
        if not (wanted and self._on_screen):
            self.stop()
        elif not self.isActive():
            self.start()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # Minimising sends these too, whereas isVisible() stays true.
        if event.type() in (QEvent.Type.Show, QEvent.Type.Hide):
            self._on_screen = event.type() == QEvent.Type.Show
            self.set_wanted(self._wanted)
        return False
