"""What the conductor knows of one call. `calls` takes it through its life."""

from dataclasses import dataclass, field
from typing import Any, Literal

from meanwhile.core.conductor.arguments import read_arguments
from meanwhile.core.conductor.commands import Result
from meanwhile.core.conductor.evidence import Exchange
from meanwhile.core.conductor.facts import ToolRequested
from meanwhile.core.conductor.policy import Verdict
from meanwhile.core.events import ToolCallStarted, ToolCallUpdated
from meanwhile.core.tool_spec import UNDO_TOOL, Change, ToolSpec

Wait = Literal["approval", "question", "paused", "time"]


@dataclass(frozen=True)
class Chain:
    """How far the model has gone with calls since the user last spoke."""

    calls: int = 0
    failures: int = 0

    @property
    def may_go_on(self) -> bool:
        return self.calls < 8 and self.failures < 3


@dataclass(eq=False)
class Call:
    """One tool call, from its request to its result."""

    id: str
    spec: ToolSpec
    arguments: dict[str, Any]
    started_at: float
    job_id: str | None = None
    parent_id: str | None = None
    chain: Chain = field(default_factory=Chain)
    exchange: Exchange = field(default_factory=Exchange)
    verdict: Verdict = Verdict.RUN
    question: str = ""
    """What the user is asked, if the verdict needs a yes."""
    tellings: int = 0
    """How often the approval that it asks for as it runs was passed over."""
    is_aside: bool = False
    """That request waits on its card, and is not being spoken."""
    launched: bool = False
    corrects: bool = False
    undoes: Change | None = None
    is_quiet: bool = False
    """Only its failure is told: it is part of a correction, or the user has turned it down."""
    from_earlier_run: bool = False
    ordered_by: Literal["model", "user", "schedule"] = "model"
    answered: bool = True
    cancelling: bool = False
    is_called_off: bool = False
    """The user withdrew it or its request, so no further call may follow from its result."""
    waiting: Wait | None = None
    owes_holding: bool = False
    """It asked a question before its holding phrase was said."""
    wakes_at: float = 0
    progress: float | None = None
    news: str = ""
    """Its latest progress message."""
    latest_update: ToolCallUpdated | None = None
    result: Result | None = None
    watcher: str | None = None
    tells_fault: bool = True
    unannounced: ToolCallStarted | None = None
    """A watcher's run is announced only once it has something for the user."""

    @property
    def has_nothing_to_tell(self) -> bool:
        """It is quiet, or is a scheduled call that returns nothing, as a check with no news."""
        if self.result is None:
            return False
        if self.is_quiet:
            return self.result.status != "error"
        found_nothing = self.result.status == "done" and not self.result.message
        return self.ordered_by == "schedule" and found_nothing

    @property
    def is_change(self) -> bool:
        """Whether "undo that" may mean it."""
        return self.spec.changes_something and self.ordered_by != "schedule" and not self.undoes

    @property
    def as_requested(self) -> tuple[str, dict[str, Any]]:
        """Its name and arguments as the model knows them."""
        return (UNDO_TOOL.name, {}) if self.undoes else (self.spec.name, self.arguments)

    def is_same_as(self, request: ToolRequested) -> bool:
        arguments, fault = read_arguments(request.arguments)
        return not fault and self.as_requested == (request.name, arguments)
