import asyncio
import secrets
from collections.abc import Callable, Sequence
from dataclasses import replace

from meanwhile.core import prompts, script_prompts
from meanwhile.core.conductor.commands import StartCall, SteerJob, StepEnded
from meanwhile.core.conductor.facts import JobAdopted, JobPast, OutsideTextCame
from meanwhile.core.events import Event, ToolCallStarted, ToolExecutionUpdated
from meanwhile.core.tool_spec import LIST_ROUTINES
from meanwhile.scripts.journal import Began, Ended, read_entries
from meanwhile.scripts.limits import ScriptError
from meanwhile.scripts.parameters import Parameters
from meanwhile.session.jobs import notes
from meanwhile.session.jobs.job import Job, JobHost
from meanwhile.session.jobs.routines import Routines
from meanwhile.session.store.faults import StoreError
from meanwhile.session.store.recorder import Recorder
from meanwhile.tools import script_tools
from meanwhile.tools.injected.scheduler import Scheduler
from meanwhile.tools.results import result_text
from meanwhile.tools.runner import Prelude
from meanwhile.tools.source import Invocation, Offer, Outcome, Services
from meanwhile.tools.tool_result import outcome_of

QUIT_PATIENCE = 0.3
"""A step that ends within this needs no question at the next start."""


class JobSource:
    """The tool source that starts scripts, saves them, and takes over those of ended runs."""

    def __init__(self, host: JobHost, scheduler: Scheduler | None) -> None:
        self._host = host
        self.routines = Routines(host.store.scripts, scheduler, host.toolbox)
        self._has_outside_text = False
        """Once true, a new task may have been dictated by outside text, and is stored as such."""
        self._usable = False
        self._last_good: notes.JobState | None = None
        self._adopted: dict[str, notes.JobState] = {}
        self._running: dict[str, Job] = {}
        self._changed: Callable[[], None] = lambda: None

    @property
    def offers(self) -> Sequence[Offer]:
        can_save, takes = self._last_good is not None, self.routines.parameters
        tools = script_tools.job_tools(self._saved, can_save=can_save, takes=takes)
        tools += script_tools.hidden_tools()
        return [Offer(tool, "Meanwhile's scripts", self._run) for tool in tools if self._usable]

    @property
    def _saved(self) -> list[str]:
        return list(self.routines.parameters)

    def record(self) -> None:
        """Start storing events. Call it before the first: a stored end is what closes a job."""
        self._recorder = Recorder(self._host.store, self._host.bus)

    async def close_store(self) -> None:
        """Call it after the last event."""
        await self._recorder.close()
        await self._host.store.close()

    async def start(self, services: Services, changed: Callable[[], None]) -> None:
        self._changed = changed
        self.routines.watchers.append(changed)
        self._host.bus.subscribe(ToolExecutionUpdated, self._watch)
        try:
            await self.routines.refresh()
            if good := await self._host.store.jobs.last_done():
                self._last_good = notes.JobState.read(good.journal)
            self._usable = True
        except StoreError as error:
            self._recorder.report(error)

    async def close(self) -> None:
        self._host.bus.unsubscribe(self._watch)

    async def adopt(self) -> None:
        """Take over the results and open jobs of runs that have ended, once all tools are in."""
        for result in await self._recorder.recover():
            if result.job_id:
                past = await self._stored_past(result.job_id)
            else:
                past = JobPast(read_outside=not self._is_harmless(result.name))
            self._has_outside_text |= past.read_outside
            plain = outcome_of(result.message if result.status == "done" else None)
            self._host.feed(replace(result, say=plain.say, show=plain.show, past=past))
        try:
            orphans = await self._host.store.jobs.claim() if self._usable else []
        except StoreError as error:
            self._recorder.report(error)
            return
        for job in orphans:
            state = self._adopted[job.id] = notes.JobState.read(job.journal)
            name, arguments = job.name, job.arguments
            if all(offer.spec.name != name for offer in self.offers):
                name, arguments = script_tools.RUN, {"task": state.task}
            call_id = f"resumed_{secrets.token_hex(6)}"
            past = self._past(state)
            self._has_outside_text |= past.read_outside
            self._host.feed(JobAdopted(call_id, job.id, name, arguments, past))

    def carry_out(self, command: StepEnded | SteerJob) -> None:
        if isinstance(command, StepEnded):
            for each in self._running.values():
                each.steps.take(command)
        elif job := self._running.get(command.call_id):
            job.stepper.steer(command.action)

    def prelude_of(self, start: StartCall) -> Prelude | None:
        """What must be on the disk before this call's tool starts."""
        job = self._running.get(start.parent_id or "")
        return job.steps.prelude_of(start.call_id) if job else None

    def holds_back(self, event: Event) -> bool:
        """True if a job will publish this event itself, once its journal has caught up."""
        return any(job.steps.holds_back(event) for job in self._running.values())

    def tools_changed(self) -> None:
        for job in self._running.values():
            job.stepper.changed.set()

    async def suspend(self) -> None:
        """Call it before the conductor shuts down, or its cancels would end the jobs for good."""
        self._usable = False
        if self._running:
            await asyncio.gather(*(job.suspend(QUIT_PATIENCE) for job in self._running.values()))

    async def _stored_past(self, job_id: str) -> JobPast:
        try:
            job = await self._host.store.jobs.get(job_id)
        except StoreError as error:
            self._recorder.report(error)
            job = None
        return self._past(notes.JobState.read(job.journal if job else ()))

    def _past(self, state: notes.JobState) -> JobPast:
        try:
            entries = read_entries(state.entries)
        except ScriptError:
            return JobPast()
        names = {each.step: each.name for each in entries if isinstance(each, Began)}
        outputs = tuple(
            (names[each.step], f"{each.message} {result_text(each.value)}")
            for each in entries
            if isinstance(each, Ended) and each.step in names
        )
        is_harmless = not state.read_outside and all(map(self._is_harmless, names.values()))
        return JobPast(not is_harmless, outputs)

    def _is_harmless(self, name: str) -> bool:
        tools = self._host.toolbox().values()
        return any(tool.name == name and not tool.reads_outside for tool in tools)

    async def _watch(self, event: ToolExecutionUpdated) -> None:
        if (
            isinstance(call := event.update, ToolCallStarted)
            and call.name not in script_tools.NAMES
        ):
            self._has_outside_text |= not self._is_harmless(call.name)

    async def _run(self, call: Invocation) -> Outcome:
        if call.job_id in self._adopted:
            return await self._follow(call, self._adopted.pop(call.job_id), [])
        if call.name == LIST_ROUTINES:
            return outcome_of(await self.routines.told())
        if call.name == script_tools.RUN_DUE:
            await self.routines.schedule_next(call.arguments)
        argument = "task" if call.name == script_tools.RUN else "name"
        text = call.arguments.get(argument)
        if not isinstance(text, str) or not text.strip():
            faults = [prompts.argument_missing(argument)]
            return Outcome("error", prompts.bad_arguments(call.name, faults), misuse=True)
        if call.name == script_tools.RUN:
            # A weak model gives "run my morning script" as a task, though that needs no planning.
            if not (named := script_tools.script_named(text, self._saved)):
                return await self._begin(call, text)
            text = named
        if call.name == script_tools.SAVE:
            return await self._save(text)
        saved = await self._host.store.scripts.get(text)
        if saved is None:
            return Outcome("error", script_prompts.no_saved_script(text, self._saved), misuse=True)
        if call.name == script_tools.FORGET:
            await self.routines.delete(text)
            return Outcome("done", script_prompts.forgotten(saved.name))
        parameters, given = Parameters(saved.code), call.arguments.get("arguments") or {}
        if not isinstance(given, dict):
            return Outcome(
                "error",
                prompts.arguments_unreadable(prompts.not_an_object(str(given))),
                misuse=True,
            )
        values = {name: value for name, value in given.items() if value is not None}
        if faults := parameters.faults(values):
            return Outcome("error", prompts.bad_arguments(saved.name, faults), misuse=True)
        if saved.details.get("read_outside", True):
            self._has_outside_text = True
            self._host.feed(OutsideTextCame())
        script = notes.script_note(parameters.bound(values), secrets.randbits(48))
        return await self._begin(call, saved.details.get("task", saved.name), script)

    async def _begin(self, call: Invocation, task: str, *script: notes.Note) -> Outcome:
        first = [notes.task_note(task, self._has_outside_text), *script]
        return await self._follow(call, notes.JobState.read(first), first)

    async def _follow(
        self, call: Invocation, state: notes.JobState, first: list[notes.Note]
    ) -> Outcome:
        if not self._usable:
            return Outcome("cancelled", prompts.SHUT_DOWN)
        assert call.job_id is not None
        job = self._running[call.call_id] = Job(self._host, call, call.job_id, state)
        try:
            outcome = await job.run(first)
        finally:
            del self._running[call.call_id]
        if outcome.status == "done" and call.name != script_tools.RUN_DUE:
            self._last_good = state
            self._changed()
        return outcome

    async def _save(self, name: str) -> Outcome:
        good = self._last_good
        assert good is not None
        assert good.code is not None
        replaced = await self._host.store.scripts.get(name)
        details = {"task": good.task, "read_outside": good.read_outside}
        await self._host.store.scripts.save(name, good.code, details)
        await self.routines.refresh()
        return Outcome("done", script_prompts.saved(name.strip(), replaced=replaced is not None))
