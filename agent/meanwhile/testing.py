"""Test tools in pytest, with no model, no audio and none of the user's data."""

import asyncio
import shutil
import tempfile
import weakref
from collections.abc import Callable, Generator, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Literal

from pydantic_core import to_jsonable_python

from meanwhile.conversation import ConversationHistory
from meanwhile.core import prompts
from meanwhile.core.bus import Delivery, EventBus
from meanwhile.core.events import Notification
from meanwhile.core.question import Question
from meanwhile.core.tool_spec import WayBack
from meanwhile.tools.injected.due_calls import DueCalls
from meanwhile.tools.injected.provider import Provider
from meanwhile.tools.injected.scheduler import Scheduler
from meanwhile.tools.injected.settings import PluginSettings
from meanwhile.tools.injected.storage import Storage
from meanwhile.tools.injected.workspace import Workspace
from meanwhile.tools.registry import ToolLike, as_tools
from meanwhile.tools.source import Invocation, Services
from meanwhile.tools.tool import Tool

__all__ = ["Bench", "Question", "Result", "Running", "Update"]


@dataclass(frozen=True)
class Update:
    """One progress report of a tool."""

    message: str
    progress: float | None
    show: str = ""


@dataclass(frozen=True)
class Result:
    """How a call ended, and the updates that it sent."""

    status: Literal["done", "error", "cancelled"]
    text: str
    """The result or the error, as the model would get it."""
    updates: list[Update]
    way_back: WayBack | None = None
    """What the tool gave to `ctx.undo_with`. `Bench.undo` runs it."""
    say: str = ""
    """What is spoken as written. Empty where the text is, or the model words it."""
    show: str = ""
    """The Markdown on the card."""
    data: Any = field(default=None, compare=False)
    """What a script would get of a `ToolResult`."""


class Running:
    """A call that is under way. Await it for its `Result`."""

    def __init__(self, tool: Tool, arguments: dict[str, Any], services: Services) -> None:
        loop = asyncio.get_running_loop()
        self._updates: list[Update] = []
        self._unread: asyncio.Queue[Update | None] = asyncio.Queue()

        def report(message: str, progress: float | None, show: str) -> None:
            loop.call_soon_threadsafe(self._take, Update(message, progress, show))

        self._questions: asyncio.Queue[tuple[Question, asyncio.Future[str | None]] | None] = (
            asyncio.Queue()
        )
        self._open: tuple[Question, asyncio.Future[str | None]] | None = None
        self._call = Invocation("test_call", tool.name, arguments, report, ask=self._ask)
        self._task = loop.create_task(tool.run(services, self._call))
        self._task.add_done_callback(lambda _: self._unread.put_nowait(None))
        self._task.add_done_callback(lambda _: self._questions.put_nowait(None))

    async def next_question(self) -> Question:
        """Wait for the tool to ask. The question stays open until `answer`."""
        if (asked := await self._open_question()) is None:
            raise AssertionError(f"The call asked no further question, and ended: {await self}")
        return asked[0]

    async def answer(self, words: str | None) -> None:
        """Answer the next question as a user would, such as "the second one". None is silence."""
        question = await self.next_question()
        text = question.picked(words) if words and question.choices else words
        if words is not None and not text:
            raise AssertionError(f"{words!r} does not answer {question}")
        assert self._open is not None
        self._open[1].set_result(text)

    async def next_update(self) -> Update:
        if (update := await self._unread.get()) is None:
            self._unread.put_nowait(None)
            raise AssertionError(f"The call sent no further update, and ended: {await self}")
        return update

    async def cancel(self) -> Result:
        """Ask the tool to stop, as the Cancel button does, and wait until it has."""
        self._call.stop.set()
        return await self

    def __await__(self) -> Generator[Any, None, Result]:
        return self._result().__await__()

    async def _ask(self, question: Question) -> str | None:
        answer: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()
        self._questions.put_nowait((question, answer))
        return await answer

    async def _open_question(self) -> tuple[Question, asyncio.Future[str | None]] | None:
        while self._open is None or self._open[1].done():
            self._open = await self._questions.get()
            if self._open is None:
                self._questions.put_nowait(None)
                break
        return self._open

    async def _result(self) -> Result:
        """Nobody is left to answer, so each further question gets silence."""
        while not self._call.stop.is_set() and (asked := await self._open_question()):
            asked[1].set_result(None)
        outcome = await self._task
        text = prompts.with_data(outcome.message, outcome.data)
        rest = (outcome.say, outcome.show, outcome.value)
        return Result(outcome.status, text, self._updates, outcome.way_back, *rest)

    def _take(self, update: Update) -> None:
        self._updates.append(update)
        self._unread.put_nowait(update)


class _Bus(EventBus):
    def __init__(self, notifications: list[Notification]) -> None:
        super().__init__()
        self._notifications = notifications

    def dispatch(self, event: object) -> Delivery:
        if isinstance(event, Notification):
            self._notifications.append(event)
        return super().dispatch(event)


class Bench:
    """Runs `tools` as a session does, on empty storage and a clock that stands still."""

    def __init__(
        self,
        tools: Iterable[ToolLike],
        *,
        settings: PluginSettings | Mapping[str, Any] | None = None,
        now: datetime | None = None,
        context: object = None,
    ) -> None:
        self._tools = as_tools(tools)
        self._time = (now or datetime.now()).timestamp()
        folder = Path(tempfile.mkdtemp(prefix="meanwhile-bench-"))
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        workspace = Workspace(folder / "data.sqlite3", folder, lambda: self._time)
        self.notifications: list[Notification] = []
        self.storage = Storage(workspace, "")
        self.scheduler = Scheduler(workspace, "")
        self._due = DueCalls(workspace)
        provider = Provider(workspace, settings or {})
        bus = _Bus(self.notifications)
        self._services = Services(bus, ConversationHistory(), context, provider=provider)

    async def call(self, tool: str | Callable[..., Any], /, **arguments: Any) -> Result:
        return await self.start(tool, **arguments)

    async def undo(self, result: Result) -> Result:
        """Take a call back, as "undo that" does."""
        if result.way_back is None:
            raise AssertionError(f"The call gave no way back: {result}")
        return await self.call(result.way_back.tool, **result.way_back.arguments)

    def start(self, tool: str | Callable[..., Any], /, **arguments: Any) -> Running:
        found = next((each for each in self._tools if tool in (each.name, each.function)), None)
        if found is None:
            names = ", ".join(each.name for each in self._tools)
            raise LookupError(f"There is no tool {tool!r}. There are: {names}.")
        return Running(found, to_jsonable_python(arguments), self._services)

    async def advance(self, by: timedelta, *, asleep: bool = False) -> list[Result]:
        """Let time pass, and run each scheduled call at its time.

        With `asleep` the clock jumps, as after sleep or a restart, and the calls run late.
        A watcher's run that has no news gives no result.
        A negative `by` sets the clock back.
        """
        end = self._time + by.total_seconds()
        if asleep:
            self._time = end
        specs, results = {tool.name: tool.spec for tool in self._tools}, []
        while (due := self._due.next_time(specs)) is not None and due <= end:
            self._time = max(self._time, due)
            for call in self._due.take(specs):
                result = await self.call(call.tool, **call.arguments)
                failed = result.status == "error"
                if failed or result.text or not call.every:
                    results.append(result)
                self._due.settle(call, failed=failed, idempotent=specs[call.tool].idempotent)
        self._time = end
        return results
