import asyncio
import secrets
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

from filelock import FileLock, Timeout

from meanwhile.core.bus import EventBus
from meanwhile.core.conductor.facts import CallOrdered, UpcomingListed
from meanwhile.core.conductor.stock_replies import ASKS_LATER
from meanwhile.core.events import (
    Problem,
    ProblemSolved,
    ToolCallUpdated,
    ToolUpdate,
    Upcoming,
    UpcomingChanged,
)
from meanwhile.core.prompts import NOT_APPROVED
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.session import upcoming
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.masking import masked
from meanwhile.system.threads import in_thread
from meanwhile.tools.injected.due_calls import DueCall, DueCalls
from meanwhile.tools.injected.workspace import Workspace

LOOK_EVERY = 1.0
"""Polling catches what a timer misses: sleep, a changed clock, calls of other processes."""
YIELD_FOR = 3.0
"""A later session waits this long, so that the first (likely the window, which rings) runs it."""
PASSING_FAULTS = 2
"""A watcher may fail so often in a row untold, unless it runs `SELDOM`. Then it is told once."""
SELDOM = 3600.0
ASK_AGAIN = (3600.0, 86400.0)
"""Seconds until a call is put to the user again, after the first silence and after later ones."""
_SOURCE = "scheduled calls"

_Ending = Literal["done", "failed", "skipped", "unanswered"]
"""A series goes on after a call that failed or was skipped."""


