from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QIcon, QPainter
from PySide6.QtWidgets import QMenu, QSystemTrayIcon

from meanwhile_ui import theme
from meanwhile_ui.models.marks import Mark
from meanwhile_ui.widgets.icons import drawing
from meanwhile_ui.window import MainWindow

_SIZE = 64
_BADGE = QRect(22, 22, 42, 42)
_GLYPH = 32


class Tray(QSystemTrayIcon):
    """The icon in the tray. A badge's shape tells the state, and its menu says it in words."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        self._mark: Mark | None = None
        composer = window.composer
        self.menu = menu = QMenu(window)
        menu.setAccessibleName("Meanwhile")
        self._status = menu.addAction("")
        self._status.setEnabled(False)
        menu.addSeparator()
        menu.addAction("Show Meanwhile").triggered.connect(window.present)
        self._talk = menu.addAction("Talk")
        self._talk.triggered.connect(composer.talk_button.click)
        self._mute, self._quiet = menu.addAction("Mute"), menu.addAction("Quiet mode")
        for action, button in (
            (self._mute, composer.mute_button),
            (self._quiet, composer.quiet_button),
        ):
            action.setCheckable(True)
            action.triggered.connect(button.click)
        menu.addAction("Stop speaking").triggered.connect(composer.stop_button.click)
        menu.addSeparator()
        menu.addAction("Settings…").triggered.connect(self._open_settings)
        menu.addAction("Quit").triggered.connect(window.quit)
        self.setContextMenu(menu)
        self.activated.connect(self._take_click)
        self.messageClicked.connect(window.present)
        window.status_changed.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        session = self._window.session
        mark, hint = session.status
        self._window.composer.refresh()  # its buttons do the work, and are not drawn while hidden
        self._mute.setChecked(session.is_muted)
        self._quiet.setChecked(session.is_quiet)
        self._status.setText(mark.words)
        self._talk.setVisible(session.way.name in ("conversation", "wake-word"))
        self.setToolTip(f"Meanwhile: {mark.words}" + (f". {hint}" if session.is_waiting else ""))
        if mark != self._mark:
            self._mark = mark
            self.setIcon(_badged(self._window.windowIcon(), mark))

    def _take_click(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        if reason == QSystemTrayIcon.ActivationReason.Trigger:
            self._window.present()

    def _open_settings(self) -> None:
        self._window.present()
        self._window.settings.open()


def _badged(icon: QIcon, mark: Mark) -> QIcon:
    picture = icon.pixmap(_SIZE).scaled(
        _SIZE, _SIZE, mode=Qt.TransformationMode.SmoothTransformation
    )
    picture.setDevicePixelRatio(1)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.DARK[mark.tone]))
        painter.drawEllipse(_BADGE)
        inset = _BADGE.left() + (_BADGE.width() - _GLYPH) // 2
        painter.drawPixmap(inset, inset, drawing(mark.icon, theme.DARK["side"], _GLYPH, 1))
    return QIcon(picture)
