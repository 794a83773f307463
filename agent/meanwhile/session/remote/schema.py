"""The events' JSON Schema. Running this module prints it."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from meanwhile.core.events import EVENT_ADAPTER


class _AsSent(GenerateJsonSchema):
    def field_is_required(self, field: Any, total: bool) -> bool:
        """A field with a default is sent too, so a client can count on every one."""
        return True

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def events_schema() -> str:
    schema = EVENT_ADAPTER.json_schema(mode="serialization", schema_generator=_AsSent)
    heading = {"$schema": _AsSent.schema_dialect, "title": "Meanwhile event"}
    return json.dumps(heading | schema, indent=2) + "\n"


if __name__ == "__main__":
    print(events_schema(), end="")