class ScheduledCallRunner:
    """Starts a session's scheduled calls when they are due, and settles them when they end."""

    def __init__(
        self,
        workspace: Workspace,
        bus: EventBus,
        tools: Callable[[], Sequence[ToolSpec]],
        order: Callable[[CallOrdered | UpcomingListed], None],
    ) -> None:
        self._clock, self._due = workspace.clock, DueCalls(workspace)
        self._seniority_file = workspace.database.with_suffix(".lock")
        self._seniority = FileLock(self._seniority_file, thread_local=False)
        self._bus, self._tools, self._order = bus, tools, order
        self._running: dict[str, DueCall] = {}
        self._ended: list[tuple[DueCall, _Ending]] = []
        self._unanswered: set[int] = set()
        self._never_ran: set[str] = set()
        """Those of `_running` that were still to begin when the session closed."""
        self._idempotent: dict[str, bool] = {}
        """By tool. One that vanishes under its call is still known here."""
        self._upcoming: tuple[Upcoming, ...] = ()
        self._watch_faults: Counter[str] = Counter()
        self._watch_errors: dict[str, str] = {}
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
            for call_id, call in self._running.items():
                began = call.may_have_run or call_id not in self._never_ran
                is_in_doubt = began and not self._idempotent[call.tool]
                await in_thread(partial(self._due.put_back, call, may_have_run=is_in_doubt))
        except MeanwhileError as error:
            self._report(str(error))
        self._seniority.release()

    def stop(self) -> None:
        self._closing = True
        self._wake.set()

    def take(self, update: ToolUpdate) -> None:
        if isinstance(update, ToolCallUpdated) and update.is_terminal:
            self.end(update.call_id, update.status, "" if update.say else update.message)

    def end(self, call_id: str, status: str, message: str) -> None:
        is_refused = (status, message) == ("cancelled", NOT_APPROVED)
        if self._closing and status == "cancelled" and message != ASKS_LATER:
            if is_refused:
                self._never_ran.add(call_id)
        elif call := self._running.pop(call_id, None):
            if call.every:
                self._count_fault(call.public_id, message if status == "error" else "")
                if is_refused:  # it must not ask again in a minute
                    call = replace(call, every=max(call.every, SELDOM))
            self._ended.append((call, _ending(call, status, message)))
        self._wake.set()  # any call may have scheduled another

    def _count_fault(self, watcher: str, error: str) -> None:
        if error:
            self._watch_faults[watcher] += 1
            self._watch_errors[watcher] = error
        else:
            del self._watch_faults[watcher]
            self._watch_errors.pop(watcher, None)

    def _list(self, calls: list[DueCall]) -> None:
        items = upcoming.listed(calls, self._tools(), self._watch_errors)
        if items or self._upcoming:
            self._order(UpcomingListed(masked(items), self._clock()))
        if items != self._upcoming:
            self._upcoming = items
            self._bus.dispatch(UpcomingChanged(items=items))

    async def _look(self) -> float:
        """Returns how long to wait."""
        late_by = 0 if self._is_first() else YIELD_FOR
        tools = {tool.name: tool.idempotent for tool in self._tools()}
        self._idempotent |= tools
        pause, fault = LOOK_EVERY, None
        try:
            await self._settle_ended()
        except MeanwhileError as error:
            fault = str(error)
        try:
            calls = await in_thread(self._due.upcoming)
            self._list(calls)
            if waiting := self._not_ours([c for c in calls if c.tool in tools and not c.is_taken]):
                wait = waiting[0].due.timestamp() + late_by - self._clock()
                if wait <= 0:
                    await self._start_due(waiting, tools, late_by)
                pause = min(LOOK_EVERY, max(0.02, wait))
        except MeanwhileError as error:
            fault = str(error)
        self._report(fault)
        return pause

    async def _start_due(
        self, waiting: list[DueCall], tools: dict[str, bool], late_by: float
    ) -> None:
        try:
            self._start(await in_thread(self._due.take, tools, late_by))
        except MeanwhileError:
            # The disk may be full. What does no harm twice, such as a timer, runs unrecorded.
            due = [call for call in waiting if call.due.timestamp() <= self._clock()]
            self._start([call for call in due if tools[call.tool] and not late_by])
            raise

    def _is_first(self) -> bool:
        """Whether no session that is still open began before this one."""
        try:
            if not self._seniority.is_locked and self._seniority_file.parent.is_dir():
                self._seniority.acquire(blocking=False)
        except OSError as error:
            return not isinstance(error, Timeout)
        return True

    def _not_ours(self, calls: list[DueCall]) -> list[DueCall]:
        # Setting the clock moves our start time on Linux, so our own calls can look abandoned.
        ours = {call.id for call in self._running.values()} | {call.id for call, _ in self._ended}
        return [call for call in calls if call.id not in ours]

    def _start(self, calls: list[DueCall]) -> None:
        for call in self._not_ours(calls):
            call_id = f"due_{secrets.token_hex(6)}"
            self._running[call_id] = call
            if self._closing:
                self._never_ran.add(call_id)
            elif call.every:
                passing = 0 if call.every >= SELDOM else PASSING_FAULTS
                tells = self._watch_faults[call.public_id] == passing
                order = CallOrdered(call_id, call.tool, call.arguments, "schedule")
                self._order(replace(order, watcher=call.public_id, tells_fault=tells))
            else:
                order = CallOrdered(
                    call_id, call.tool, call.arguments, "schedule", call.may_have_run
                )
                self._order(order)

    async def _settle_ended(self) -> None:
        while self._ended:
            call, ending = self._ended[0]
            settle = partial(
                self._due.settle,
                call,
                failed=ending != "done",
                idempotent=self._idempotent[call.tool],
                may_ask=ending == "failed",
            )
            if ending == "unanswered":
                await in_thread(self._due.postpone, call, ASK_AGAIN[call.id in self._unanswered])
                self._unanswered.add(call.id)
            elif not await in_thread(settle):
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


def _ending(call: DueCall, status: str, message: str) -> _Ending:
    if status == "error":
        return "failed" if message else "skipped"  # a failure in the tool's own words is its news
    if (status, message) == ("cancelled", ASKS_LATER):
        return "unanswered"
    # Declining to repeat one turn of a series does not end the series.
    is_declined = (status, message) == ("cancelled", NOT_APPROVED) and call.may_have_run
    return "skipped" if is_declined else "done"
