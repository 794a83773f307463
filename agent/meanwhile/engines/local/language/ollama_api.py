"""Ollama's own chat API.

Its OpenAI endpoint cannot set the context, which is 4,096 tokens on most computers, and cuts
what does not fit without a word. This one can, and can have an overflow reported instead.
"""

import asyncio
import contextlib
import json
import math
import re
from collections.abc import AsyncGenerator
from typing import Any, Self

from meanwhile.core.conductor.arguments import as_json
from meanwhile.engines.local.language.chat_api import TOP_K, TOP_P, ChatApi, ChatRequest, Piece
from meanwhile.engines.local.language.chat_messages import Template
from meanwhile.engines.local.language.transport import (
    Json,
    RefusedError,
    Transport,
    UnreachableError,
)

SMALLEST_CONTEXT = 16_384
CONTEXT_STEP = 4_096
CONVERSATION_TOKENS = 6_144
"""Room for the history and the reply, beside the instructions and the tools."""
BYTES_PER_TOKEN = 3
"""Low on purpose: JSON and English have about four."""
KEEP_ALIVE = "10m"
RENEW_SECONDS = 240

_KEPT_KEYWORDS = {"anyOf", "type", "items", "description", "enum", "properties", "required"}


class OllamaApi(ChatApi):
    """Asks Ollama for a context that is large enough. It never shrinks: a change means a reload."""

    reads_ahead = True

    def __init__(self, server: Transport, root: str, model: str, shown: Json) -> None:
        source = shown.get("template") or ""
        shows_tools = "tools" in shown.get("capabilities", ["tools"])
        shows_calls = shows_tools and (".Tools" not in source or ".ToolCalls" in source)
        super().__init__(server, model, Template(shows_tools, shows_calls))
        self._root = root
        about = shown["model_info"]
        self._largest = about.get(f"{about.get('general.architecture')}.context_length", math.inf)
        own = re.search(r"^num_ctx\s+(\d+)", shown.get("parameters") or "", re.MULTILINE)
        self._context = max(SMALLEST_CONTEXT, int(own[1]) if own else 0)

    @classmethod
    async def identify(cls, server: Transport, root: str, model: str) -> Self | None:
        shown = await server.fetch(f"{root}/api/show", {"model": model})
        if not (shown.get("model_info") and shown.get("modelfile")):
            return None  # an imitation of the API, or a model that runs in Ollama's cloud
        api = cls(server, root, model, shown)
        api._context = max(api._context, (await api._loaded() or {}).get("context_length", 0))
        return api

    async def stream(self, request: ChatRequest) -> AsyncGenerator[Piece, None]:
        tools = [_tool(tool) for tool in request.tools]
        fixed = len(as_json([request.messages[:1], tools]).encode(errors="replace"))
        needed = fixed / BYTES_PER_TOKEN + CONVERSATION_TOKENS
        self._context = max(self._context, math.ceil(needed / CONTEXT_STEP) * CONTEXT_STEP)
        body: Json = self._load_request() | {"messages": _messages(request), "tools": tools}
        body |= {"think": False, "truncate": False, "shift": False}
        body["options"] |= {"temperature": request.temperature, "top_p": TOP_P, "top_k": TOP_K}
        if request.read_only:
            body["options"]["num_predict"] = 1
        sent = self._server.stream(f"{self._root}/api/chat", body)
        async with contextlib.aclosing(sent) as events:
            async for event in events:
                message = event.get("message") or {}
                yield Piece(
                    message.get("content") or "",
                    message.get("tool_calls") or (),
                    is_cut_off=event.get("done_reason") == "length",
                )

    async def keep_loaded(self) -> None:
        """A short lease that is renewed, so that the memory is freed even after a crash."""
        while True:
            await asyncio.sleep(RENEW_SECONDS)
            with contextlib.suppress(RefusedError, UnreachableError):  # the next reply reports it
                request = self._load_request()
                loaded, context = await self._loaded(), request["options"]["num_ctx"]
                # If the user's other work has taken its place, that stays.
                if loaded and loaded.get("context_length", context) == context:
                    await self._server.fetch(f"{self._root}/api/chat", request)

    def _load_request(self) -> Json:
        options = {"num_ctx": min(self._context, self._largest)}
        return {"model": self._model, "options": options, "keep_alive": KEEP_ALIVE}

    async def _loaded(self) -> Json | None:
        models = (await self._server.fetch(f"{self._root}/api/ps")).get("models") or []
        names = (self._model.lower(), f"{self._model.lower()}:latest")
        return next((model for model in models if model["name"].lower() in names), None)


def _messages(request: ChatRequest) -> list[Json]:
    """Arguments are objects here, and a result names its tool."""
    messages, name = [], ""
    for message in map(dict, request.messages):
        if calls := message.get("tool_calls"):
            name = calls[-1]["function"]["name"]
            message["tool_calls"] = [_call(call) for call in calls]
        elif message["role"] == "tool":
            message["tool_name"] = name
        messages.append(message)
    return messages


def _call(call: Json) -> Json:
    return call | {
        "function": call["function"] | {"arguments": json.loads(call["function"]["arguments"])}
    }


def _tool(tool: Json) -> Json:
    function = tool["function"]
    return tool | {"function": function | {"parameters": _schema(function["parameters"])}}


def _schema(schema: Any) -> Json:
    """Ollama refuses `true` as a schema, and drops defaults and limits unless they are in words."""
    if not isinstance(schema, dict):
        return {}
    kept = {key: value for key, value in schema.items() if key in _KEPT_KEYWORDS}
    if rest := {key: value for key, value in schema.items() if key not in _KEPT_KEYWORDS}:
        kept["description"] = f"{kept.get('description', '')} {as_json(rest)}".strip()
    if "properties" in kept:
        kept["properties"] = {name: _schema(each) for name, each in kept["properties"].items()}
    if "anyOf" in kept:
        kept["anyOf"] = [_schema(each) for each in kept["anyOf"]]
    return kept
