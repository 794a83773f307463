"""Short ways to write events."""

from itertools import count

from meanwhile.core.events import (
    ToolCallStarted,
    ToolCallUpdated,
    ToolExecutionUpdated,
    ToolReplyUpdated,
)

_update_ids = count()


def started(call_id, name="back_up", at=0.0, job_id=None, parent_id=None, undoes=None, **arguments):
    update = ToolCallStarted(
        call_id=call_id,
        name=name,
        arguments=arguments,
        job_id=job_id,
        parent_id=parent_id,
        undoes=undoes,
    )
    return ToolExecutionUpdated(update=update, at=at)


def updated(call_id, status, message="", at=0.0, **fields):
    fields.setdefault("id", str(next(_update_ids)))
    update = ToolCallUpdated(call_id=call_id, status=status, message=message, **fields)
    return ToolExecutionUpdated(update=update, at=at)


def replied(call_ids, speech_id, kind, status, text="", at=0.0, **fields):
    update = ToolReplyUpdated(
        speech_id=speech_id,
        kind=kind,
        call_ids=call_ids.split(),
        status=status,
        text=text,
        **fields,
    )
    return ToolExecutionUpdated(update=update, at=at)
