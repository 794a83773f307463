"""What the browser needs from wherever conversations are kept."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Protocol

from meanwhile.core.events import Event

ExportFormat = Literal["markdown", "json_lines"]


class HistoryError(Exception):
    """Its message says what is wrong and what to do."""


class Summary(Protocol):
    """One conversation, as the history list shows it."""

    @property
    def id(self) -> int: ...
    @property
    def started_at(self) -> float: ...
    @property
    def first_words(self) -> str: ...
    @property
    def is_live(self) -> bool:
        """It is still going on, here or in another process."""

    @property
    def excerpt(self) -> str:
        """Text that a search matched."""


class HistoryBackend(Protocol):
    """Each may raise `HistoryError`."""

    async def find(self, query: str, limit: int, before: int | None) -> Sequence[Summary]:
        """The conversations that match, newest first, that are older than the id `before`."""

    async def events(self, conversation_id: int) -> Sequence[Event]: ...

    async def export(self, conversation_id: int, file: Path, form: ExportFormat) -> None: ...

    async def delete(self, conversation_id: int) -> None: ...

    async def delete_all(self) -> None:
        """All but those that are still going on."""
