"""Keeps ways back and the marks of outside text for later runs, beside the plugins' data."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import asdict
from functools import partial

from meanwhile.core.conductor import stock_replies
from meanwhile.core.conductor.commands import ForgetChange, KeepChange, Keeping, KeepMarks
from meanwhile.core.conductor.facts import PastRecalled
from meanwhile.core.conductor.undo import CHANGES_KEPT
from meanwhile.core.tool_spec import Change, WayBack
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.threads import in_thread
from meanwhile.tools.injected.storage import Storage
from meanwhile.tools.injected.workspace import Workspace

log = logging.getLogger(__name__)

KEPT_FOR = 24 * 3600
"""Seconds. A way back may hold what the user had deleted, so it does not stay for good."""
CLOSE_PATIENCE = 2.0


class ChangeLog:
    """Stores what the conductor wants kept, in order and off the event loop."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        # No plugin can have these names.
        self._changes = Storage(workspace, "/changes")
        self._marks = Storage(workspace, "/marks")
        self._stored: set[str] = set()
        self._in_order = asyncio.Lock()
        self._writing: set[asyncio.Task[None]] = set()

    async def recall(self) -> PastRecalled:
        try:
            return await in_thread(self._read)
        except MeanwhileError as error:
            log.warning("Earlier changes cannot be undone: %s", error)
            return PastRecalled((), ())

    def keep(self, command: Keeping) -> None:
        task = asyncio.create_task(self._in_turn(partial(self._write, command)))
        self._writing.add(task)
        task.add_done_callback(self._writing.discard)

    async def claim(self, call_id: str) -> None:
        """Forget a change before its way back runs, so that no other run undoes it too."""
        await self._in_turn(partial(self._claim, call_id))

    async def close(self) -> None:
        if self._writing:
            await asyncio.wait(self._writing, timeout=CLOSE_PATIENCE)

    async def _in_turn(self, work: Callable[[], None]) -> None:
        async with self._in_order:
            await in_thread(work)

    def _read(self) -> PastRecalled:
        if not self._workspace.database.exists():
            return PastRecalled((), ())
        changes = []
        for call_id in self._changes:
            row = self._changes.get(call_id)
            if row and row["at"] > self._workspace.clock() - KEPT_FOR:
                way_back = row["way_back"] and WayBack(**row["way_back"])
                changes.append(Change(call_id, row["tool"], way_back))
                self._stored.add(call_id)
            else:
                self._changes.pop(call_id, None)
        return PastRecalled(tuple(changes), tuple(" ".join(self._marks).split()))

    def _write(self, command: Keeping) -> None:
        try:
            match command:
                case KeepChange(change):
                    self._store(change)
                case ForgetChange(call_id) if call_id in self._stored:
                    self._changes.pop(call_id, None)
                case KeepMarks(marks) if marks:
                    self._marks[" ".join(marks)] = None
        except (MeanwhileError, TypeError) as error:
            log.warning("Could not keep a change for later runs: %s", error)

    def _store(self, change: Change) -> None:
        earlier = list(self._changes) if self._workspace.database.exists() else []
        # A change with no way back matters only as what stands in front of older ones.
        if change.way_back or earlier:
            for call_id in earlier[:-CHANGES_KEPT]:
                self._changes.pop(call_id, None)
                self._stored.discard(call_id)
            self._changes[change.call_id] = asdict(change) | {"at": self._workspace.clock()}
            self._stored.add(change.call_id)

    def _claim(self, call_id: str) -> None:
        if call_id in self._stored:
            try:
                del self._changes[call_id]
            except KeyError:
                raise MeanwhileError(stock_replies.ALREADY_UNDONE) from None
            self._stored.remove(call_id)
