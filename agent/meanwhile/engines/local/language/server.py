"""A language model on the user's own server: Ollama, llama.cpp, LM Studio, vLLM and their like."""

import contextlib
import re
from collections.abc import AsyncGenerator, Iterator, Sequence

import httpx2

from meanwhile.core import prompts
from meanwhile.core.conductor.arguments import as_json
from meanwhile.engines.local.language.chat_calls import CallCollector, calls_in_text
from meanwhile.engines.local.language.chat_messages import chat_messages, chat_tool
from meanwhile.engines.local.language.leaks import SpeechFilter
from meanwhile.engines.local.language.transport import (
    Json,
    RefusedError,
    Transport,
    UnreachableError,
)
from meanwhile.engines.local.language.window import HistoryWindow
from meanwhile.engines.local.parts import Prompt, RequestedCall
from meanwhile.system import keys
from meanwhile.system.errors import MeanwhileError

HISTORY_CHARACTERS = 10_000
"""Ollama's usual context is 4,096 tokens, and it drops what does not fit without a word."""
SMALLEST_ROOM = 400

_THINKING_OFF: Json = {
    "reasoning_effort": "none",
    "chat_template_kwargs": {"enable_thinking": False, "thinking": False},
}
_THINKING_CLUES = {
    "reasoning_effort": "reasoning|think value|does not support think",
    "chat_template_kwargs": "chat_template_kwargs|thinking",
}
_OVERFLOW = re.compile(r"context[ _](size|length|window)|maximum context|too long|n_ctx")
_NO_TOOLS = re.compile(r"support\w* tool|tool[- _]choice|tool-call-parser|--jinja")
_THINKERS = re.compile(r"think|reason|qwen3|qwq|deepseek|\br1\b|glm|minimax", re.IGNORECASE)
_NOT_FOR_CHAT = re.compile(r"embed|rerank|whisper|\btts\b|\bbge\b|minilm", re.IGNORECASE)


async def list_models(url: str, key: str | None = None) -> list[str]:
    """The names of the server's chat models."""
    base = _base_url(url, key)
    async with contextlib.aclosing(Transport(base, key)) as server:
        with _explained(base, None):
            listed = (await server.fetch("models")).get("data") or []
    names = [str(model["id"]) for model in listed if isinstance(model, dict) and "id" in model]
    return [name for name in names if not _NOT_FOR_CHAT.search(name)]


