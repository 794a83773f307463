import time
from dataclasses import dataclass

from PySide6.QtCore import QPoint, QRect
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QAbstractButton, QWidget

from meanwhile_ui.widgets.deliberate_button import SETTLING_MS
from meanwhile_ui.widgets.poller import Poller

_LOOK_MS = 100
_TREMOR_PIXELS = 3


@dataclass
class _Arrival:
    place: QRect
    at: float
    pointer: QPoint | None
    """Where the pointer was resting on the button, until it moves."""


class ClickGuard:
    """Keeps a window's buttons from taking a click that was meant for what lay there before.

    A button is disabled until it has stood still for a moment, and, if it came to lie under the
    pointer, until the pointer has moved.
    """

    def __init__(self, window: QWidget) -> None:
        self._window = window
        self._arrivals: dict[QAbstractButton, _Arrival] = {}
        Poller(window, _LOOK_MS, self.look).set_wanted(True)

    def forget(self) -> None:
        self._arrivals.clear()

    def look(self) -> None:
        now, pointer = time.monotonic(), QCursor.pos()
        earlier, self._arrivals = self._arrivals, {}
        for button in self._window.findChildren(QAbstractButton):
            if not button.isVisible():
                button.setEnabled(False)  # or a press that is under way would still end as a click
                continue
            place = QRect(button.mapToGlobal(QPoint()), button.size())
            arrival = earlier.get(button)
            if arrival is None or arrival.place != place:
                arrival = _Arrival(place, now, pointer if place.contains(pointer) else None)
            resting = arrival.pointer
            if resting is not None and (pointer - resting).manhattanLength() > _TREMOR_PIXELS:
                arrival.pointer = None
            button.setEnabled(arrival.pointer is None and now - arrival.at >= SETTLING_MS / 1000)
            self._arrivals[button] = arrival
