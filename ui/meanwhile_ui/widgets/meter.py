from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from meanwhile.core.controls import Controls
from meanwhile_ui.widgets.poller import Poller

_BARS = 10
_BAR_PITCH = 6
_POLL_MS = 80
_RESTING_POLL_MS = 240


class LevelMeter(QWidget):
    """How loud the microphone is."""

    moved = Signal()

    def __init__(self, controls: Controls) -> None:
        super().__init__()
        self._controls = controls
        self.lit_bars = 0
        self.setAccessibleName("Microphone level")
        self.setToolTip("Microphone level")
        self.setProperty("tone", "good")
        self.setFixedSize(_BARS * _BAR_PITCH, 20)
        self._poller = Poller(self, _POLL_MS, self._poll)

    def set_live(self, live: bool) -> None:
        self._poller.set_wanted(live)
        self.setVisible(live)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(self.palette().windowText())
            for bar in range(_BARS):
                is_lit = bar < self.lit_bars
                height = 8 + (self.height() - 8) * bar / (_BARS - 1) if is_lit else 4
                painter.setOpacity(1 if is_lit else 0.35)
                top = (self.height() - height) / 2
                painter.drawRoundedRect(QRectF(bar * _BAR_PITCH, top, 4, height), 2, 2)

    def _poll(self) -> None:
        lit_bars = round(self._controls.level * _BARS)
        # A room's noise wavers by a bar, and each repaint costs more than all the listening.
        if abs(lit_bars - self.lit_bars) > 1 or (self.lit_bars and not lit_bars):
            self.lit_bars = lit_bars
            self._poller.setInterval(_POLL_MS)
            self.update()
            self.moved.emit()
        else:
            self._poller.setInterval(min(self._poller.interval() + _POLL_MS // 2, _RESTING_POLL_MS))
