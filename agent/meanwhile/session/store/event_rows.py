"""Events as rows: their JSON, and the words by which they are found."""

import logging
import re
import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator

from pydantic import ValidationError
from pydantic_core import to_json

from meanwhile.core import events
from meanwhile.core.events import EVENT_ADAPTER, Event
from meanwhile.session.store.database import storable

log = logging.getLogger(__name__)

_PICTURE = re.compile(r"data:image/\S+")


def add_events(db: sqlite3.Connection, conversation_id: int, batch: Iterable[Event]) -> None:
    for event in batch:
        try:
            row = (conversation_id, _job_of(event), fold(text_of(event)), as_json(event))
        except Exception:
            # Anybody can dispatch anything, and one such event must not hold up all the others.
            log.exception("Could not store a %s", type(event).__name__)
            continue
        db.execute(
            "INSERT INTO events (conversation_id, job_id, words, json) VALUES (?, ?, ?, ?)", row
        )


def lines_of(db: sqlite3.Connection, conversation_id: int) -> list[str]:
    rows = db.execute(
        "SELECT json FROM events WHERE conversation_id = ? ORDER BY id", (conversation_id,)
    )
    return [line for (line,) in rows]


def parse(lines: Iterable[str]) -> Iterator[Event]:
    """Skips what this release cannot read, such as the types of a later one."""
    for line in lines:
        try:
            yield EVENT_ADAPTER.validate_json(line)
        except ValidationError:
            continue


def as_json(event: Event) -> str:
    try:
        return event.model_dump_json()
    except ValueError:
        # It holds a lone surrogate, or an object that JSON has no form for.
        fields = _cleaned(event.model_dump())
        return to_json(fields, fallback=repr, inf_nan_mode="null").decode()


def text_of(event: Event) -> str:
    """What a search looks at: words said, tool names, arguments, results and scripts."""
    match update_of(event) or event:
        case events.UserSaid(text=text) | events.AssistantSaid(text=text):
            return storable(text)
        case events.ToolCallStarted(name=name, arguments=arguments):
            return storable(" ".join([name, *_leaves(arguments)]))
        case events.ToolCallUpdated(message=message) as update if update.is_terminal:
            return storable(f"{message} {_PICTURE.sub('', update.show)}".strip())
        case events.ScriptWritten(code=code):
            return storable(code)
    return ""


def fold(text: str) -> str:
    """Without case or accents. This is part of the format: a change needs a migration."""
    if text.isascii():
        return text.lower()
    parts = unicodedata.normalize("NFKD", text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
    return "".join(part for part in parts if not unicodedata.combining(part)).casefold()


def update_of(event: Event) -> events.ToolUpdate | None:
    return event.update if isinstance(event, events.ToolExecutionUpdated) else None


def _job_of(event: Event) -> str | None:
    update = update_of(event)
    return update.job_id if isinstance(update, events.ToolCallStarted) else None


def _leaves(value: object) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        for item in value.items() if isinstance(value, dict) else value:
            yield from _leaves(item)
    else:
        yield str(value)


def _cleaned(value: object) -> object:
    match value:
        case str():
            return storable(value)
        case bytes():
            return value.decode(errors="replace")
        case dict():
            return {storable(str(key)): _cleaned(item) for key, item in value.items()}
        case list() | tuple() | set():
            return [_cleaned(item) for item in value]
    return value
