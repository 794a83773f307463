from pathlib import Path

from PySide6.QtCore import QByteArray, QPoint, QSettings

from meanwhile_ui.overlay.floating import FloatingWindow
from meanwhile_ui.window import MainWindow


class WindowState:
    """The windows' places and the first-run flag, kept between runs. Damaged values are ignored."""

    def __init__(self, path: Path) -> None:
        self._file = QSettings(str(path), QSettings.Format.IniFormat)

    @property
    def guide_has_ended(self) -> bool:
        return self._file.contains("guide_has_ended")

    def attend(self, window: MainWindow) -> None:
        """Give the window its last layout, and note the one that it is left in."""
        if isinstance(geometry := self._file.value("geometry"), QByteArray):
            window.restoreGeometry(geometry)  # Qt brings it back from a screen that has gone
        if (share := str(self._file.value("side_percent"))).isdecimal() and 0 < int(share) < 100:
            window.body.side_percent = int(share)
        window.put_away.connect(
            lambda: self._note(
                geometry=window.saveGeometry(), side_percent=window.body.side_percent
            )
        )
        window.guide.ended.connect(lambda: self._note(guide_has_ended=True))

    def attend_overlay(self, overlay: FloatingWindow) -> None:
        if isinstance(anchor := self._file.value("overlay_anchor"), QPoint):
            overlay.anchor = anchor
        overlay.dragged.connect(lambda: self._note(overlay_anchor=overlay.anchor))

    def _note(self, **values: object) -> None:
        for name, value in values.items():
            self._file.setValue(name, value)
        self._file.sync()
