from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSplitter, QWidget

from meanwhile_ui.widgets.layout import column

_NARROW_BELOW = 720


class Body(QSplitter):
    """The conversation and the side panel: side by side where there is room, and else stacked."""

    def __init__(self, talk: QWidget, panel: QWidget) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=1)
        self.side_percent = 40
        """The panel's share of the width, as the user has dragged it."""
        self._stacked_percent = 50
        self._is_shared = False
        side = QFrame()
        side.setObjectName("side")
        side.setLayout(column(panel))
        talk.setMinimumWidth(380)
        side.setMinimumSize(300, 80)
        self.addWidget(talk)
        self.addWidget(side)
        self.splitterMoved.connect(self._note_drag)

    def fit(self, width: int) -> None:
        narrow = width < _NARROW_BELOW
        orientation = Qt.Orientation.Vertical if narrow else Qt.Orientation.Horizontal
        if orientation != self.orientation() or not self._is_shared:
            self._is_shared = True
            self.setOrientation(orientation)
            self._share()

    def when_stacked_give_panel(self, percent: int) -> None:
        if percent != self._stacked_percent:
            self._stacked_percent = percent
            self._share()

    @property
    def is_stacked(self) -> bool:
        return self.orientation() == Qt.Orientation.Vertical

    def _share(self) -> None:
        percent = self._stacked_percent if self.is_stacked else self.side_percent
        self.setSizes([100 * (100 - percent), 100 * percent])

    def _note_drag(self) -> None:
        if not self.is_stacked:
            self.side_percent = round(100 * self.sizes()[1] / sum(self.sizes()))
