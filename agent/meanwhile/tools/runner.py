"""Runs calls, whatever their source, and sees that each one ends exactly once."""

import asyncio
import contextlib
import difflib
import logging
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from meanwhile.core import prompts
from meanwhile.core.conductor.commands import StartCall
from meanwhile.core.conductor.facts import (
    CallAsked,
    CallEnded,
    CallProgressed,
    RunnerFact,
    ToolsChanged,
)
from meanwhile.core.events import Problem, ProblemSolved
from meanwhile.core.question import Question
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.masking import masked
from meanwhile.tools.live_choices import LiveChoices
from meanwhile.tools.results import cut, error_text
from meanwhile.tools.source import Invocation, Offer, Outcome, Services, ToolSource

log = logging.getLogger(__name__)

CANCEL_GRACE = 1.0
"""Seconds that a tool gets to stop by itself."""
CLOSE_GRACE = 0.2

Prelude = Callable[[], Awaitable[None]]


class _RunningCall:
    """One call, from its request until its tool has stopped or is given up."""

    def __init__(
        self,
        request: StartCall,
        emit: Callable[[RunnerFact], None],
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._call = Invocation(
            request.call_id,
            request.name,
            request.arguments,
            self._report,
            self._start_clock,
            wants_value=request.parent_id is not None,
            job_id=request.job_id,
            ask=self._ask,
        )
        self._emit = emit
        self._timeout: float | None = None
        self._timers: list[asyncio.TimerHandle] = []
        self._ended = False
        self._clock: asyncio.TimerHandle | None = None
        self._one_question = asyncio.Lock()
        self._answer: asyncio.Future[str | None] | None = None

    def begin(self, offer: Offer, prelude: Prelude | None) -> asyncio.Task[Outcome]:
        self._timeout = offer.spec.timeout
        self.task = self._loop.create_task(self._run(offer, prelude))
        self.task.add_done_callback(self._finish)
        return self.task

    def stop(self, grace: float) -> None:
        self._call.stop.set()
        self._timers.append(self._loop.call_later(grace, self.task.cancel))

    def answer(self, text: str | None) -> None:
        if self._answer and not self._answer.done():
            self._answer.set_result(text)

    async def _ask(self, question: Question) -> str | None:
        async with self._one_question:
            if self._ended:
                return None
            left = self._clock.when() - self._loop.time() if self._clock else None
            if self._clock:
                self._clock.cancel()  # the user's time is not the tool's
            self._answer = answer = self._loop.create_future()
            self._emit(CallAsked(self._call.call_id, question))
            try:
                text = await answer
            finally:
                if not self._ended:
                    self._start_clock(left)
                    if answer.cancelled():
                        self._emit(CallAsked(self._call.call_id, None))
            # The user saw each choice with its secrets masked.
            return next((each for each in question.choices if masked(each) == text), text)

    async def _run(self, offer: Offer, prelude: Prelude | None) -> Outcome:
        if prelude:
            try:
                await prelude()
            except MeanwhileError as error:
                return Outcome("error", error_text(error))
            if self._call.stop.is_set():
                return Outcome("cancelled")
        return await offer.run(self._call)

    def _start_clock(self, left: float | None = None) -> None:
        if (whole := self._timeout) is not None:
            self._clock = self._loop.call_later(
                whole if left is None else left, self._expire, whole
            )
            self._timers.append(self._clock)

    def _expire(self, seconds: float) -> None:
        if not self._call.stop.is_set() and not self.task.done():
            self.stop(CANCEL_GRACE)
            self._end(Outcome("error", prompts.timed_out(self._call.name, seconds)))

    def _report(self, message: str, progress: float | None, show: str = "") -> None:
        with contextlib.suppress(RuntimeError):  # a thread may outlive the loop
            self._loop.call_soon_threadsafe(self._progress, message, progress, show)

    def _progress(self, message: str, progress: float | None, show: str) -> None:
        if not self._ended:
            self._emit(CallProgressed(self._call.call_id, message, progress, show))

    def _finish(self, task: asyncio.Task[Outcome]) -> None:
        for timer in self._timers:
            timer.cancel()
        if task.cancelled():
            self._end(Outcome("cancelled", prompts.CANCELLED_BUT_RUNNING))
        elif error := task.exception():
            log.error("The source of %s failed", self._call.name, exc_info=error)
            self._end(Outcome("error", error_text(error)))
        else:
            self._end(task.result())

    def _end(self, outcome: Outcome) -> None:
        if not self._ended:
            self._ended = True
            self.answer(None)
            # With its secret masked, a way back would put back something else.
            is_storable = masked(outcome.way_back) is outcome.way_back
            self._emit(
                CallEnded(
                    self._call.call_id,
                    outcome.status,
                    outcome.message,
                    outcome.misuse,
                    outcome.value,
                    outcome.way_back if is_storable else None,
                    outcome.say,
                    outcome.show,
                    outcome.data,
                )
            )


class Runner:
    """Runs the calls of a session. It calls `emit` on the loop, never inside `call` or `cancel`."""

    def __init__(
        self,
        sources: Sequence[ToolSource],
        services: Services,
        emit: Callable[[RunnerFact], None],
        reserved: ToolSource | None = None,
    ) -> None:
        """Of two tools with one name, that of the earlier source wins.

        The tools of `reserved` are listed last, yet win.
        """
        self._reserved = reserved
        self._sources = [reserved, *sources] if reserved else sources
        self._services = services
        self._emit: Callable[[RunnerFact], None] = lambda fact: emit(masked(fact))
        self._offers: dict[str, Offer] = {}
        self._clashes: dict[str, str] = {}
        self.choices = LiveChoices(self._announce)
        self._calls: dict[str, _RunningCall] = {}
        self._open = False
        self._announced: tuple[object, ...] | None = None

    @property
    def specs(self) -> tuple[ToolSpec, ...]:
        """Those that a model or a script may call."""
        return tuple(spec for spec in self.all_specs if not spec.hidden)

    @property
    def all_specs(self) -> tuple[ToolSpec, ...]:
        return tuple(self.choices.filled(offer.spec) for offer in self._offers.values())

    @property
    def script_specs(self) -> tuple[ToolSpec, ...]:
        """Without the present `Choices`, as a script outlives them."""
        return tuple(offer.spec for offer in self._offers.values() if not offer.spec.hidden)

    def refresh_choices(self) -> None:
        self.choices.refresh(self._offers.values())

    async def start(self) -> None:
        await asyncio.gather(*(each.start(self._services, self._changed) for each in self._sources))
        self._open = True
        self._collect_offers()
        self._announce()
        self.refresh_choices()

    def call(
        self,
        call_id: str,
        name: str,
        arguments: dict[str, Any],
        job_id: str | None = None,
        parent_id: str | None = None,
        prelude: Prelude | None = None,
    ) -> None:
        """Begin a call, once `prelude` is done. An id that is still running is not begun again."""
        if call_id not in self._calls:
            request = StartCall(call_id, name, arguments, job_id, parent_id)
            running = self._calls[call_id] = _RunningCall(request, self._emit)
            offer = self._offers.get(name) or Offer(ToolSpec(name, "", {}), "", self._refuse)
            running.begin(offer, prelude).add_done_callback(lambda _: self._calls.pop(call_id))
            if offer.spec.changes_something and not offer.spec.hidden:
                running.task.add_done_callback(lambda _: self.refresh_choices())

    def answer(self, call_id: str, text: str | None) -> None:
        if running := self._calls.get(call_id):
            running.answer(text)

    def cancel(self, call_id: str) -> None:
        """Ask a call to stop. One whose tool finishes unaware of this still ends as done."""
        if running := self._calls.get(call_id):
            running.stop(CANCEL_GRACE)

    async def close(self) -> None:
        self._open = False
        self._offers = {}
        await self.choices.close()
        for running in self._calls.values():
            running.stop(CLOSE_GRACE)
        if self._calls:
            await asyncio.wait([running.task for running in self._calls.values()])
        await asyncio.gather(*(each.close() for each in self._sources))

    async def _refuse(self, call: Invocation) -> Outcome:
        names = [spec.name for spec in self.specs]
        closest = difflib.get_close_matches(call.name, names, n=5, cutoff=0.4)
        return Outcome("error", cut(prompts.unknown_tool(call.name, closest)), misuse=True)

    def _changed(self) -> None:
        if self._open:
            before = [offer.spec for offer in self._offers.values()]
            self._collect_offers()
            self._announce()
            if before != [offer.spec for offer in self._offers.values()]:
                self.refresh_choices()

    def _announce(self) -> None:
        if (news := (self.all_specs, self.choices.words)) != self._announced:
            self._announced = news
            self._emit(ToolsChanged(self.all_specs))

    def _collect_offers(self) -> None:
        self._offers = {}
        clashes: dict[str, str] = {}
        for offer in (offer for source in self._sources for offer in source.offers):
            name = offer.spec.name
            winner = self._offers.setdefault(name, offer)
            if winner is not offer:
                clashes.setdefault(
                    f"tool:{name}",
                    f"Two tools are named {name}. The one from {winner.origin} is used, "
                    f"and the one from {offer.origin} is not. Rename one to use both.",
                )
        for offer in self._reserved.offers if self._reserved else ():
            self._offers[offer.spec.name] = self._offers.pop(offer.spec.name)
        for source in self._clashes.keys() - clashes.keys():
            self._services.bus.dispatch(ProblemSolved(source=source))
        for source, message in clashes.items() - self._clashes.items():
            self._services.bus.dispatch(Problem(source=source, message=message))
        self._clashes = clashes
