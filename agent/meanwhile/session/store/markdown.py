"""A conversation as Markdown, for people to read."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime

from meanwhile.core.events import (
    AssistantSaid,
    Event,
    Problem,
    ScriptWritten,
    ToolCallStarted,
    ToolCallUpdated,
    UserSaid,
)
from meanwhile.markup import code_block, escaped
from meanwhile.session.store.event_rows import update_of

_ENDS = {"done": "Result", "error": "Error", "cancelled": "Cancelled"}


def as_markdown(events: Sequence[Event]) -> str:
    blocks = list(_blocks(events))
    when = f" of {_local(blocks[0][0]):%Y-%m-%d %H:%M}" if blocks else ""
    parts = [f"**{label}** ({_local(at):%H:%M:%S}){body}" for at, label, body in blocks]
    return "\n\n".join([f"# Conversation{when}", *parts]) + "\n"


def _blocks(events: Sequence[Event]) -> Iterator[tuple[float, str, str]]:
    names: dict[str, str] = {}
    for event in events:
        match update_of(event) or event:
            case UserSaid(text=text):
                yield event.at, "You", _words(text)
            case AssistantSaid(text=text, interrupted=interrupted) if text:
                yield event.at, "Meanwhile", _words(text) + interrupted * " *(interrupted)*"
            case Problem(message=message):
                yield event.at, "Problem", _words(message)
            case ScriptWritten(code=code):
                yield event.at, "Script", _fenced(code, "python")
            case ToolCallStarted() as call:
                name = names[call.call_id] = escaped(call.name)
                arguments = json.dumps(call.arguments, ensure_ascii=False, indent=2)
                label = f"{'Step' if call.parent_id else 'Call'}: {name}"
                yield event.at, label, _fenced(arguments, "json") if call.arguments else ""
            case ToolCallUpdated() as end if end.is_terminal:
                label = f"{_ENDS[end.status]}: {names.get(end.call_id, 'a call')}"
                yield event.at, label, _fenced(end.message, "text") if end.message else ""
                if end.show and end.say == end.message:  # fenced, as a reader may fetch pictures
                    yield event.at, "Shown", _fenced(end.show, "markdown")


def _local(at: float) -> datetime:
    return datetime.fromtimestamp(at)


def _words(text: str) -> str:
    return f": {escaped(text)}"


def _fenced(text: str, language: str) -> str:
    return f"\n\n{code_block(text, language)}"
