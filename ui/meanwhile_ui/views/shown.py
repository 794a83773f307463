from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from meanwhile_ui.widgets.icons import Button
from meanwhile_ui.widgets.layout import column
from meanwhile_ui.widgets.markdown import MarkdownView

_GLANCE = 260


class _Clipped(MarkdownView):
    def __init__(self, glance: int) -> None:
        self.glance = glance
        self.limit: int | None = glance
        super().__init__()

    @property
    def overflows(self) -> bool:
        return super().heightForWidth(self.width()) > self.glance

    def heightForWidth(self, width: int) -> int:
        height = super().heightForWidth(width)
        return min(height, self.limit or height)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.verticalScrollBar().setValue(0)  # before it had a size, Qt scrolled to the cursor


class Shown(QWidget):
    """What a call shows on its card: the top of it, until the user asks for all."""

    def __init__(self, glance: int = _GLANCE) -> None:
        super().__init__()
        self.view = _Clipped(glance)
        self.more_button = Button("Show all", "unfold", style="small")
        self.more_button.clicked.connect(self._toggle)
        self.setLayout(column(self.view, self.more_button, gap=4))

    def display(self, markdown: str) -> None:
        self.view.display(markdown)
        self.more_button.setVisible(self.view.overflows)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.more_button.setVisible(self.view.overflows)

    def _toggle(self) -> None:
        self.view.limit = None if self.view.limit else self.view.glance
        self.view.updateGeometry()
        self.more_button.relabel(
            *(("Show all", "unfold") if self.view.limit else ("Show less", "fold"))
        )
