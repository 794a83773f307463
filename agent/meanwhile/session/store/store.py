from pathlib import Path

from meanwhile.session.store.conversations import Conversations
from meanwhile.session.store.database import Database
from meanwhile.session.store.jobs import JobStore
from meanwhile.session.store.scripts import Scripts

FILE_NAME = "meanwhile.sqlite3"


class Store:
    """One run's use of the file, which is opened, or made, by the first request.

    No method blocks the event loop, and each may raise `StoreError`. What this run has begun or
    claimed is its own until `close`, or until the process dies.
    """

    def __init__(self, path: Path) -> None:
        self.database = Database(path.resolve())
        self.conversations = Conversations(self.database)
        self.jobs = JobStore(self.database)
        self.scripts = Scripts(self.database)

    async def __aenter__(self) -> "Store":
        try:
            await self.open()
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def open(self) -> None:
        """Learn now, not at the first request, whether the file can be used."""
        await self.database.read(lambda _: None)

    async def close(self) -> None:
        """Finish the requests that have been made, and leave the open jobs to a successor."""
        await self.database.close()
