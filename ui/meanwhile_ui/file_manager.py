import subprocess
import sys
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, QUrl, Signal
from PySide6.QtGui import QDesktopServices

_POLL_MS = 250


class FolderOpener(QObject):
    """Showing a folder in the system's file manager, and finding out when that fails."""

    failed = Signal(str)

    def __init__(self, folder: Path, parent: QObject) -> None:
        super().__init__(parent)
        self._folder = folder.absolute()
        self._launchers: list[subprocess.Popen[bytes]] = []
        self._watch = QTimer(self, interval=_POLL_MS)
        self._watch.timeout.connect(self._check_launchers)

    def open(self) -> None:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            self.failed.emit(f"Could not create the folder {self._folder}: {error.strerror}.")
            return
        if sys.platform == "linux":
            self._launch_xdg_open()
        elif not QDesktopServices.openUrl(QUrl.fromLocalFile(self._folder)):
            self._report_no_file_manager()

    def _launch_xdg_open(self) -> None:
        # Qt reports success as soon as xdg-open starts, even if that finds no file manager.
        try:
            launcher = subprocess.Popen(
                ["xdg-open", self._folder],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        except OSError:
            self._report_no_file_manager()
        else:
            self._launchers.append(launcher)
            self._watch.start()

    def _check_launchers(self) -> None:
        for launcher in [one for one in self._launchers if one.poll() is not None]:
            self._launchers.remove(launcher)
            if launcher.returncode:
                self._report_no_file_manager()
        if not self._launchers:
            self._watch.stop()

    def _report_no_file_manager(self) -> None:
        self.failed.emit(f"No file manager opened. Put your plugins in {self._folder}")
