"""Lists what is scheduled for the user, and lets them cancel it as a call that can be undone."""

from collections.abc import Mapping, Sequence
from typing import Any

from meanwhile.core.conductor.wording import label
from meanwhile.core.events import Upcoming
from meanwhile.core.tool_spec import CANCEL_UPCOMING, ToolSpec
from meanwhile.system.errors import MeanwhileError
from meanwhile.tools.context import RunContext
from meanwhile.tools.injected.due_calls import DueCall, DueCalls
from meanwhile.tools.injected.workspace import Workspace
from meanwhile.tools.local_source import LocalSource
from meanwhile.tools.registry import Tools


def listed(
    calls: Sequence[DueCall], tools: Sequence[ToolSpec], errors: Mapping[str, str]
) -> tuple[Upcoming, ...]:
    """A watcher has no `due`, so that its runs change nothing that frontends show."""
    descriptions = {tool.name: tool.description.partition("\n")[0] for tool in tools}
    return tuple(
        Upcoming(
            id=call.public_id,
            label=call.label or descriptions.get(call.tool) or label(call.tool).capitalize(),
            tool=call.tool,
            due=None if call.every or call.paused_with is not None else call.due.timestamp(),
            every=call.every,
            paused_with=call.paused_with,
            error=errors.get(call.public_id, ""),
        )
        for call in sorted(calls, key=lambda call: call.id if call.every else 0)
    )


def upcoming_tools(workspace: Workspace) -> LocalSource:
    tools, due = Tools(), DueCalls(workspace)

    @tools.action("Put back a scheduled call", hidden=True)
    def scheduled_restore(row: dict[str, Any]) -> str:
        due.restore(row)
        return f"It is back: {_name(row)}."

    @tools.action("Cancel a scheduled call", name=CANCEL_UPCOMING, hidden=True, undoable=True)
    def cancel(item: str, ctx: RunContext) -> str:
        if (row := due.remove(item)) is None:
            raise MeanwhileError("That is over already.")
        ctx.undo_with(scheduled_restore, {"row": row})
        return f"Cancelled: {_name(row)}."

    return LocalSource(tools)


def _name(row: Mapping[str, Any]) -> str:
    return str(row["label"] or label(row["tool"])).rstrip(".")