class ServerModel:
    def __init__(self, url: str, model: str | None, key: str | None = None) -> None:
        self.model = model
        """If none was named, the server's first, from `start` on."""
        self._url, self._key = url, key
        self._server: Transport | None = None
        self._window = HistoryWindow()
        self._room = HISTORY_CHARACTERS
        self._thinking_off = dict(_THINKING_OFF)
        self._thinks_untagged: bool | None = None
        """Whether replies begin inside a thought, with no opening tag. The first one shows."""

    async def start(self, prompt: Prompt) -> None:
        """Shows that the server is there, and takes the key, before anyone speaks."""
        base, server = await self._connect()
        with _explained(base, self.model):
            try:
                await server.fetch("models")
            except RefusedError as error:
                if error.status in (401, 403):  # any other may only mean that it keeps no list
                    raise

    def expect(self, prompt: Prompt) -> None:
        """The server keeps its own cache, so there is nothing to prepare."""

    async def generate(self, prompt: Prompt) -> AsyncGenerator[str | RequestedCall, None]:
        names = [tool.name for tool in prompt.tools]
        await self._connect()
        untagged = self._thinks_untagged
        if untagged is None:  # only a suspect's first reply is held back until it is clear
            untagged = bool(_THINKERS.search(self.model or ""))
        speech, collector = SpeechFilter(names, thinking=untagged), CallCollector()
        async with contextlib.aclosing(self._reply(prompt, speech, collector)) as reply:
            async for words in reply:
                yield words
        if prompt.report and not prompt.report.allow_calls:
            return
        calls = collector.calls() or calls_in_text(speech.call_text, names)
        if not calls and not speech.spoke and not prompt.report:
            raise MeanwhileError(
                f"The model {self.model} gave no answer that could be spoken or run. "
                "Ask again, or choose a model that is made for calling tools."
            )
        for call in calls:
            yield call

    async def write(self, messages: Sequence[dict[str, str]]) -> str:
        base, server = await self._connect()
        with _explained(base, self.model):
            while True:
                request = {"model": self.model, "messages": messages, **self._thinking_off}
                try:
                    events = [event async for event in server.stream("chat/completions", request)]
                except RefusedError as error:
                    if not self._stop_asking_for_no_thought(error):
                        raise
                else:
                    break
        if any(c.get("finish_reason") == "length" for e in events for c in e.get("choices") or []):
            raise MeanwhileError(prompts.SCRIPT_CUT_OFF)
        return "".join(_delta(event).get("content") or "" for event in events)

    async def close(self) -> None:
        server, self._server = self._server, None
        if server:
            await server.aclose()

    async def _reply(
        self, prompt: Prompt, speech: SpeechFilter, collector: CallCollector
    ) -> AsyncGenerator[str, None]:
        base, server = await self._connect()
        with _explained(base, self.model):
            async with contextlib.aclosing(self._deltas(server, prompt)) as deltas:
                async for delta in deltas:
                    for fragment in delta.get("tool_calls") or []:
                        collector.add(fragment)
                    if words := speech.feed(delta.get("content") or ""):
                        yield words
        if words := speech.finish():
            yield words
        self._thinks_untagged = self._thinks_untagged or speech.saw_unopened_thought

    async def _connect(self) -> tuple[str, Transport]:
        base = _base_url(self._url, self._key)
        self.model = self.model or await self._first_model(base)
        self._server = self._server or Transport(base, self._key)
        return base, self._server

    async def _first_model(self, base: str) -> str:
        if models := await list_models(base, self._key):
            return models[0]
        raise MeanwhileError(f"The model server at {base} has no chat model. Load one there.")

    async def _deltas(self, server: Transport, prompt: Prompt) -> AsyncGenerator[Json, None]:
        begun = False
        while True:
            fitted = await self._window.fit(prompt, _size, self._room)
            request = server.stream("chat/completions", self._request(fitted))
            try:
                async with contextlib.aclosing(request) as events:
                    async for event in events:
                        if event.get("choices"):
                            begun = True
                            yield _delta(event)
                return
            except RefusedError as error:
                if begun or not self._adapt(error, await _size(fitted)):
                    raise

    def _request(self, prompt: Prompt) -> Json:
        request = {"model": self.model, "messages": chat_messages(prompt), **self._thinking_off}
        if prompt.tools:  # also where no call is allowed, or the server's cache would be lost
            request["tools"] = [chat_tool(tool) for tool in prompt.tools]
            if prompt.report and not prompt.report.allow_calls:
                request["tool_choice"] = "none"
        return request

    def _adapt(self, error: RefusedError, size: int) -> bool:
        """Change what the server objected to, if that can be done."""
        if _OVERFLOW.search(error.clues):
            history_to_blame = size >= 2 * SMALLEST_ROOM
            self._room = size // 2 if history_to_blame else HISTORY_CHARACTERS
            return history_to_blame
        return self._stop_asking_for_no_thought(error)

    def _stop_asking_for_no_thought(self, error: RefusedError) -> bool:
        named = [f for f in self._thinking_off if re.search(_THINKING_CLUES[f], error.clues)]
        if error.status not in (400, 422) or not named:
            return False
        for field in named:
            del self._thinking_off[field]
        return True


def _delta(event: Json) -> Json:
    choice = (event.get("choices") or [{}])[0]
    return choice.get("delta") or choice.get("message") or {}


async def _size(prompt: Prompt) -> int:
    return len(as_json(chat_messages(prompt)[1:]))


def _base_url(url: str, key: str | None) -> str:
    try:
        parsed = httpx2.URL(url.strip() if "://" in url else f"http://{url.strip()}")
        valid = parsed.scheme in ("http", "https") and parsed.host and (parsed.port or 0) < 65536
    except httpx2.InvalidURL:
        valid = False
    if not valid:
        raise MeanwhileError(f"{url!r} is not a server's address. Try http://localhost:11434.")
    keys.check_key(url, key)
    path = parsed.path.rstrip("/").removesuffix("/chat/completions")
    return str(parsed.copy_with(path=path if re.search(r"/v\d", path) else f"{path}/v1"))


@contextlib.contextmanager
def _explained(base: str, model: str | None) -> Iterator[None]:
    server = f"The model server at {httpx2.URL(base).copy_with(userinfo=b'')}"
    try:
        yield
    except UnreachableError as error:
        advice = error.advice or "Start it, or check the address."
        raise MeanwhileError(f"{server} does not answer ({error}). {advice}") from error
    except RefusedError as error:
        raise MeanwhileError(f"{server} {_fault(error, model)}") from error


def _fault(error: RefusedError, model: str | None) -> str:
    if error.status in (401, 403):
        return "did not accept the key, or needs one. Check the key."
    if _OVERFLOW.search(error.clues):
        return "has too small a context for the tools. Enlarge it there, or remove some plugins."
    if _NO_TOOLS.search(error.clues):
        return f"cannot call tools with {model} ({error}). Turn that on, or choose another model."
    if model and re.search(r"model.*not (found|exist)|model_not_found|invalid model", error.clues):
        return f"has no model named {model}. Install it there, or choose another model."
    if error.status in (404, 405) or 300 <= error.status < 400:
        return f"offers no OpenAI-compatible API (status {error.status}). Check the address."
    return f"reported an error ({error}). Its log may say more."
