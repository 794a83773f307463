"""A script on its way: replays its journal, then begins the steps that its driver allows."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from meanwhile.core import script_prompts
from meanwhile.scripts.data import answer_from
from meanwhile.scripts.journal import Began, ClockRead, Ended, Entry, Launched
from meanwhile.scripts.limits import MAX_DATA_CHARACTERS, ScriptError, ScriptLimits
from meanwhile.scripts.program import Program
from meanwhile.scripts.sandbox import Request, Sandbox
from meanwhile.scripts.waits import deadline_of, sleep_until
from meanwhile.system.threads import in_thread
from meanwhile.tools.results import error_text
from meanwhile.tools.source import Outcome

Record = Callable[[Sequence[Entry]], Awaitable[None]]
"""Adds to the journal in the order of its calls, and returns once the entries are safe."""


@dataclass(frozen=True)
class Attempt:
    """One try at a step, and how far an earlier run got with it."""

    step: Began
    past: Literal["new", "waited", "launched"]
    """How far earlier attempts at this step got. One that was launched may have run."""
    launch: Callable[[], Awaitable[None]]
    """To be awaited just before the tool starts."""


Perform = Callable[[Attempt], Awaitable[Outcome | None]]
"""Runs a tool. None puts the step off: it did not run, and is the next to `begin`."""


@dataclass(frozen=True)
class Script:
    """A program with the seed and limits that make its replay exact."""

    program: Program
    seed: int
    """For the script's `random`."""
    limits: ScriptLimits


class Run:
    """A running script. Enter it, then call `advance`, `begin` and `settle` until `done`."""

    def __init__(
        self, script: Script, journal: Sequence[Entry], record: Record, perform: Perform
    ) -> None:
        self._sandbox = Sandbox(script.program, script.seed, script.limits, self._read_clock)
        self._record, self._perform = record, perform
        self._journal = tuple(journal)
        self._old_readings = deque(each for each in journal if isinstance(each, ClockRead))
        self._new_readings: list[Entry] = []
        self._request_ids: dict[int, int] = {}
        self._unfinished: dict[int, Began] = {}
        self._launched = {each.step for each in journal if isinstance(each, Launched)}
        self._running: dict[asyncio.Task[None], Began] = {}
        self._ends: list[Ended] = []
        self._untold: list[Ended] = []
        """Ends that the script has yet to ask for. Only the sandbox's thread uses this."""

    async def __aenter__(self) -> "Run":
        try:
            await in_thread(self._replay)
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *exception: object) -> None:
        closing = in_thread(self._sandbox.close)
        for task in self._running:
            task.cancel()
        await asyncio.gather(closing, *self._running, return_exceptions=True)

    @property
    def can_begin(self) -> bool:
        return bool(self._unfinished or self._sandbox.requests)

    @property
    def running(self) -> list[Began]:
        return list(self._running.values())

    @property
    def done(self) -> bool:
        """A call that the script made and never awaited is still carried out."""
        return self._sandbox.finished and not self.can_begin and not self._running

    @property
    def output(self) -> Any:
        return self._sandbox.output

    async def advance(self) -> None:
        """Let the script compute as far as it can. Raises `ScriptError` if it fails."""
        self._sandbox.budget.check()
        ends, self._ends = self._ends, []
        await in_thread(self._tell, ends)
        if readings := self._new_readings:
            self._new_readings = []
            await self._record(readings)
        if self._sandbox.failure:
            raise self._sandbox.failure
        if not (self.done or self.can_begin or self._running or self._ends):
            raise ScriptError(script_prompts.STUCK)

    async def begin(self) -> None:
        """Start the next step."""
        if again := bool(self._unfinished):
            step = self._unfinished.pop(min(self._unfinished))
        else:
            request = self._sandbox.requests.pop(0)
            step = Began(
                step=len(self._request_ids) + 1,
                name=request.name,
                arguments=request.arguments,
                at=time.time(),
                is_wait=request.is_wait,
            )
            self._request_ids[step.step] = request.id
            await self._record([step])
        self._running[asyncio.create_task(self._carry_out(step, again))] = step

    async def settle(self, *others: asyncio.Future[Any]) -> None:
        """Wait until a running step has ended and is in the journal, or one of `others` is done."""
        await asyncio.wait([*self._running, *others], return_when=asyncio.FIRST_COMPLETED)
        for task in [task for task in self._running if task.done()]:
            del self._running[task]
            task.result()

    async def _carry_out(self, step: Began, again: bool) -> None:
        async def launch() -> None:
            self._launched.add(step.step)
            await self._record([Launched(step=step.step)])

        launched = step.step in self._launched
        attempt = Attempt(step, "launched" if launched else "waited" if again else "new", launch)
        outcome = await (_wait(step) if step.is_wait else self._perform(attempt))
        if outcome is None:
            self._unfinished[step.step] = step
            return
        if not self._sandbox.budget.spend(outcome.value):
            outcome = Outcome("error", script_prompts.too_much_data(MAX_DATA_CHARACTERS))
        message = outcome.say if outcome.status == "done" else outcome.message
        end = Ended(step=step.step, status=outcome.status, message=message, value=outcome.value)
        self._ends.append(end)
        await self._record([end])

    def _replay(self) -> None:
        self._sandbox.start()
        for entry in self._journal:
            if isinstance(entry, Began):
                self._tell([])
                self._request_ids[entry.step] = self._take_request(entry).id
                self._unfinished[entry.step] = entry
            elif isinstance(entry, Ended):
                if self._unfinished.pop(entry.step, None) is None:
                    raise ScriptError(f"The script's journal is damaged at step {entry.step}.")
                self._sandbox.budget.spend(entry.value)
                self._untold.append(entry)

    def _take_request(self, step: Began) -> Request:
        """Matched by content, as another interpreter may order parallel calls differently."""
        requests = self._sandbox.requests
        for request in requests:
            if (request.name, request.arguments) == (step.name, step.arguments):
                requests.remove(request)
                return request
        instead = f"it calls {_label(requests[0])}" if requests else "it makes no such call"
        raise ScriptError(
            f"The script no longer matches its journal: step {step.step} was {_label(step)}, but "
            f"now {self._sandbox.failure or instead}. Nothing was run again. Start it afresh."
        )

    def _tell(self, ends: list[Ended]) -> None:
        """One at a time and earliest first, so that a replay takes the same path."""
        self._untold += ends
        sandbox, ids = self._sandbox, self._request_ids
        while end := next((e for e in self._untold if ids[e.step] in sandbox.awaited), None):
            self._untold.remove(end)
            sandbox.answer(ids[end.step], answer_from(end))

    def _read_clock(self) -> ClockRead:
        if self._old_readings:
            return self._old_readings.popleft()
        reading = ClockRead(at=time.time(), utc_offset=time.localtime().tm_gmtoff)
        self._new_readings.append(reading)
        return reading


async def _wait(step: Began) -> Outcome:
    try:
        await sleep_until(deadline_of(step))
    except ValueError as error:
        return Outcome("error", error_text(error))
    return Outcome("done")


def _label(call: Began | Request) -> str:
    return f"{call.name}({', '.join(f'{k}={v!r:.60}' for k, v in call.arguments.items())})"
