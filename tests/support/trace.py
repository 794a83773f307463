"""Tool and reply events as short lines, for tests to compare."""

from meanwhile.core.events import ToolCallStarted, ToolCallUpdated, ToolExecutionUpdated


def updates(events):
    return [event.update for event in events if isinstance(event, ToolExecutionUpdated)]


def trace(events):
    """Such as "started book", "done book" and "result book+add completed"."""
    names, lines = {}, []
    for update in updates(events):
        if isinstance(update, ToolCallStarted):
            names[update.call_id] = update.name
            lines.append(f"started {update.name}")
        elif isinstance(update, ToolCallUpdated):
            lines.append(f"{update.status} {names[update.call_id]}")
        else:
            calls = "+".join(names[call_id] for call_id in update.call_ids)
            lines.append(f"{update.kind} {calls} {update.status}")
    return lines


def of_type(events, kind):
    return [item for item in [*events, *updates(events)] if isinstance(item, kind)]
