"""A runner with a record of all that it says."""

import asyncio
from contextlib import asynccontextmanager
from uuid import uuid4

from meanwhile import ConversationHistory, EventBus
from meanwhile.core.conductor.facts import CallEnded, CallProgressed
from meanwhile.tools.runner import Runner
from meanwhile.tools.source import Services


async def eventually(condition):
    async with asyncio.timeout(60):
        while not (value := condition()):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    return value


class ToolBench:
    def __init__(self, source, context):
        self.facts, self.events = [], []
        self.services = Services(EventBus(), ConversationHistory(), context)
        self.services.bus.subscribe(self._record)
        self.runner = Runner([source], self.services, self.facts.append)

    async def _record(self, event):
        self.events.append(event)

    def begin(self, tool, /, **arguments):
        call_id = uuid4().hex
        self.runner.call(call_id, tool, arguments)
        return call_id

    async def underway(self, tool, /, **arguments):
        call_id = self.begin(tool, **arguments)
        await eventually(lambda: self.progress(call_id))
        return call_id

    async def end(self, call_id):
        (ended,) = await eventually(lambda: self._about(call_id, CallEnded))
        return ended

    async def call(self, tool, /, **arguments):
        return await self.end(self.begin(tool, **arguments))

    async def text(self, tool, /, **arguments):
        return (await self.call(tool, **arguments)).message

    async def next_event(self, kind):
        event = await eventually(lambda: next((e for e in self.events if type(e) is kind), None))
        self.events.remove(event)
        return event

    def progress(self, call_id):
        return self._about(call_id, CallProgressed)

    def _about(self, call_id, kind):
        return [fact for fact in self.facts if isinstance(fact, kind) and fact.call_id == call_id]


@asynccontextmanager
async def tool_bench(source, context=None):
    bench = ToolBench(source, context)
    try:
        await bench.runner.start()
        yield bench
    finally:
        await bench.runner.close()
