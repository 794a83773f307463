"""Collecting a chat server's tool calls, however it chooses to send them."""

import json
from dataclasses import dataclass

from meanwhile.core.conductor.arguments import as_json
from meanwhile.engines.local.language.transport import Json
from meanwhile.engines.local.parts import RequestedCall


@dataclass
class _Draft:
    id: str | None
    index: int | None
    name: str = ""
    arguments: str = ""


class CallCollector:
    """Calls come whole or in fragments, and `id` and `index` may be missing or never change."""

    def __init__(self) -> None:
        self._drafts: list[_Draft] = []

    def add(self, fragment: Json) -> None:
        function = fragment.get("function") or {}
        name, arguments = function.get("name") or "", function.get("arguments")
        draft = self._draft_for(fragment.get("id") or None, fragment.get("index"), name)
        draft.name = draft.name or name
        if arguments:
            draft.arguments += arguments if isinstance(arguments, str) else as_json(arguments)

    def calls(self) -> list[RequestedCall]:
        return [requested(d.name, d.arguments) for d in self._drafts if d.name]

    def _draft_for(self, call_id: str | None, index: int | None, name: str) -> _Draft:
        for draft in reversed(self._drafts):
            if call_id in (None, draft.id) and index in (None, draft.index):
                if name and draft.name and (name != draft.name or _complete(draft.arguments)):
                    break
                return draft
        self._drafts.append(_Draft(call_id, index))
        return self._drafts[-1]


def as_object(arguments: str) -> str | None:
    """The JSON of an object, unwrapped if it was sent as a JSON string. None for anything else."""
    try:
        value = json.loads(arguments)
    except ValueError:
        return None
    if isinstance(value, str):
        return as_object(value)
    return arguments if isinstance(value, dict) else None


def requested(name: str, arguments: str) -> RequestedCall:
    """Broken arguments are passed on, so that the model is told of them."""
    return RequestedCall(name, as_object(arguments) or arguments.strip() or "{}")


def _complete(arguments: str) -> bool:
    try:
        json.loads(arguments)
    except ValueError:
        return False
    return True
