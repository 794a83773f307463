from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QStandardPaths, Qt, Signal
from PySide6.QtWidgets import QFileDialog, QToolButton, QWidget

from meanwhile_ui import theme
from meanwhile_ui.history.backend import ExportFormat, Summary

_SUFFIXES = {"Markdown (*.md)": ".md", "JSON lines (*.jsonl)": ".jsonl"}
_FORMS: dict[str, ExportFormat] = {".md": "markdown", ".jsonl": "json_lines", ".json": "json_lines"}


class ExportDialog(QFileDialog):
    """Asks where to export to, and in which form."""

    chosen = Signal(Path, str)
    """The file, which may exist, and its `ExportFormat`."""

    def __init__(self, parent: QWidget, summary: Summary, folder: Path | None) -> None:
        documents = QStandardPaths.StandardLocation.DocumentsLocation
        start = str(folder or QStandardPaths.writableLocation(documents))
        super().__init__(parent, "Export conversation", start)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        # Qt would ask about that in a nested event loop.
        self.setOption(QFileDialog.Option.DontConfirmOverwrite)
        self.setNameFilters(list(_SUFFIXES))
        self.selectFile(f"Meanwhile {datetime.fromtimestamp(summary.started_at):%Y-%m-%d %H%M}")
        self.fileSelected.connect(self._choose)
        if theme.system_is_dark():
            # Qt's own dialog has black arrows, or an icon theme's white ones. Both show on grey.
            for button in self.findChildren(QToolButton):
                button.setStyleSheet("background: #8c8c98; border-radius: 4px; padding: 3px;")

    def _choose(self, name: str) -> None:
        """A suffix that the user typed counts for more than the filter."""
        file = Path(name)
        suffix = _SUFFIXES.get(self.selectedNameFilter(), ".md")
        if not file.suffix:
            file = file.with_suffix(suffix)
        self.chosen.emit(file, _FORMS.get(file.suffix.lower(), _FORMS[suffix]))
