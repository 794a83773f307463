import asyncio
import secrets
from collections.abc import Callable, Sequence
from functools import partial

from filelock import FileLock, Timeout

from meanwhile.core.bus import EventBus
from meanwhile.core.conductor.facts import CallOrdered
from meanwhile.core.events import Problem, ProblemSolved, ToolCallUpdated, ToolUpdate
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.threads import in_thread
from meanwhile.tools.injected.due_calls import DueCall, DueCalls
from meanwhile.tools.injected.workspace import Workspace

LOOK_EVERY = 1.0
"""Polling catches what a timer misses: sleep, a changed clock, calls of other processes."""
YIELD_FOR = 3.0
"""A later session waits this long, so that the first (likely the window, which rings) runs it."""
_SOURCE = "scheduled calls"


class ScheduledCallRunner:
    """Starts a session's scheduled calls when they are due, and settles them when they end."""

    def __init__(
        self,
        workspace: Workspace,
        bus: EventBus,
        tools: Callable[[], Sequence[ToolSpec]],
        order: Callable[[CallOrdered], None],
    ) -> None:
        self._clock, self._due = workspace.clock, DueCalls(workspace)
        self._seniority_file = workspace.database.with_suffix(".lock")
        self._seniority = FileLock(self._seniority_file, thread_local=False)
        self._bus, self._tools, self._order = bus, tools, order
        self._running: dict[str, DueCall] = {}
        self._ended: list[tuple[DueCall, bool]] = []
        """Each with whether it failed."""
        self._idempotent: dict[str, bool] = {}
        """By tool. One that vanishes under its call is still known here."""
        self._wake = asyncio.Event()
        self._closing = False
        self._fault: str | None = None

    async def run(self) -> None:
        """Returns after `stop`, having put back the calls that had not ended."""
        while not self._closing:
            self._wake.clear()
            pause = await self._look()
            alarm = asyncio.get_running_loop().call_later(pause, self._wake.set)
            await self._wake.wait()
            alarm.cancel()
        try:
            await self._settle_ended()
            for call in self._running.values():
                await in_thread(self._due.put_back, call)
        except MeanwhileError as error:
            self._report(str(error))
        self._seniority.release()

    def stop(self) -> None:
        self._closing = True
        self._wake.set()

    def take(self, update: ToolUpdate) -> None:
        if isinstance(update, ToolCallUpdated) and update.is_terminal:
            cut_off = self._closing and update.status == "cancelled"
            if update.call_id in self._running and not cut_off:
                call = self._running.pop(update.call_id)
                self._ended.append((call, update.status == "error"))
            self._wake.set()  # any call may have scheduled another

    async def _look(self) -> float:
        """Returns how long to wait."""
        late_by = 0 if self._is_first() else YIELD_FOR
        try:
            await self._settle_ended()
            tools = {tool.name: tool.idempotent for tool in self._tools()}
            self._idempotent |= tools
            due = await in_thread(self._due.next_time, tools)
            if due is not None and due + late_by <= self._clock():
                self._start(await in_thread(self._due.take, tools, late_by))
        except MeanwhileError as error:
            self._report(str(error))
            return LOOK_EVERY
        self._report(None)
        if due is None:
            return LOOK_EVERY
        return min(LOOK_EVERY, max(0.02, due + late_by - self._clock()))

    def _is_first(self) -> bool:
        """Whether no session that is still open began before this one."""
        try:
            if not self._seniority.is_locked and self._seniority_file.parent.is_dir():
                self._seniority.acquire(blocking=False)
        except OSError as error:
            return not isinstance(error, Timeout)
        return True

    def _start(self, calls: list[DueCall]) -> None:
        # Setting the clock moves our start time on Linux, so our own calls can look abandoned.
        ours = {call.id for call in self._running.values()} | {call.id for call, _ in self._ended}
        for call in (each for each in calls if each.id not in ours):
            call_id = f"due_{secrets.token_hex(6)}"
            self._running[call_id] = call
            if not self._closing:
                self._order(CallOrdered(call_id, call.tool, call.arguments, by="schedule"))

    async def _settle_ended(self) -> None:
        while self._ended:
            call, failed = self._ended[0]
            idempotent = self._idempotent[call.tool]
            if not await in_thread(
                partial(self._due.settle, call, failed=failed, idempotent=idempotent)
            ):
                message = (
                    f"The scheduled call of {call.tool} kept failing, and was given up. "
                    "If it was to repeat, set it again."
                )
                self._bus.dispatch(Problem(source=f"scheduled:{call.tool}", message=message))
            del self._ended[0]

    def _report(self, fault: str | None) -> None:
        if fault != self._fault:
            self._fault = fault
            self._bus.dispatch(
                Problem(source=_SOURCE, message=fault) if fault else ProblemSolved(source=_SOURCE)
            )
