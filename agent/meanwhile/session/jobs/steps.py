import asyncio
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from meanwhile.core import prompts
from meanwhile.core.conductor.commands import StepEnded
from meanwhile.core.conductor.facts import StepRequested
from meanwhile.core.events import Event, ToolCallUpdated
from meanwhile.scripts.run import Attempt
from meanwhile.session.jobs.stepper import Stepper
from meanwhile.session.store.event_rows import update_of
from meanwhile.session.store.unfinished import is_shut_down
from meanwhile.tools.runner import Prelude
from meanwhile.tools.source import Invocation, Outcome

DISK_PATIENCE = 2.0


@dataclass(frozen=True)
class _Open:
    attempt: Attempt
    ended: asyncio.Future[Outcome | None]


class Steps:
    """Runs a job's steps as calls, and publishes each one's end only once that is on the disk."""

    def __init__(
        self,
        job: Invocation,
        stepper: Stepper,
        request: Callable[[StepRequested], None],
        publish: Callable[[Event], object],
    ) -> None:
        self._job, self._stepper, self._request, self._publish = job, stepper, request, publish
        self._open: dict[str, _Open] = {}
        self._attempts: Counter[int] = Counter()
        self._held: dict[int, Event] = {}
        """Ends that are yet to be published, by step."""
        self._released = asyncio.Event()

    async def perform(self, attempt: Attempt) -> Outcome | None:
        step, job_call_id = attempt.step, self._job.call_id
        self._attempts[step.step] += 1
        call_id = f"{job_call_id}_step_{step.step}_{self._attempts[step.step]}"
        self._open[call_id] = opened = _Open(attempt, asyncio.Future())
        try:
            self._request(
                StepRequested(
                    job_call_id,
                    call_id,
                    step.name,
                    step.arguments,
                    may_have_run=attempt.past == "launched",
                    was_waiting=attempt.past == "waited",
                )
            )
            return await asyncio.shield(opened.ended)
        finally:
            del self._open[call_id]

    def prelude_of(self, call_id: str) -> Prelude | None:
        return opened.attempt.launch if (opened := self._open.get(call_id)) else None

    def take(self, end: StepEnded) -> None:
        # A step that ends because its job is stopping has no outcome for the script to act on.
        stopping = self._job.stop.is_set() or end.message == prompts.SHUT_DOWN
        opened = self._open.get(end.call_id)
        if opened is None or (stopping and end.status == "cancelled"):
            return
        if end.unanswered and (self._stepper.paused or opened.attempt.past != "new"):
            # The user has stepped away, or did not expect the question. It comes again on resume.
            self._stepper.steer("pause")
            self.release(opened.attempt.step.step)
            opened.ended.set_result(None)
        else:
            opened.ended.set_result(Outcome(end.status, end.message, value=end.value, say=end.say))

    async def wait(self, patience: float) -> None:
        if self._open:
            await asyncio.wait([each.ended for each in self._open.values()], timeout=patience)
        with suppress(TimeoutError):
            async with asyncio.timeout(DISK_PATIENCE):
                while self._held:
                    self._released.clear()
                    await self._released.wait()

    def holds_back(self, event: Event) -> bool:
        """True if it is an end that must wait for `release`."""
        update = update_of(event)
        if not (isinstance(update, ToolCallUpdated) and update.is_terminal):
            return False
        if update.call_id == self._job.call_id:
            self.release_all()
        elif (opened := self._open.get(update.call_id)) and not is_shut_down(update):
            self._held[opened.attempt.step.step] = event
            return True
        return False

    def release(self, step: int) -> None:
        if event := self._held.pop(step, None):
            self._publish(event)
            self._released.set()

    def release_all(self) -> None:
        for step in list(self._held):
            self.release(step)
