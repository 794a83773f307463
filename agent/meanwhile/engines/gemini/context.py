"""What the model has yet to be told, and what a resumed session knows already."""

from dataclasses import dataclass, field

from meanwhile.core import prompts
from meanwhile.core.conductor.commands import Report, Result
from meanwhile.core.model_history import (
    AssistantWords,
    CallAnswer,
    Entry,
    LateResult,
    Note,
    UserWords,
)
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.cloud.dialogue import CloudConnection, as_late_result, quoted
from meanwhile.engines.cloud.json_socket import Json

Output = CallAnswer | LateResult
Known = dict[str | int, Entry | None]
"""By `key_of`. It holds on to each entry, so that no other can take its `id`."""


@dataclass
class Resumption:
    """What a new connection needs to resume a Gemini session."""

    handle: str | None = None
    """Kept only while nothing has been sent since. Whether an older one would restore the session
    as it was or as it ended is unknown, so nobody could tell what to send again."""
    known: Known = field(default_factory=dict)
    """What the session had when it gave out the handle."""
    tools: tuple[ToolSpec, ...] = ()
    labels: dict[str, str] = field(default_factory=dict)
    """For each call that has ended, the name under which the model has its result."""


def key_of(entry: Entry) -> str | int:
    return entry.speech_id if isinstance(entry, AssistantWords) else id(entry)


def turn(role: str, text: str) -> Json:
    return {"role": role, "parts": [{"text": text}]}


def note(text: str) -> Json:
    return turn("user", prompts.app_note(text))


def content(turns: list[Json], *, complete: bool) -> Json:
    return {"clientContent": {"turns": turns, "turnComplete": complete}}


class Context:
    """The entries that wait for the next request, since one sent alone may cut off a reply."""

    def __init__(self, conn: CloudConnection, labels: dict[str, str]) -> None:
        self.sent: Known = {}
        self._conn, self._labels = conn, labels
        self._unsent: list[Entry] = []
        self._withdrawn: set[str] = set()

    @property
    def has_question(self) -> bool:
        return any(isinstance(entry, UserWords) and not entry.handled for entry in self._unsent)

    def add(self, entry: Entry) -> None:
        self._unsent.append(entry)

    def withdraw(self, server_ids: list[str]) -> None:
        """The server takes no response to these any more, so their results go as text."""
        self._withdrawn.update(server_ids)

    def is_live(self, entry: Entry) -> bool:
        if not isinstance(entry, Output):
            return False
        server_id = self._conn.server_call_ids.get(entry.call_id)
        return server_id is not None and server_id not in self._withdrawn

    def can_prompt(self, report: Report) -> bool:
        """Whether sending these results will have the model tell them, with no more asking."""
        waiting = {e.call_id for e in self._unsent if isinstance(e, Output) and self.is_live(e)}
        return all(result.call_id in waiting for result in report.results)

    def ensure_known(self, result: Result) -> None:
        waiting = any(isinstance(e, Output) and e.call_id == result.call_id for e in self._unsent)
        if not waiting and result.call_id not in self._labels:
            self.add(as_late_result(result))

    def label(self, result: Result) -> str:
        return self._labels[result.call_id]

    def take_turns(self) -> list[Json]:
        return [each for entry in self._take(live=False) if (each := self._as_turn(entry))]

    def take_responses(self, scheduling: dict[str, str] | None = None) -> list[Json]:
        """`scheduling` is by call id. Other results join the context in silence."""
        return [
            function_response(
                self._labelled(entry, self._conn.server_call_ids[entry.call_id]),
                entry.name,
                entry.text if isinstance(entry, CallAnswer) else entry.announcement,
                (scheduling or {}).get(entry.call_id, "SILENT"),
                more=isinstance(entry, CallAnswer) and not entry.final,
            )
            for entry in self._take(live=True)
            if isinstance(entry, Output)
        ]

    def _take(self, *, live: bool) -> list[Entry]:
        taken = [entry for entry in self._unsent if self.is_live(entry) == live]
        self._unsent = [entry for entry in self._unsent if self.is_live(entry) != live]
        self.sent.update({key_of(entry): entry for entry in taken})
        return taken

    def _labelled(self, output: Output, call_id: str) -> str:
        self._labels[output.call_id] = prompts.call_label(output.name, call_id)
        return call_id

    def _as_turn(self, entry: Entry) -> Json | None:
        match entry:
            case UserWords(text):
                return turn("user", text)
            case AssistantWords(text=text):
                return turn("model", text)
            case Note(text):
                return note(text)
            case CallAnswer(call_id, name, text) | LateResult(call_id, name, announcement=text):
                # Only the connection that made a call takes a response to it. This one may give
                # the same id to a call of its own.
                label = prompts.call_label(name, self._labelled(entry, f"earlier_{call_id}"))
                arguments = self._conn.arguments_of(call_id)
                return turn("user", prompts.quoted_result(label, arguments, quoted(text)))
        return None


def function_response(
    server_id: str, name: str, text: str, scheduling: str = "SILENT", *, more: bool = False
) -> Json:
    # Google documents `scheduling` in both places.
    response = {"output": text, "scheduling": scheduling}
    return {
        "id": server_id,
        "name": name,
        "response": response,
        "scheduling": scheduling,
        "willContinue": more,
    }


def tool_response(responses: list[Json]) -> Json:
    return {"toolResponse": {"functionResponses": responses}}
