from functools import cache
from pathlib import Path

from PySide6.QtCore import QDir, QEvent, Qt
from PySide6.QtGui import QColor, QIcon, QKeySequence, QPainter, QPaintEvent, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QFrame, QPushButton

from meanwhile_ui.models.marks import Mark, Tone
from meanwhile_ui.widgets.layout import set_tone

_PREFIX = "icons"
_BUTTON_ICON = 16


def use_icons(folder: Path) -> None:
    QDir.setSearchPaths(_PREFIX, [str(folder)])


@cache
def _outline(name: str) -> QSvgRenderer:
    return QSvgRenderer(f"{_PREFIX}:{name}.svg")


@cache
def drawing(name: str, colour: str, size: int, scale: float) -> QPixmap:
    pixmap = QPixmap(round(size * scale), round(size * scale))
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        _outline(name).render(painter)
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceIn)
        painter.fillRect(pixmap.rect(), QColor(colour))
    pixmap.setDevicePixelRatio(scale)
    return pixmap


class Icon(QFrame):
    """Line drawings in the colour of the text around them, sharp at any scale."""

    def __init__(
        self, name: str = "dot", *, size: int = 16, padding: int = 0, tone: Tone = "quiet"
    ) -> None:
        super().__init__()
        self._name, self._size, self._padding = name, size, padding
        self.setProperty("tone", tone)
        self.setFixedSize(size + 2 * padding, size + 2 * padding)

    def display(self, mark: Mark) -> None:
        set_tone(self, mark.tone)
        self.setAccessibleName(mark.words)
        if mark.icon != self._name:
            self._name = mark.icon
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colour = self.palette().windowText().color().name()
        picture = drawing(self._name, colour, self._size, self.devicePixelRatioF())
        with QPainter(self) as painter:
            painter.drawPixmap(self._padding, self._padding, picture)


class Button(QPushButton):
    """A button whose words still name it to a screen reader when only its icon shows."""

    def __init__(
        self, words: str, icon: str, *, icon_only: bool = False, style: str = "", keys: str = ""
    ) -> None:
        super().__init__()
        self._words, self._icon, self._icon_only, self._keys = words, icon, icon_only, keys
        self.setObjectName(style)
        self.setFlat(icon_only)
        self.setAutoDefault(True)  # so that Enter presses it, as Space does
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self._draw()

    def relabel(self, words: str, icon: str) -> None:
        if (words, icon) != (self._words, self._icon):
            self._words, self._icon = words, icon
            self._draw()

    def set_icon_only(self, icon_only: bool) -> None:
        if icon_only != self._icon_only:
            self._icon_only = icon_only
            self._draw()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._draw_icon()

    def _draw(self) -> None:
        # Qt has no setting for the gap after an icon.
        self.setText("" if self._icon_only else f" {self._words}")
        self.setAccessibleName(self._words)
        keys = QKeySequence(self._keys).toString(QKeySequence.SequenceFormat.NativeText)
        self.setToolTip(f"{self._words} ({keys})" if keys else self._words)
        self._draw_icon()

    def _draw_icon(self) -> None:
        colour = (
            self.palette().color(QPalette.ColorGroup.Active, QPalette.ColorRole.ButtonText).name()
        )
        icon = QIcon()
        for scale in (1, 2, 3):
            icon.addPixmap(drawing(self._icon, colour, _BUTTON_ICON, scale))
        self.setIcon(icon)
