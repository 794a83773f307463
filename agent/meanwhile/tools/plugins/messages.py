"""What the host and a worker say to each other: JSON objects, one a line, each with a `kind`.

To the worker: `load` (once, first), `call`, `cancel`, `answer`, `turns`, `event`. Closing the pipe
ends it.
To the host: `ready`, `tools` or `failed`, `progress`, `asked`, `ended`, `listening`, `event`.
A call's `question` gets an `answer` with the same `number`, unless it is `withdrawn`.
`read_choices` gets `choices` with the same `number`.
A worker tells the host each `secret`, and waits for `masked` before its tool gets that secret.
A worker that only reads schemas gets `read` for each plugin, and answers with `reading`.
"""

import json
from collections.abc import Iterable, Iterator
from typing import Any, get_args

from meanwhile.core.events import EVENT_ADAPTER, AnyEvent, CustomEvent
from meanwhile.tools.results import as_json

Message = dict[str, Any]


def encode(kind: str, **fields: object) -> bytes:
    return json.dumps({"kind": kind, **fields}).encode() + b"\n"


def decode(lines: Iterable[bytes]) -> Iterator[Message]:
    for line in lines:
        try:
            message = json.loads(line)
        except ValueError:  # printed while Python started, or cut short by a kill
            continue
        if isinstance(message, dict) and "kind" in message:
            yield message


def pack_event(event: object) -> Any:
    """The other process knows our event classes. Any other object travels as a `CustomEvent`."""
    data = json.loads(as_json(event))
    if type(event) in get_args(AnyEvent):
        return data
    fields = data if isinstance(data, dict) else {"value": data}
    return CustomEvent(name=type(event).__name__, data=fields).model_dump()


def unpack_event(data: Any) -> AnyEvent:
    return EVENT_ADAPTER.validate_python(data)
