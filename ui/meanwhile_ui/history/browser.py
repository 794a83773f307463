import asyncio
import os
from collections.abc import Callable, Coroutine
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QGuiApplication, QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from meanwhile_ui.history.backend import ExportFormat, HistoryBackend, HistoryError, Summary
from meanwhile_ui.history.export_dialog import ExportDialog
from meanwhile_ui.history.listing import date_of, title_of
from meanwhile_ui.history.reader import Reader, replay
from meanwhile_ui.history.style import style_sheet
from meanwhile_ui.history.view import EXPORT_KEYS, HistoryView
from meanwhile_ui.widgets.layout import column

PAGE = 100
_TYPING_MS = 200
_QUOTED = 60

Work = Callable[[], Coroutine[None, None, None]]


class HistoryBrowser(QWidget):
    """The history window: browse, search, export and delete. It needs a running asyncio loop."""

    def __init__(self, backend: HistoryBackend) -> None:
        super().__init__()
        self.view = HistoryView()
        self._backend = backend
        self._query = ""
        self._export_folder: Path | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._latest: dict[str, asyncio.Task[None]] = {}
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self.setWindowTitle("History")
        self.setMinimumSize(760, 420)
        self.resize(1080, 680)
        self.setLayout(column(self.view))
        self._follow_system_theme()
        self._connect()

    def present(self) -> None:
        """Show the window, or bring it forward, with what is stored now."""
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()
        self.view.notice.dismiss()
        self._focus_search()
        self._search()

    async def settled(self) -> None:
        """Wait for all that was asked of the archive."""
        while self._tasks:
            await asyncio.wait(self._tasks)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ApplicationPaletteChange:
            self._follow_system_theme()
        return super().event(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        self._typing.stop()
        for task in self._latest.values():
            task.cancel()
        super().closeEvent(event)

    def _connect(self) -> None:
        view = self.view
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system_theme)
        view.search.textChanged.connect(lambda: self._typing.start())
        view.search.returnPressed.connect(self._search)
        self._typing.timeout.connect(self._search)
        view.list.currentRowChanged.connect(self._open_chosen)
        view.more_button.clicked.connect(lambda: self._start(self._list_older, "list"))
        view.export_button.clicked.connect(self._ask_where)
        view.delete_button.clicked.connect(self._ask_to_delete)
        view.delete_all_button.clicked.connect(self._ask_to_delete_all)
        view.notice.left.connect(view.list.setFocus)
        for keys, owner, action in (
            (QKeySequence.StandardKey.Find, self, self._focus_search),
            (EXPORT_KEYS, self, self._ask_where),
            ("Esc", self, self._back_out),
            ("Ctrl+W", self, self.close),
            ("Down", view.search, view.list.setFocus),
            ("Del", view.list, self._ask_to_delete),
            ("Backspace", view.list, self._ask_to_delete),
        ):
            shortcut = QShortcut(QKeySequence(keys), owner)
            if owner is not self:
                shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)
            shortcut.activated.connect(action)

    def _follow_system_theme(self) -> None:
        # On the view alone, so that the file dialog keeps the system's look.
        if (sheet := style_sheet()) != self.view.styleSheet():
            self.view.setStyleSheet(sheet)

    def _focus_search(self) -> None:
        self.view.search.setFocus()
        self.view.search.selectAll()

    def _back_out(self) -> None:
        if self.view.notice.isVisible():
            self.view.notice.dismiss()
        elif self.view.search.text():
            self.view.search.clear()
        else:
            self.close()

    def _start(self, work: Work, replaces: str = "") -> None:
        """Reading replaces earlier reading of its kind, so that no stale answer is drawn."""
        task = asyncio.create_task(self._report_failure(work))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        if replaces:
            self._cancel(replaces)
            self._latest[replaces] = task

    def _cancel(self, kind: str) -> None:
        if task := self._latest.pop(kind, None):
            task.cancel()

    async def _report_failure(self, work: Work) -> None:
        try:
            await work()
        except HistoryError as error:
            self.view.notice.warn(str(error))
            if self.view.reader is None:
                self.view.show_empty("failed")

    # Browsing

    def _search(self) -> None:
        self._typing.stop()
        self._start(self._list, "list")

    async def _list(self, row: int = 0, at_least: int = 0) -> None:
        query, count = self.view.search.text().strip(), max(at_least, PAGE)
        found = await self._backend.find(query, count + 1, None)
        self._query = query
        self.view.list.display(found[:count], row)
        self.view.more_button.setVisible(len(found) > count)
        self.view.delete_all_button.setEnabled(any(not each.is_live for each in found))
        self._open_chosen()

    async def _list_older(self) -> None:
        listing = self.view.list
        found = await self._backend.find(self._query, PAGE + 1, listing.summaries[-1].id)
        first_new = listing.count()
        listing.extend(found[:PAGE])
        if found:
            listing.setCurrentRow(first_new)
        listing.setFocus()
        self.view.more_button.setVisible(len(found) > PAGE)

    def _open_chosen(self) -> None:
        self.view.notice.withdraw_question()
        if summary := self.view.list.chosen:
            self.view.show_heading(summary)
            self._start(partial(self._read, summary), "read")
        else:
            self._cancel("read")
            self.view.show_empty("no match" if self._query else "none")

    async def _read(self, summary: Summary) -> None:
        self.view.show_reader(Reader(await replay(await self._backend.events(summary.id))))

    # Deleting

    def _ask_to_delete(self) -> None:
        summary = self.view.list.chosen
        if summary and summary.is_live:
            self.view.notice.warn("This conversation is still going on. Delete it once it is over.")
        elif summary:
            title = title_of(summary)
            quoted = f"{title[:_QUOTED]}…" if len(title) > _QUOTED else title
            self._ask_before(
                f"Delete “{quoted}” ({date_of(summary)})?",
                "Delete",
                partial(self._backend.delete, summary.id),
            )

    def _ask_to_delete_all(self) -> None:
        hidden = ", including those that this search hides" if self._query else ""
        question = f"Delete all earlier conversations{hidden}?"
        self._ask_before(question, "Delete all", self._backend.delete_all)

    def _ask_before(self, question: str, yes: str, deletion: Work) -> None:
        async def delete() -> None:
            await deletion()
            listing = self.view.list
            self._start(partial(self._list, max(listing.currentRow(), 0), listing.count()), "list")

        text = f"{question} This cannot be undone."
        self.view.notice.ask(text, yes, "trash", partial(self._start, delete))

    # Exporting

    def _ask_where(self) -> None:
        if summary := self.view.list.chosen:
            dialog = ExportDialog(self, summary, self._export_folder)
            dialog.chosen.connect(partial(self._export_to, summary))
            dialog.open()

    def _export_to(self, summary: Summary, file: Path, form: ExportFormat) -> None:
        async def export() -> None:
            await self._backend.export(summary.id, file, form)
            self.view.notice.tell(f"Exported to {file}")

        self._export_folder = file.parent
        if os.path.lexists(file):
            question = f"{file} exists. Replace it?"
            self.view.notice.ask(question, "Replace", "export", partial(self._start, export))
        else:
            self._start(export)
