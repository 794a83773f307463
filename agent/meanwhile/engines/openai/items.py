import json
import re
import secrets
from dataclasses import dataclass

from meanwhile.core import prompts
from meanwhile.core.conductor.commands import Result
from meanwhile.core.model_history import (
    AssistantWords,
    CallAnswer,
    Entry,
    LateResult,
    Note,
    UserWords,
)
from meanwhile.engines.cloud.dialogue import CloudConnection, as_late_result, quoted
from meanwhile.engines.cloud.faults import DroppedError
from meanwhile.engines.openai.protocol import EventSender, ServerError


@dataclass
class ServerQuirks:
    """What its address and earlier connections have shown about the server."""

    takes_made_up_calls: bool = True
    transcribes: bool = True
    transcriber_fails: bool = False
    """The user has been told so."""
    is_openais: bool = False
    """Its model hears audio. Another maker's may read the transcript, and has other voices."""


class Items:
    """Puts history entries into the server's conversation."""

    def __init__(self, conn: CloudConnection, sender: EventSender, quirks: ServerQuirks) -> None:
        self._conn, self._sender, self._quirks = conn, sender, quirks
        self._result_ids: dict[str, str] = {}
        """For each call that has ended, the id under which the model has its result."""
        self._made_up: set[str] = set()
        self._outputs: set[str] = set()
        self._answered: set[str] = set()

    @property
    def has_open_call(self) -> bool:
        return not self._answered.issuperset(self._conn.server_call_ids.values())

    def add(self, entry: Entry) -> None:
        match entry:
            case UserWords(text):
                self._add_message("user", text)
            case AssistantWords(text=text):
                self._add_message("assistant", text)
            case Note(text):
                self._add_message("system", prompts.app_note(text))
            case CallAnswer(call_id, name, text, final):
                if server_id := self._conn.server_call_ids.get(call_id):
                    self._outputs.add(self.answer(server_id, text))
                else:
                    server_id = self._add_pair(name, self._conn.arguments_of(call_id), text)
                if final:
                    self._result_ids[call_id] = server_id
            case LateResult(call_id, name, announcement=text):
                arguments = json.dumps({"tool": name})
                self._result_ids[call_id] = self._add_pair(
                    prompts.LATE_RESULT_TOOL, arguments, text
                )

    def answer(self, server_id: str, text: str) -> str:
        self._answered.add(server_id)
        return self._create(type="function_call_output", call_id=server_id, output=text)

    def label(self, result: Result) -> str:
        if result.call_id not in self._result_ids:
            self.add(as_late_result(result))
        return prompts.call_label(result.name, self._result_ids[result.call_id])

    def check(self, error: ServerError) -> None:
        """A result that was refused must not count as passed on: start afresh, in another form."""
        about_a_call = not error.event_id and re.search(r"call[ _]id", error.clues, re.IGNORECASE)
        if error.event_id in self._made_up or (about_a_call and self._made_up):
            self._quirks.takes_made_up_calls = False
        elif error.event_id not in self._outputs:
            return
        raise DroppedError(f"it refused a tool's result: {error.message}")

    def _add_pair(self, name: str, arguments: str, text: str) -> str:
        """An output needs a call on this connection that has had none, so one is made up."""
        call_id = f"call_{secrets.token_hex(8)}"
        if self._quirks.takes_made_up_calls:
            call = self._create(
                type="function_call", call_id=call_id, name=name, arguments=arguments
            )
            self._made_up |= {call, self.answer(call_id, text)}
        else:
            # Not as a system message, which would lend it authority.
            label = prompts.call_label(name, call_id)
            self._add_message("user", prompts.quoted_result(label, arguments, quoted(text)))
        return call_id

    def _add_message(self, role: str, text: str) -> None:
        kind = "output_text" if role == "assistant" else "input_text"
        self._create(type="message", role=role, content=[{"type": kind, "text": text}])

    def _create(self, **item: object) -> str:
        return self._sender.send("conversation.item.create", item=item)
