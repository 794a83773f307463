"""The conformance rig with a store, and so with jobs."""

from contextlib import asynccontextmanager
from functools import partial
from unittest.mock import patch

from meanwhile import ToolCallStarted, ToolCallUpdated
from meanwhile.engines.local.engine import LocalEngine
from meanwhile.session.session import Session
from meanwhile.session.store.store import Store
from tests.conformance import rig
from tests.fakes.local_parts import FakeParts
from tests.fakes.scripted_model import ScriptedModel
from tests.support.trace import of_type


class TaskIsScript:
    """A writer that hands back the task, so that a test gives the script itself."""

    def __init__(self):
        self.asked = 0

    async def complete(self, messages):
        self.asked += 1
        request = next(m["content"] for m in reversed(messages) if "\nTask: " in m["content"])
        return request.partition("\nTask: ")[2].rpartition("\nOutput:")[0]


class JobRig(rig.Rig):
    def __init__(self, engine, model, path, workspace=None, **options):
        self.writer = TaskIsScript()
        options = {"store": Store(path), "script_writer": self.writer} | options
        with patch.object(rig, "Session", partial(Session, **options)):
            super().__init__(engine, model, workspace)

    @classmethod
    def local(cls, path):
        model = ScriptedModel()
        return cls(LocalEngine(FakeParts(model)), model, path)

    @asynccontextmanager
    async def running(self):
        async with self.session:
            await self.session.ready()
            await self.session.bus.drain(rig.PATIENCE)
            yield self

    def starts(self, code, words="Do it"):
        self.types(words, rig.calling(rig.call("script_run", task=code)))

    @property
    def job(self):
        """The call id of the latest job."""
        calls = of_type(self.events, ToolCallStarted)
        return [call.call_id for call in calls if call.job_id and not call.parent_id][-1]

    def waits(self, reason):
        return [each for each in of_type(self.events, ToolCallUpdated) if each.reason == reason]

    async def waiting(self, reason, times=1):
        await self.until(lambda: len(self.waits(reason)) >= times)
        return self.waits(reason)[-1]

    async def job_end(self):
        def ends():
            updates = of_type(self.events, ToolCallUpdated)
            return [each for each in updates if each.is_terminal and each.call_id == self.job]

        await self.until(lambda: any("script_run" in line for line in self.trace) and ends())
        await self.settles()
        return ends()[0].status, ends()[0].message
