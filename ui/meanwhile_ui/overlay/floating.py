from PySide6.QtCore import QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import (
    QGuiApplication,
    QHideEvent,
    QMouseEvent,
    QPainterPath,
    QRegion,
    QResizeEvent,
)
from PySide6.QtWidgets import QWidget

_ABOVE_EDGE = 48
_MOST_OF_SCREEN = 0.7
_CORNER = 14


def can_float() -> bool:
    """Wayland gives a new window the focus, and lets no program place one or keep it on top."""
    return not QGuiApplication.platformName().startswith("wayland")


def placed(size: QSize, anchor: QPoint | None, screens: list[QRect]) -> QRect:
    """Where a window of this size lies whole on one screen. `screens` has the primary first.

    `anchor` is the middle of its lower edge. On no screen, it gives way to the default place.
    """
    screen = next((each for each in screens if anchor is not None and each.contains(anchor)), None)
    if screen is None or anchor is None:
        screen = screens[0]
        anchor = QPoint(screen.center().x(), screen.bottom() - _ABOVE_EDGE)
    width = min(size.width(), screen.width())
    height = min(size.height(), int(screen.height() * _MOST_OF_SCREEN))
    left = min(max(anchor.x() - width // 2, screen.left()), screen.right() + 1 - width)
    return QRect(left, max(anchor.y() + 1 - height, screen.top()), width, height)


class FloatingWindow(QWidget):
    """A window above all others that never takes the focus. It grows upwards, and is dragged."""

    dragged = Signal()

    def __init__(self) -> None:
        kind = Qt.WindowType
        flags = kind.Tool | kind.FramelessWindowHint | kind.WindowStaysOnTopHint
        self._is_on_x11 = QGuiApplication.platformName() == "xcb"
        if self._is_on_x11:
            # A window manager may focus it despite the hint, or raise the main window with it.
            flags |= kind.X11BypassWindowManagerHint
        super().__init__(None, flags | kind.WindowDoesNotAcceptFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.setAttribute(Qt.WidgetAttribute.WA_MacAlwaysShowToolWindow)
        # X11 may have no compositor, so there a mask cuts the corners off.
        self.setAttribute(Qt.WidgetAttribute.WA_TranslucentBackground, not self._is_on_x11)
        self.setProperty("masked", self._is_on_x11)
        self.anchor: QPoint | None = None
        """The middle of its lower edge, once the user has moved it."""
        self._grip: QPoint | None = None
        self._was_moved = False

    @property
    def is_held(self) -> bool:
        return self._grip is not None

    def place(self, size: QSize) -> None:
        if self.is_held:
            return
        primary = QGuiApplication.primaryScreen()
        screens = [screen.availableGeometry() for screen in (primary, *QGuiApplication.screens())]
        self.setGeometry(placed(size, self.anchor, screens))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._grip, self._was_moved = event.globalPosition().toPoint() - self.pos(), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grip is not None:
            self._was_moved = True
            self.move(event.globalPosition().toPoint() - self._grip)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        was_held, self._grip = self.is_held, None
        if was_held and self._was_moved:
            screen = QGuiApplication.screenAt(event.globalPosition().toPoint()) or self.screen()
            room, area = screen.availableGeometry(), self.geometry()
            self.anchor = QPoint(
                min(max(area.left() + area.width() // 2, room.left()), room.right()),
                min(max(area.bottom(), room.top()), room.bottom()),
            )
            self.dragged.emit()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._grip = None  # its release would never come

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._is_on_x11:
            outline = QPainterPath()
            outline.addRoundedRect(self.rect(), _CORNER, _CORNER)
            outline.translate(-0.5, -0.5)  # a region takes a pixel by its corner, not its middle
            self.setMask(QRegion(outline.toFillPolygon().toPolygon()))
