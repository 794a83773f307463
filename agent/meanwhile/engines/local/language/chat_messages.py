"""A prompt in the chat-completions format, in the order that the strictest templates demand."""

import hashlib
from dataclasses import dataclass

from meanwhile.core import prompts
from meanwhile.core.conductor.arguments import as_json
from meanwhile.core.model_history import (
    AssistantWords,
    CallAnswer,
    Entry,
    LateResult,
    ModelCall,
    Note,
    UserWords,
)
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.language.chat_calls import as_object
from meanwhile.engines.local.language.leaks import defuse
from meanwhile.engines.local.language.transport import Json
from meanwhile.engines.local.parts import Prompt


@dataclass(frozen=True)
class Template:
    """What the model's chat template shows. The rest is written into the messages' text."""

    shows_tools: bool = True
    shows_calls: bool = True


def chat_tool(tool: ToolSpec) -> Json:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}


def chat_messages(prompt: Prompt, template: Template) -> list[Json]:
    """One system message, then user and assistant in turn, each call followed by its answer."""
    chat = _Chat(prompts.server_system(prompt.instructions), template)
    if prompt.tools and not template.shows_tools:
        schemas = [defuse(as_json(chat_tool(tool)["function"])) for tool in prompt.tools]
        chat.messages[0]["content"] += f"\n{prompts.written_tools(schemas)}"
    answers = {entry.call_id: entry for entry in prompt.history if isinstance(entry, CallAnswer)}
    for entry in prompt.history:
        if not isinstance(entry, ModelCall):
            _add(chat, entry)
        elif answer := answers.get(entry.call_id):
            chat.call(entry, answer.text)
    if prompt.report:
        results = prompt.report.results
        if not {result.call_id for result in results} <= _just_ended(prompt):
            for result in results:
                text = prompts.outcome(result.status, result.message, result.instruction)
                chat.say("user", prompts.tool_output(result.name, as_json(text)))
        if chat.last_role != "tool":
            chat.say("user", prompts.report_request([], may_correct=False))
    elif chat.last_role in ("system", "assistant"):
        chat.say("user", prompts.GO_ON)
    return chat.messages


class _Chat:
    def __init__(self, instructions: str, template: Template) -> None:
        self._template = template
        self.messages: list[Json] = [{"role": "system", "content": defuse(instructions)}]

    @property
    def last_role(self) -> str:
        return str(self.messages[-1]["role"])

    def say(self, role: str, text: str) -> None:
        if (self.last_role, role) == ("system", "assistant"):
            self.say("user", prompts.GO_ON)
        if (self.last_role, role) == ("tool", "user"):
            self.say("assistant", prompts.NOTHING_SAID)
        if self.last_role == role:
            self.messages[-1]["content"] += f"\n{defuse(text)}"
        else:
            self.messages.append({"role": role, "content": defuse(text)})

    def call(self, call: ModelCall, answer: str) -> None:
        if self.last_role != "assistant":
            self.say("assistant", "")
        call_id = hashlib.sha256(call.call_id.encode()).hexdigest()[:9]  # as Mistral wants it
        turn, arguments = self.messages[-1], defuse(as_object(call.arguments) or "{}")
        if self._template.shows_calls:
            function = {"name": call.name, "arguments": arguments}
            turn["tool_calls"] = [{"id": call_id, "type": "function", "function": function}]
        else:  # or the model would see results come from nowhere, and learn to make no calls
            written = prompts.written_call(call.name, arguments)
            turn["content"] = f"{turn['content']}\n{written}".lstrip()
        if self._template.shows_tools:
            self.messages.append(
                {"role": "tool", "tool_call_id": call_id, "content": defuse(answer)}
            )
        else:
            self.say("user", prompts.tool_output(call.name, as_json(answer)))


def _add(chat: _Chat, entry: Entry) -> None:
    match entry:
        case UserWords(text=text, handled=False):
            chat.say("user", text)
        case AssistantWords(text=text, kind=kind) if kind != "progress":
            chat.say("assistant", text)
        case LateResult(name=name, announcement=text):
            chat.say("user", prompts.tool_output(name, as_json(text)))
        case Note(text=text):
            chat.say("user", prompts.app_note(text))


def _just_ended(prompt: Prompt) -> set[str]:
    """The calls whose results end the history, and so need no repeating."""
    ended = set()
    for entry in reversed(prompt.history):
        if isinstance(entry, UserWords | AssistantWords):
            break
        if isinstance(entry, LateResult) or (isinstance(entry, CallAnswer) and entry.final):
            ended.add(entry.call_id)
    return ended
