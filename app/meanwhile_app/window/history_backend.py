"""The store, as the window's history browser needs it."""

from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from meanwhile.core.events import Event
from meanwhile.session.store.conversations import Conversation
from meanwhile.session.store.markdown import as_markdown
from meanwhile.session.store.store import Store
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.text_files import replace_file
from meanwhile.system.threads import in_thread
from meanwhile_ui.history.backend import ExportFormat, HistoryError
from meanwhile_ui.window import MainWindow

if TYPE_CHECKING:
    from meanwhile_ui.history.browser import HistoryBrowser


@asynccontextmanager
async def history_for(window: MainWindow, path: Path) -> AsyncIterator[None]:
    """Makes the window's History button work. Nothing is built or opened until it is pressed."""
    backend = StoredHistory(path)

    @cache
    def browser() -> "HistoryBrowser":
        from meanwhile_ui.history.browser import HistoryBrowser

        made = HistoryBrowser(backend)
        made.setWindowIcon(window.windowIcon())
        window.closed.connect(made.close)
        return made

    window.header.history_button.clicked.connect(lambda: browser().present())
    try:
        yield
    finally:
        if browser.cache_info().currsize:
            await browser().settled()
        await backend.close()


class StoredHistory:
    """It has a connection of its own, so that a job's journal never queues behind browsing."""

    def __init__(self, path: Path) -> None:
        self._store = Store(path)
        self._conversations = self._store.conversations

    async def close(self) -> None:
        await self._store.close()

    async def find(self, query: str, limit: int, before: int | None) -> Sequence[Conversation]:
        with _explained():
            return await self._conversations.find(query, limit=limit, before=before)

    async def events(self, conversation_id: int) -> Sequence[Event]:
        with _explained():
            return await self._conversations.events(conversation_id)

    async def export(self, conversation_id: int, file: Path, form: ExportFormat) -> None:
        with _explained():
            if form == "markdown":
                text = await in_thread(as_markdown, await self.events(conversation_id))
            else:
                lines = await self._conversations.lines(conversation_id)
                text = "".join(f"{line}\n" for line in lines)
            await in_thread(self._write, file, text)

    async def delete(self, conversation_id: int) -> None:
        with _explained():
            await self._conversations.delete(conversation_id)

    async def delete_all(self) -> None:
        with _explained():
            await self._conversations.delete_all()

    def _write(self, file: Path, text: str) -> None:
        try:
            if file.exists() and file.samefile(self._store.database.path):
                raise HistoryError(f"{file} is the store itself. Export to another file.")
            replace_file(file, text.encode())
        except OSError as error:
            raise HistoryError(
                f"Could not write {file}: {error.strerror}. Export to another place."
            ) from error


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except HistoryError:
        raise
    except Exception as error:
        raise HistoryError(str(MeanwhileError.wrap(error, "The history failed"))) from error
