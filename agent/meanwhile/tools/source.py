"""What the runner needs from anything that has tools: functions, plugins, servers."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol

from meanwhile.conversation import ConversationHistory
from meanwhile.core.bus import EventBus
from meanwhile.core.question import Question
from meanwhile.core.tool_spec import ToolSpec, WayBack
from meanwhile.tools.injected.provider import Provider

Report = Callable[[str, float | None, str], None]
"""Takes a running call's message, progress and Markdown. An empty part keeps its last value."""
Ask = Callable[[Question], Coroutine[Any, Any, str | None]]
"""Gives the user's answer, or None if none came. Cancelling it withdraws the question."""
LiveValues = dict[str, list[str]]
"""The present values of a tool's parameters that have `Choices`."""


async def nobody_answers(question: Question) -> None:
    return None


@dataclass(frozen=True)
class Services:
    """What a session lends to its tools."""

    bus: EventBus
    history: ConversationHistory
    context: object
    plugin: str = ""
    """Whose storage and settings the tools get."""
    provider: Provider = field(default_factory=Provider)


@dataclass(frozen=True)
class Outcome:
    """How a tool's run ended. `misuse` marks an error that the model can correct."""

    status: Literal["done", "error", "cancelled"]
    message: str = ""
    misuse: bool = False
    value: object = None
    """The result as JSON data, if `Invocation.wants_value` or it is a `ToolResult`."""
    way_back: WayBack | None = None
    say: str = ""
    """Words that are spoken as written, in place of the model's."""
    show: str = ""
    """Markdown for the card."""
    data: str = ""
    """What the model gets besides `message`."""

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Outcome":
        """Undoes `asdict` and a trip through JSON."""
        way_back = fields["way_back"]
        return replace(cls(**fields), way_back=way_back and WayBack(**way_back))


@dataclass(frozen=True)
class Invocation:
    """One call as its source gets it: the arguments, and the ways to report and to be stopped."""

    call_id: str
    name: str
    arguments: dict[str, Any]
    report: Report
    """Passes on progress. Works from any thread."""
    start_clock: Callable[[], None] = lambda: None
    """The source calls this as the tool begins, so that its own start-up is not timed."""
    stop: asyncio.Event = field(default_factory=asyncio.Event)
    """Set to ask the tool to stop."""
    wants_value: bool = False
    """It is a step of a script, which takes the result as data."""
    job_id: str | None = None
    ask: Ask = nobody_answers
    """Await it on the loop that the call began on."""

    async def wait_for(self, work: asyncio.Future[Any]) -> bool:
        """Wait until `work` is done (true) or the call is asked to stop (false)."""
        asked = asyncio.ensure_future(self.stop.wait())
        try:
            await asyncio.wait([work, asked], return_when=asyncio.FIRST_COMPLETED)
        finally:
            asked.cancel()
        return work.done()


@dataclass(frozen=True)
class Offer:
    """A tool, and the way to run it.

    `run` returns when the tool has ended, also after `Invocation.stop`. If that takes too long the
    runner cancels `run`, and the source stops the tool by force if it can.
    """

    spec: ToolSpec
    origin: str
    """Where the tool comes from, as the user would name it."""
    run: Callable[[Invocation], Coroutine[Any, Any, Outcome]]
    read_choices: Callable[[], Coroutine[Any, Any, LiveValues]] | None = None
    """For a spec with `live` parameters. It leaves out those whose function fails."""


class ToolSource(Protocol):
    """Anything that has tools: a program's functions, a plugin folder, MCP servers."""

    @property
    def offers(self) -> Sequence[Offer]:
        """Of two with one name, the earlier wins."""

    async def start(self, services: Services, changed: Callable[[], None]) -> None:
        """Load the tools. Call `changed`, on the loop, whenever `offers` changes."""

    async def close(self) -> None:
        """Release everything, within half a second."""
