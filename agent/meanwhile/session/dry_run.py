"""Loads and calls tools with no model."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from meanwhile.conversation import ConversationHistory
from meanwhile.core.bus import EventBus
from meanwhile.core.conductor import facts
from meanwhile.core.conductor.calls import Calls
from meanwhile.core.conductor.commands import AnswerCall, StartCall
from meanwhile.core.conductor.outbox import Outbox
from meanwhile.core.events import Event
from meanwhile.core.prompts import SHUT_DOWN
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.system.threads import in_thread
from meanwhile.tools.runner import Runner
from meanwhile.tools.source import Services, ToolSource


@asynccontextmanager
async def loaded(source: ToolSource, bus: EventBus) -> AsyncIterator[tuple[ToolSpec, ...]]:
    """Yields the tools that `source` offers."""
    runner = Runner([source], Services(bus, ConversationHistory(), None), lambda _: None)
    try:
        await runner.start()
        yield runner.specs
    finally:
        await runner.close()


async def call_tool(source: ToolSource, bus: EventBus, name: str, arguments: str) -> bool:
    """Run one tool, with its events on `bus`. True if it ended as done.

    A line of standard input answers each of its questions.
    """
    outbox, news = Outbox(""), asyncio.Queue[facts.RunnerFact]()
    calls = Calls(outbox)
    runner = Runner([source], Services(bus, ConversationHistory(), None), news.put_nowait)

    def carry_out() -> None:
        for output in outbox.take():
            if isinstance(output, Event):
                bus.dispatch(output.model_copy(update={"at": time.time()}))
            elif isinstance(output, StartCall):
                runner.call(output.call_id, output.name, output.arguments)
            elif isinstance(output, AnswerCall):
                runner.answer(output.call_id, output.text)

    try:
        await runner.start()
        call = calls.take_request(facts.ToolRequested("", "call_1", name, arguments))
        if call.result is None:
            calls.launch(call)
        while call.result is None:
            carry_out()
            match await news.get():
                case facts.CallProgressed() as progress:
                    calls.progress(progress)
                case facts.CallAsked(question=question) if question:
                    calls.put_question(call, question)
                    carry_out()
                    line = (await in_thread(sys.stdin.readline)).strip()
                    calls.answer(call, question.picked(line) if question.choices else line or None)
                case facts.CallEnded() as end:
                    calls.end(end)
        return call.result.status == "done"
    finally:
        calls.end(facts.CallEnded("call_1", "cancelled", SHUT_DOWN))
        carry_out()
        await runner.close()
