import asyncio
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from meanwhile.core import script_prompts
from meanwhile.core.bus import EventBus
from meanwhile.core.conductor.facts import Fact
from meanwhile.core.events import ScriptWritten
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.scripts.journal import Ended, Entry, check_tools, read_entries
from meanwhile.scripts.limits import ScriptError, ScriptLimits
from meanwhile.scripts.program import Program
from meanwhile.scripts.run import Run, Script
from meanwhile.scripts.toolbox import Toolbox, toolbox_of
from meanwhile.scripts.writing import write_script
from meanwhile.session.jobs import notes, telling
from meanwhile.session.jobs.stepper import Stepper
from meanwhile.session.jobs.steps import Steps
from meanwhile.session.jobs.writer import ScriptWriter
from meanwhile.session.store.store import Store
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.threads import in_thread
from meanwhile.tools import script_tools
from meanwhile.tools.results import result_text
from meanwhile.tools.source import Invocation, Outcome

WRITING = "Writing the script."


@dataclass(frozen=True)
class JobHost:
    """What a session lends to its jobs."""

    store: Store
    bus: EventBus
    feed: Callable[[Fact], None]
    tools: Callable[[], Sequence[ToolSpec]]
    writer: ScriptWriter

    def toolbox(self) -> Toolbox:
        return toolbox_of(tool for tool in self.tools() if tool.name not in script_tools.NAMES)


class Job:
    """A running job: writes its script if need be, and asks the conductor for each step."""

    def __init__(self, host: JobHost, call: Invocation, job_id: str, state: notes.JobState) -> None:
        self.state = state
        self.stepper = Stepper(call.call_id, state.paused, host.feed)
        self.steps = Steps(call, self.stepper, host.feed, host.bus.dispatch)
        self._host, self._call, self._id = host, call, job_id
        self._suspended = False
        self._journal: list[Entry] = []

    async def run(self, first_notes: Sequence[notes.Note]) -> Outcome:
        """With `first_notes`, the job is new to the store."""
        try:
            if first_notes:
                call = self._call
                await self._host.store.jobs.create(
                    self._id, call.name, call.arguments, *first_notes
                )
            return Outcome("cancelled") if self.state.cancelled else await self._until_stopped()
        except MeanwhileError as error:
            return Outcome("error", result_text(str(error)))
        finally:
            self.steps.release_all()

    async def suspend(self, patience: float) -> None:
        """Begin no more steps, and leave the job open. Those that are running may yet end."""
        self._suspended = True
        await self.steps.wait(patience)

    async def _until_stopped(self) -> Outcome:
        work = asyncio.create_task(self._work())
        pacing = asyncio.create_task(
            self.stepper.keep_stored(lambda p: self._note(notes.pause_note(p)))
        )
        either = asyncio.create_task(asyncio.wait([work, pacing], return_when="FIRST_COMPLETED"))
        try:
            if await self._call.wait_for(either) and not self._call.stop.is_set():
                if pacing.done():
                    pacing.result()
                return work.result()
            if not self._suspended:
                await self._note(notes.CANCELLED)
            return Outcome("cancelled")
        finally:
            for task in (work, pacing, either):
                task.cancel()
            await asyncio.gather(work, pacing, either, return_exceptions=True)

    async def _work(self) -> Outcome:
        self.stepper.show()
        code = self.state.code or await self._write_script()
        self._host.bus.dispatch(
            ScriptWritten(call_id=self._call.call_id, job_id=self._id, code=code)
        )
        journal = read_entries(self.state.entries)
        script = Script(await self._program(code, journal), self.state.seed, ScriptLimits())
        self._journal, toolbox = list(journal), script.program.toolbox
        try:
            output = await self._run_to_its_end(script)
        except ScriptError as error:
            return await in_thread(telling.failure_of, code, self._journal, toolbox, str(error))
        return await in_thread(telling.result_of, code, self._journal, toolbox, output)

    async def _run_to_its_end(self, script: Script) -> object:
        async with Run(script, self._journal, self._record, self.steps.perform) as run:
            while True:
                self.stepper.changed.clear()
                await run.advance()
                if run.done:
                    return run.output
                while run.can_begin and self._may_go_on and self.stepper.take_step():
                    await run.begin()
                self.stepper.show(run.running)
                steered = asyncio.create_task(self.stepper.changed.wait())
                try:
                    await run.settle(steered)
                finally:
                    steered.cancel()

    @property
    def _may_go_on(self) -> bool:
        return not self._suspended and not self._call.stop.is_set()

    async def _write_script(self) -> str:
        self.stepper.say(WRITING)
        task = script_prompts.job_task(self.state.task)
        writer, toolbox = self._host.writer, self._host.toolbox()
        shown = await writer.tools_for(self.state.task, list(toolbox.values()))
        code = await write_script(writer.complete, task, toolbox, None, shown=shown)
        self.stepper.say("")
        self.state.code, self.state.seed = code, secrets.randbits(48)
        await self._note(notes.script_note(code, self.state.seed))
        return code

    async def _program(self, code: str, journal: Sequence[Entry]) -> Program:
        """A job that is under way waits for a missing tool: its plugin may only be late."""
        while True:
            self.stepper.changed.clear()
            try:
                toolbox = self._host.toolbox()
                check_tools(journal, toolbox)
                return Program(code, toolbox)
            except ScriptError as error:
                if not journal:
                    raise
                self.stepper.show(obstacle=f"{error} Restore its plugin, or cancel the script.")
            await self.stepper.changed.wait()

    async def _record(self, entries: Sequence[Entry]) -> None:
        self._journal += entries
        await self._note(*(entry.model_dump() for entry in entries))
        for entry in entries:
            if isinstance(entry, Ended):
                self.steps.release(entry.step)

    async def _note(self, *entries: notes.Note) -> None:
        await self._host.store.jobs.append(self._id, *entries)
