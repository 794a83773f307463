"""Adding a plugin: a new one from the template, or files that were dropped or chosen."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from meanwhile_ui.plugins.backend import NameTakenError, PluginsBackend
from meanwhile_ui.plugins.parts import Note, Sheet, at_right
from meanwhile_ui.widgets.deliberate_button import DeliberateButton
from meanwhile_ui.widgets.fields import text_field
from meanwhile_ui.widgets.icons import Button
from meanwhile_ui.widgets.layout import column
from meanwhile_ui.widgets.listing import Listing
from meanwhile_ui.widgets.lists import chain_focus
from meanwhile_ui.widgets.text import Label, Paragraph, show_text

_RIGHTS = (
    "A plugin runs with your rights: it can read, change and send anything that you can. "
    "Install only what you trust."
)


class _Question(Sheet):
    def __init__(
        self, parent: QWidget, title: str, about: str, subject: QWidget, action: Button
    ) -> None:
        super().__init__(parent, title)
        self.note = Note()
        self.cancel_button = Button("Cancel", "close")
        self.cancel_button.clicked.connect(self.close)
        parts = (Label(title, style="title"), Paragraph(about), subject, self.note)
        layout = column(*parts, gap=10, margins=(20, 16, 20, 16))
        layout.addStretch(1)
        layout.addLayout(at_right(self.cancel_button, action))
        self.setLayout(layout)
        self.setMinimumWidth(380)
        self.resize(400, 220)
        chain_focus([subject, self.cancel_button, action])

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.LayoutRequest):
            # A window's own minimum takes no account of wrapped text.
            self.setMinimumHeight(max(self.heightForWidth(self.minimumWidth()), 0))
        return super().event(event)


class NewPluginQuestion(_Question):
    """Asks for a new plugin's name."""

    created = Signal(Path)

    def __init__(self, parent: QWidget, backend: PluginsBackend) -> None:
        self.entry = text_field("Name", placeholder="roll_dice")
        self.create_button = Button("Create", "plus", style="primary")
        about = "Name its first tool. The file opens in your editor, and each save works at once."
        super().__init__(parent, "New plugin", about, self.entry, self.create_button)
        self._backend = backend
        self.create_button.clicked.connect(self._create)
        self.entry.returnPressed.connect(self._create)
        self.entry.textChanged.connect(self._warn)
        self.entry.setFocus()

    def _warn(self, name: str) -> None:
        builtin = self._backend.replaced_builtin(name)
        warning = f"It would take the place of the built-in {builtin} plugin, and of all its tools."
        show_text(self.note, warning if builtin else "", "warning")

    def _create(self) -> None:
        if self.note.attempt(lambda: self.created.emit(self._backend.create(self.entry.text()))):
            self.close()


class InstallQuestion(_Question):
    """Asks whether to install the chosen files."""

    installed = Signal()

    def __init__(self, parent: QWidget, backend: PluginsBackend, paths: Sequence[Path]) -> None:
        self._files = Listing("Files to install", wraps=True)
        self._files.set_text("\n".join(map(str, paths)))
        self.install_button = DeliberateButton("Install", "download")
        title = "Install this plugin?" if len(paths) == 1 else "Install these plugins?"
        super().__init__(parent, title, _RIGHTS, self._files, self.install_button)
        self._backend, self._left = backend, list(paths)
        self._replaces = self._is_busy = False
        self.install_button.clicked.connect(self._begin)
        self.cancel_button.setFocus()

    def _begin(self) -> None:
        if not self._is_busy:
            self._is_busy = True
            self.note.follow(self._install())

    async def _install(self) -> None:
        """Stops at a name that is taken, which the next click replaces."""
        try:
            while self._left and isValid(self):
                replace, self._replaces = self._replaces, False
                await self._backend.install(self._left[0], replace=replace)
                del self._left[0]
        except NameTakenError:
            self._replaces = True
            raise
        finally:
            if isValid(self):
                self._show_what_is_left()

    def _show_what_is_left(self) -> None:
        self._is_busy = False
        if not self._left:
            self.installed.emit()
            self.close()
            return
        self._files.set_text("\n".join(map(str, self._left)))
        self.install_button.relabel("Replace" if self._replaces else "Install", "download")
        # Shown afresh, so that the second half of a double click replaces nothing.
        self.install_button.hide()
        self.install_button.show()


class DropCatcher(QObject):
    """Reports files that are dropped on the window."""

    dropped = Signal(list)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        window.setAcceptDrops(True)
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QDropEvent):  # entering and moving are kinds of it
            return False
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        if paths:
            event.setDropAction(Qt.DropAction.CopyAction)  # after a move, the source deletes it
            event.accept()
            if event.type() == QEvent.Type.Drop:
                self.dropped.emit(paths)
        return bool(paths)
