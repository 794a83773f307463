from dataclasses import dataclass, replace
from typing import Any

from meanwhile.core import prompts

Phrase = tuple[str, dict[str, Any]]
"""A sentence template, and the arguments that it fixes."""


@dataclass(frozen=True)
class WayBack:
    """The call that reverses a change."""

    tool: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Change:
    """A call that changed something, or may have."""

    call_id: str
    tool: str
    way_back: WayBack | None = None


@dataclass(frozen=True)
class ToolSpec:
    """A tool as the conductor and the engines see it: a description with no code."""

    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON Schema of type object, with no `$ref` and no injected parameter."""
    result_instruction: str | None = None
    is_long_running: bool = False
    holding_instruction: str | tuple[str, ...] | None = None
    progress_every: float = 15.0
    """The fewest seconds between two spoken reports of its progress."""
    timeout: float | None = None
    confirm: bool = False
    """Each call waits for the user's yes."""
    read_only: bool = False
    """It changes nothing, so it may run on a guess."""
    destructive: bool = False
    """It deletes or overwrites. Unless it is `undoable`, a model's call of it needs a yes."""
    undoable: bool = False
    """Each call that changes something gives a `WayBack`."""
    idempotent: bool = False
    """Running a call twice does no harm, so one that a crash cut off may run again unasked."""
    reads_outside: bool = False
    """Its output holds text that strangers may have written: a page, a file, the clipboard."""
    sends_out: bool = False
    """It can send data out, open something, or store a lasting memory."""
    server: str | None = None
    """The one server that it reads from and sends to. Text from there may go back unasked."""
    family: str | None = None
    """The plugin or server that it belongs to."""
    noun: str | None = None
    """What a call of it is called aloud, where its name would not do: "Bob's task"."""
    is_job: bool = False
    """Each call is a durable job: it has a `job_id`, makes calls of its own, and can be paused."""
    returns: dict[str, Any] | None = None
    """A JSON Schema of the result, if its type is known. Scripts are written against it."""
    phrases: tuple[Phrase, ...] = ()
    live: tuple[str, ...] = ()
    """The parameters that have `Choices`. The runner puts their values into `parameters`."""
    hidden: bool = False
    """No model is offered it: only a scheduled call, or the user, runs it."""
    settings: dict[str, Any] | None = None
    """A JSON Schema of the plugin's settings, if the tool takes them."""

    @property
    def spoken_name(self) -> str:
        return self.noun or self.name

    @property
    def changes_something(self) -> bool:
        """A job does not by itself: its steps do."""
        return not (self.read_only or self.is_job)

    @property
    def holding_phrases(self) -> tuple[str, ...]:
        given = self.holding_instruction or ()
        return (given,) if isinstance(given, str) else given

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "ToolSpec":
        """Undoes `asdict` and a trip through JSON."""
        phrases = tuple((template, fixed) for template, fixed in fields.get("phrases", ()))
        lists: dict[str, Any] = {
            key: tuple(value) for key, value in fields.items() if isinstance(value, list)
        }
        return replace(cls(**fields | lists), phrases=phrases)


CANCEL_UPCOMING = "scheduled_cancel"
LIST_ROUTINES = "saved_script_list"
"""Hidden tools of the session, which the conductor calls at the user's order."""

UNDO_TOOL = ToolSpec("undo_last", prompts.UNDO_LAST, {"type": "object", "properties": {}})
"""Offered to every model beside the other tools. The conductor carries it out."""


def with_undo(tools: tuple[ToolSpec, ...]) -> tuple[ToolSpec, ...]:
    """What a model is offered. With no tools there is nothing to undo."""
    is_taken = any(tool.name == UNDO_TOOL.name for tool in tools)
    return (*tools, UNDO_TOOL) if tools and not is_taken else tools
