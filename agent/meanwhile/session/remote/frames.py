"""An event as the text that goes to a client."""

import json

from meanwhile.core.events import AnyEvent, CustomEvent, Event


def encode(event: Event) -> str:
    """Strict JSON that fits the schema, whatever a tool has put into the event."""
    if not isinstance(event, AnyEvent):
        event = CustomEvent(name=type(event).__name__, data=event.model_dump(), at=event.at)
    try:
        return event.model_dump_json(fallback=str)
    except ValueError:
        # Bytes, or a file name, that are not UTF-8. The round trip turns NaN into null.
        loose = json.dumps(event.model_dump(), default=str, skipkeys=True)
        strict = json.dumps(json.loads(loose, parse_constant=lambda _: None), ensure_ascii=False)
        return strict.encode(errors="replace").decode()
