"""Collecting a chat server's tool calls, however it chooses to send them."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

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
        name, arguments = function.get("name") or "", function.get("arguments") or ""
        draft = self._draft_for(fragment.get("id") or None, fragment.get("index"), name)
        draft.name = draft.name or name
        draft.arguments += arguments if isinstance(arguments, str) else as_json(arguments)

    def calls(self) -> list[RequestedCall]:
        return [RequestedCall(d.name, d.arguments.strip() or "{}") for d in self._drafts if d.name]

    def _draft_for(self, call_id: str | None, index: int | None, name: str) -> _Draft:
        for draft in reversed(self._drafts):
            if call_id in (None, draft.id) and index in (None, draft.index):
                if name and draft.name and (name != draft.name or _complete(draft.arguments)):
                    break
                return draft
        self._drafts.append(_Draft(call_id, index))
        return self._drafts[-1]


def calls_in_text(text: str, names: Collection[str]) -> list[RequestedCall]:
    """The calls to `names` that a server failed to parse, and left as JSON in the reply."""
    calls, position = [], 0
    while (start := text.find("{", position)) >= 0:
        try:
            value, position = json.JSONDecoder().raw_decode(text, start)
        except ValueError:
            break
        name, arguments = _call_parts(value, text[:start])
        if isinstance(name, str) and name in names:
            written = arguments if isinstance(arguments, str) else as_json(arguments)
            calls.append(RequestedCall(name, written))
    return calls


def _call_parts(value: Json, before: str) -> tuple[Any, Any]:
    if named := re.search(r"(?:\[TOOL_CALLS\]|<function=)([\w.-]+)(?:\[ARGS\]|>)?\s*\Z", before):
        return named[1], value
    call = value["function"] if isinstance(value.get("function"), dict) else value
    return call.get("name"), call.get("arguments") or call.get("parameters") or {}


def _complete(arguments: str) -> bool:
    try:
        json.loads(arguments)
    except ValueError:
        return False
    return True
