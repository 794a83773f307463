"""All that a script has learnt from outside. Replaying it restores the script's state.

Stored jobs and dumps hold these entries as JSON, so their fields must stay readable for ever.
"""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from meanwhile.core import script_prompts
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.scripts.limits import ScriptError
from meanwhile.tools.results import describe_faults


class Began(BaseModel, frozen=True):
    """A step is about to start, or to ask for approval. Steps are numbered from 1."""

    kind: Literal["began"] = "began"
    step: int
    name: str
    arguments: dict[str, Any]
    at: float
    is_wait: bool = False


class Launched(BaseModel, frozen=True):
    """A step's tool is about to start. A step without this only ever awaited approval."""

    kind: Literal["launched"] = "launched"
    step: int


class Ended(BaseModel, frozen=True):
    """A step has ended. The script is told of ends in the order in which they were written."""

    kind: Literal["ended"] = "ended"
    step: int
    status: Literal["done", "error", "cancelled"]
    message: str = ""
    """The error, or what a `ToolResult` said."""
    value: Any = None


class ClockRead(BaseModel, frozen=True):
    """The script read the time, and must get the same time in a replay."""

    kind: Literal["clock"] = "clock"
    at: float
    utc_offset: float


Entry = Began | Launched | Ended | ClockRead

_ENTRIES = TypeAdapter(list[Annotated[Entry, Field(discriminator="kind")]])


def check_tools(journal: Iterable[Entry], toolbox: Mapping[str, ToolSpec]) -> None:
    """Raises `ScriptError` if a tool that the script has used is gone."""
    names = {spec.name for spec in toolbox.values()}
    for entry in journal:
        if isinstance(entry, Began) and entry.name not in names:
            raise ScriptError(script_prompts.no_tool(entry.name, []))


def read_entries(stored: Iterable[object]) -> list[Entry]:
    try:
        return _ENTRIES.validate_python(stored)
    except ValidationError as error:
        raise ScriptError(
            f"The journal is damaged, or from a newer Meanwhile ({describe_faults(error)})."
        ) from None
