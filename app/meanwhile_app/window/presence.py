import asyncio
from collections import deque

from PySide6.QtWidgets import QApplication, QSystemTrayIcon

from meanwhile.system.threads import in_thread
from meanwhile_app.config.paths import RESOURCES
from meanwhile_app.host.notification_service import notify_desktop
from meanwhile_ui.tray import Tray
from meanwhile_ui.window import MainWindow

_TRAY_LOOKS = 15
_TRAY_LOOK_SECONDS = 2.0
_MOST_WAITING = 5
_PAUSE_SECONDS = 0.2


class Presence:
    """Meanwhile on the desktop, outside its window: the tray and notifications."""

    def __init__(self, window: MainWindow) -> None:
        self.tray: Tray | None = None
        self._window = window
        self._keep_in_tray = False
        self._waiting: deque[tuple[str, str]] = deque(maxlen=_MOST_WAITING)
        self._has_news = asyncio.Event()

    def is_hidden(self) -> bool:
        return not self._window.isVisible() or self._window.isMinimized()

    def keep_in_tray(self, wanted: bool) -> None:
        self._keep_in_tray = wanted
        self._find_tray()

    def notify(self, title: str, text: str) -> None:
        """Of a flood, only the latest are shown."""
        self._waiting.append((title, text))
        self._has_news.set()

    async def wait_for_tray(self) -> None:
        """At login, the desktop's panel may start later than we do."""
        for _ in range(_TRAY_LOOKS):
            if self._find_tray():
                return
            await asyncio.sleep(_TRAY_LOOK_SECONDS)

    async def deliver(self) -> None:
        icon = str(RESOURCES / "icons" / "meanwhile.svg")
        while await self._has_news.wait():
            self._has_news.clear()
            while self._waiting:
                title, text = self._waiting.popleft()
                if not await in_thread(notify_desktop, title, text, icon):
                    if self.tray:
                        self.tray.showMessage(title, text, self._window.windowIcon())
                    else:
                        QApplication.alert(self._window)
                await asyncio.sleep(_PAUSE_SECONDS)

    def close(self) -> None:
        if self.tray:
            self.tray.hide()

    def _find_tray(self) -> bool:
        if self.tray is None and QSystemTrayIcon.isSystemTrayAvailable():
            self.tray = Tray(self._window)
            self.tray.show()
        self._window.outlives_closing = self._keep_in_tray and self.tray is not None
        return self.tray is not None
