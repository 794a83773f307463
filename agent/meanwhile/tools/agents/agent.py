import asyncio
import importlib
import logging
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from meanwhile.system.errors import MeanwhileError
from meanwhile.system.threads import in_thread
from meanwhile.tools.agents.requests import offers_of
from meanwhile.tools.context import RunContext
from meanwhile.tools.servers.files import Entry
from meanwhile.tools.servers.hosted import Hosted
from meanwhile.tools.servers.launch import Launch, MissingInputError
from meanwhile.tools.servers.process import find_program
from meanwhile.tools.servers.saved_state import Project, SavedState
from meanwhile.tools.source import Offer, Services
from meanwhile.tools.tool_result import ToolResult

if TYPE_CHECKING:
    from meanwhile.tools.agents.conversation import Conversation

log = logging.getLogger(__name__)

CONVERSATION_LASTS = 8 * 3600.0
"""Seconds without a request after which the next one starts afresh."""
PROJECTS_KEPT = 50


class CodingAgent(Hosted):
    """An agent in a file, and its conversation in each folder. It runs only once it has a task."""

    def __init__(
        self,
        entry: Entry,
        saved_state: SavedState,
        services: Services,
        changed: Callable[[], None],
        see_off: Callable[[asyncio.Future[None]], None],
        everything: Callable[[], Iterable[Hosted]],
    ) -> None:
        """`see_off` gets a future for each process that is being ended."""
        super().__init__(entry, saved_state, services, changed)
        self.see_off = see_off
        self._everything = everything
        self._offers: list[Offer] = []
        self._offered_among: list[CodingAgent] = []
        self._conversations: dict[Path, Conversation] = {}
        self._preparing: asyncio.Task[Launch | None] | None = None

    @property
    def offers(self) -> list[Offer]:
        agents = [e for e in self._everything() if isinstance(e, CodingAgent) and e._in_use]
        if agents != self._offered_among:
            origin = f"the agent {self.entry.name} in {self.path}"
            self._offers = offers_of(self, agents, origin, self._services) if self in agents else []
            self._offered_among = agents
        return self._offers

    @property
    def title(self) -> str:
        return self.entry.name

    @property
    def own_folder(self) -> Path | None:
        launch = self._in_use
        return launch.cwd.resolve() if launch and launch.has_own_folder else None

    @property
    def folders(self) -> list[Path]:
        return [Path(each) for each in self._projects]

    @property
    def working_in(self) -> list[Path]:
        return [folder for folder, each in self._conversations.items() if each.is_working]

    @property
    def talked_at(self) -> dict[Path, float]:
        since = time.time() - CONVERSATION_LASTS
        return {Path(k): each.used_at for k, each in self._projects.items() if each.used_at > since}

    @property
    def _projects(self) -> dict[str, Project]:
        return self._saved_state[self.name].projects

    async def ask(self, task: str, folder: Path, ctx: RunContext) -> ToolResult[Any]:
        module = await in_thread(_import_sdk)
        if (launch := await self._launch()) is None:
            why = self._request() if self.needs else self.error
            return ToolResult(say=why or f"{self.title} is no longer in use.", failed=True)
        if folder not in self._conversations:
            self._conversations[folder] = module.Conversation(self.title, folder, launch, self)
        return await self._conversations[folder].ask(task, ctx)

    async def check(self) -> None:
        """Start it, greet it and end it. A fault becomes its `error`."""
        if launch := await self._launch():
            module = await in_thread(_import_sdk)
            connection = module.Connection(launch, self._printed)
            try:
                await connection.start()
            except MeanwhileError as error:
                self.take_failure(str(error))
            finally:
                await connection.stop()

    async def started(self) -> None:
        if self._preparing:
            await asyncio.wait([self._preparing])

    def refresh(self, *, restart: bool = False) -> None:
        super().refresh(restart=restart)
        if restart and self._projects:
            self._save(dict.fromkeys(self._projects, Project()))

    def close(self) -> None:
        conversations, self._conversations = self._conversations, {}
        self._in_use = self._preparing = None
        for each in conversations.values():
            each.close()

    def session_in(self, folder: Path) -> str:
        return self._projects[str(folder)].session if folder in self.talked_at else ""

    def remember(self, folder: Path, session: str) -> None:
        if folder in self._conversations:
            others = [each for each in self._projects.items() if each[0] != str(folder)]
            latest = Project(session=session, used_at=time.time())
            self._save({**dict(others[1 - PROJECTS_KEPT :]), str(folder): latest})

    def take_output(self, text: str) -> None:
        self._printed(text)

    def take_failure(self, reason: str | None) -> str:
        printed = self._last_words() if reason else ""
        if self._in_use:
            self._failure = reason and f"{self._failed(reason)}\n{printed}".strip()
            self._announce()
        return printed

    def _use(self, launch: Launch | None) -> None:
        self._preparing = asyncio.create_task(self._prepare(launch)) if launch else None

    async def _launch(self) -> Launch | None:
        """One that was not ready is tried again: its program may have been installed since."""
        await self.started()
        if self._preparing and not self._preparing.result():
            self._use(self._in_use)
            await self.started()
        return await asyncio.shield(self._preparing) if self._preparing else None

    async def _prepare(self, allowed: Launch) -> Launch | None:
        launch, fault = None, None
        try:
            launch = await in_thread(self._filled_in, allowed)
        except MeanwhileError as error:
            fault = error
        if self._preparing is asyncio.current_task():
            self.needs = "input" if isinstance(fault, MissingInputError) else None
            self._lack = str(fault)
            self._failure = self._failed(fault) if fault and not self.needs else None
            self._announce()
        return launch

    def _filled_in(self, allowed: Launch) -> Launch:
        launch = allowed.ready(self.credentials)
        find_program(launch)
        return launch

    def _save(self, projects: dict[str, Project]) -> None:
        try:
            self._saved_state.update(self.name, projects=projects)
        except MeanwhileError as error:
            log.warning("%s", error)


def _import_sdk() -> Any:
    """It takes a second, so it waits until an agent is used."""
    return importlib.import_module("meanwhile.tools.agents.conversation")
