"""OpenAI's chat API, as llama.cpp, LM Studio, vLLM and others serve it."""

import contextlib
import re
from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlencode

from meanwhile.engines.local.language.chat_messages import Template
from meanwhile.engines.local.language.transport import Json, RefusedError, Transport

# Servers' defaults range from greedy, which loops, to unfiltered, which invents arguments.
# There is no penalty on repeats: it would also fall on words that a call must copy.
TOP_P, TOP_K = 0.8, 20

_CLUES = {
    "reasoning_effort": "reasoning|does not support think",
    "chat_template_kwargs": "thinking",
}


@dataclass(frozen=True)
class ChatRequest:
    """What a server is asked, with messages and tools in OpenAI's form."""

    messages: Sequence[Json]
    temperature: float
    tools: Sequence[Json] = ()
    may_call: bool = True
    read_only: bool = False
    """The server is only to fill its prompt cache."""


@dataclass(frozen=True)
class Piece:
    """Part of a streamed reply."""

    text: str = ""
    calls: Sequence[Json] = ()
    is_cut_off: bool = False
    is_refusal: bool = False


class ChatApi:
    """Sends a `ChatRequest` to any server with OpenAI's chat API."""

    reads_ahead = False
    """An unknown server may charge for each request, so it gets none that nobody asked for."""

    def __init__(self, server: Transport, model: str, template: Template | None = None) -> None:
        self.template = template or Template()
        self._server, self._model = server, model
        self._optional: Json = {
            "reasoning_effort": "none",
            "chat_template_kwargs": {"enable_thinking": False, "thinking": False},
            "top_p": TOP_P,
        }
        self._refused: set[str] = set()

    async def stream(self, request: ChatRequest) -> AsyncGenerator[Piece, None]:
        """A field that the server refuses by name is dropped for good."""
        body: Json = {"model": self._model, "messages": request.messages}
        if request.tools:  # also where no call is allowed, or the server's cache would be lost
            body["tools"] = request.tools
            if not request.may_call:
                body["tool_choice"] = "none"
        if request.read_only:
            body["max_tokens"] = 1
        optional = self._optional | {"temperature": request.temperature}
        while True:
            optional = {name: v for name, v in optional.items() if name not in self._refused}
            try:
                sent = self._server.stream("chat/completions", body | optional)
                async with contextlib.aclosing(sent) as events:
                    async for event in events:
                        if event.get("choices"):
                            yield _piece(event["choices"][0])
                return
            except RefusedError as error:
                named = {n for n in optional if re.search(f"{n}|{_CLUES.get(n, n)}", error.clues)}
                if error.status not in (400, 422) or not named:
                    raise
                self._refused |= named

    async def keep_loaded(self) -> None:
        """Runs until it is cancelled, if the server would unload an idle model."""


class LlamaCppApi(ChatApi):
    """llama.cpp's server, which says what the model's chat template can show."""

    reads_ahead = True

    @classmethod
    async def identify(cls, server: Transport, root: str, model: str) -> Self | None:
        properties = await server.fetch(f"{root}/props?{urlencode({'model': model})}")
        if "default_generation_settings" not in properties:
            return None
        can = properties.get("chat_template_caps") or {}
        template = Template(can.get("supports_tools", True), can.get("supports_tool_calls", True))
        api = cls(server, model, template)
        api._optional["top_k"] = TOP_K
        return api


def _piece(choice: Json) -> Piece:
    delta = choice.get("delta") or choice.get("message") or {}
    reason = choice.get("finish_reason")
    return Piece(
        _text(delta.get("content")),
        delta.get("tool_calls") or (),
        is_cut_off=reason == "length",
        is_refusal=reason == "content_filter" or bool(delta.get("refusal")),
    )


def _text(content: object) -> str:
    """Content is text, or a list of parts, some of which may be thoughts."""
    if isinstance(content, list):
        return "".join(map(_text, content))
    if isinstance(content, dict) and content.get("type", "text") in ("text", "output_text"):
        return _text(content.get("text"))
    return content if isinstance(content, str) else ""
