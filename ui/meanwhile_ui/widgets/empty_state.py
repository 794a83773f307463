"""What a list shows while it has nothing else."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from meanwhile_ui.widgets.icons import Icon
from meanwhile_ui.widgets.layout import column

_GAP = 6
_SIDE = 20


class EmptyState(QWidget):
    """It asks for no room. Where there is little, the picture goes, and then the advice."""

    def __init__(self, icon: str, title: str, advice: str) -> None:
        super().__init__()
        self._picture = Icon(icon, size=28)
        self._title, self._advice = QLabel(title), QLabel(advice)
        self._title.setObjectName("strong")
        self._advice.setProperty("tone", "quiet")
        for label in (self._title, self._advice):
            label.setTextFormat(Qt.TextFormat.PlainText)
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
            label.setWordWrap(True)
        parts = (self._picture, self._title, self._advice)
        layout = column(*parts, gap=_GAP, margins=(_SIDE, 0, _SIDE, 0))
        layout.setAlignment(self._picture, Qt.AlignmentFlag.AlignHCenter)
        layout.insertStretch(0, 1)
        layout.addStretch(1)
        self._middle = QWidget(self)  # in no layout, which would ask for room on its behalf
        self._middle.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def resizeEvent(self, event: QResizeEvent) -> None:
        room, width = self.height(), self.width() - 2 * _SIDE
        for part in (self._title, self._advice, self._picture):
            room -= max(part.heightForWidth(width), part.minimumHeight())
            part.setVisible(room >= 0)
            room -= _GAP
        self._middle.setGeometry(self.rect())
