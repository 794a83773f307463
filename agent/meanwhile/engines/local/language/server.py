"""A language model on a chat server: Ollama, llama.cpp, LM Studio, vLLM and their like."""

import asyncio
import contextlib
import logging
import re
from collections.abc import AsyncGenerator, Iterator, Sequence
from dataclasses import replace

from meanwhile.core import prompts, script_prompts
from meanwhile.core.conductor.arguments import as_json
from meanwhile.core.model_history import Note
from meanwhile.engines.local.language.chat_api import ChatApi, ChatRequest, LlamaCppApi, Piece
from meanwhile.engines.local.language.chat_calls import CallCollector
from meanwhile.engines.local.language.chat_messages import Template, chat_messages, chat_tool
from meanwhile.engines.local.language.discovery import list_models
from meanwhile.engines.local.language.leaks import SpeechFilter
from meanwhile.engines.local.language.ollama_api import OllamaApi
from meanwhile.engines.local.language.server_faults import (
    base_url,
    explained,
    is_missing_model,
    is_overflow,
)
from meanwhile.engines.local.language.transport import RefusedError, Transport, UnreachableError
from meanwhile.engines.local.language.window import HistoryWindow
from meanwhile.engines.local.language.written_calls import calls_in_text
from meanwhile.engines.local.parts import Prompt, RequestedCall
from meanwhile.system import keys
from meanwhile.system.errors import MeanwhileError

logger = logging.getLogger(__name__)

HISTORY_CHARACTERS = 16_000
SMALLEST_ROOM = 400
REPLY_TEMPERATURE = 0.7
SCRIPT_TEMPERATURE = 0.2
IDENTIFY_SECONDS = 15

_THINKERS = re.compile(r"think|reason|qwen3|qwq|deepseek|\br1\b|glm|minimax", re.IGNORECASE)


class ServerModel:
    """A `LanguageModel` that is given its tools in the format that it was trained on."""

    def __init__(self, url: str, model: str | None, key: str | None = None) -> None:
        self.model = model
        """If none was named, the server's first, from `start` on."""
        self._url, self._key = url, key
        self._server: Transport | None = None
        self._api: ChatApi | None = None
        self._window = HistoryWindow()
        self._room = HISTORY_CHARACTERS
        self._thinks_untagged: bool | None = None
        """Whether replies begin inside a thought, with no opening tag. The first one shows."""
        self._prefix: Prompt | None = None
        """The instructions and tools that the server has read, or is reading."""
        self._reading: asyncio.Task[None] | None = None
        self._keeping: asyncio.Task[None] | None = None

    async def start(self, prompt: Prompt) -> None:
        """Shows that the server is there, and takes the key, before anyone speaks."""
        with self._explained():
            try:
                await self._transport().fetch("models")
            except RefusedError as error:
                if error.status in (401, 403):  # any other may only mean that it keeps no list
                    raise
            await self._connect()
        self.expect(prompt)

    def expect(self, prompt: Prompt) -> None:
        """Has the server load the model, and read the tools, before the first request."""
        if self._api and self._api.reads_ahead and self._change_prefix(prompt):
            self._reading = asyncio.create_task(self._read_ahead(self._api, _prefix_of(prompt)))

    async def generate(self, prompt: Prompt) -> AsyncGenerator[str | RequestedCall, None]:
        with self._explained():
            api = await self._connect()
            if not self._change_prefix(prompt) and self._reading:
                await asyncio.wait([self._reading])  # or a second slot would read it all again
            for attempt in _attempts(prompt):
                speech, collector = self._speech_filter(prompt), CallCollector()
                async with contextlib.aclosing(self._pieces(api, attempt)) as pieces:
                    async for piece in pieces:
                        for fragment in piece.calls:
                            collector.add(fragment)
                        if words := speech.feed(piece.text):
                            yield words
                if words := speech.finish():
                    yield words
                self._thinks_untagged = self._thinks_untagged or speech.saw_unopened_thought
                if spoke := speech.spoke or bool(words):
                    break
        if not _may_call(prompt):
            return
        calls = collector.calls() or calls_in_text(speech.call_text, prompt.tools)
        if not calls and not spoke and not prompt.report:
            raise MeanwhileError(
                f"The model {self.model} gave no answer that could be spoken or run. "
                "Ask again, or choose a model that is made for calling tools."
            )
        for call in calls:
            yield call

    async def write(self, messages: Sequence[dict[str, str]]) -> str:
        with self._explained():
            api = await self._connect()
            self._prefix = None  # the script may take its place in the server's cache
            reply = [piece async for piece in api.stream(ChatRequest(messages, SCRIPT_TEMPERATURE))]
        if any(piece.is_refusal for piece in reply):
            raise MeanwhileError(script_prompts.DECLINED)
        if any(piece.is_cut_off for piece in reply):
            raise MeanwhileError(script_prompts.CUT_OFF)
        return "".join(piece.text for piece in reply)

    async def close(self) -> None:
        tasks = [task for task in (self._reading, self._keeping) if task]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        server = self._server
        self._server = self._api = self._prefix = self._reading = self._keeping = None
        if server:
            await server.aclose()

    def _explained(self) -> contextlib.AbstractContextManager[None]:
        return explained(base_url(self._url, self._key), self.model)

    def _transport(self) -> Transport:
        self._server = self._server or Transport(base_url(self._url, self._key), self._key)
        return self._server

    async def _connect(self) -> ChatApi:
        if self._api:
            return self._api
        base, server = base_url(self._url, self._key), self._transport()
        model = self.model = self.model or await self._first_model(base)
        api = await _identify(server, base.removesuffix("/v1"), model)
        if api and not self._api:
            self._api, self._keeping = api, asyncio.create_task(api.keep_loaded())
        return self._api or ChatApi(server, model)

    async def _first_model(self, base: str) -> str:
        if models := await list_models(base, self._key):
            return models[0]
        raise MeanwhileError(
            f"The model server at {keys.host_of(base)} has no chat model. Load one there."
        )

    def _change_prefix(self, prompt: Prompt) -> bool:
        """Whether `prompt` begins differently from the last, whose reading is then given up."""
        before, self._prefix = self._prefix, _prefix_of(prompt)
        if before != self._prefix and self._reading:
            self._reading.cancel()
        return before != self._prefix

    async def _read_ahead(self, api: ChatApi, prefix: Prompt) -> None:
        try:
            async for _ in api.stream(replace(_request(prefix, api.template), read_only=True)):
                pass
        except (RefusedError, UnreachableError) as error:  # the first reply will report it
            logger.info("The model server did not read ahead: %s", error)

    def _speech_filter(self, prompt: Prompt) -> SpeechFilter:
        untagged = self._thinks_untagged
        if untagged is None:  # only a suspect's first reply is held back until it is clear
            untagged = bool(_THINKERS.search(self.model or ""))
        return SpeechFilter([tool.name for tool in prompt.tools], thinking=untagged)

    async def _pieces(self, api: ChatApi, prompt: Prompt) -> AsyncGenerator[Piece, None]:
        """If the prompt overflows the context, it is sent again with less history."""
        begun = False
        while True:
            fitted = await self._window.fit(prompt, _size, self._room)
            try:
                async with contextlib.aclosing(api.stream(_request(fitted, api.template))) as reply:
                    async for piece in reply:
                        begun = True
                        yield piece
                return
            except RefusedError as error:
                if begun or not is_overflow(error):
                    raise
                self._room = await _size(fitted) // 2
                if self._room < SMALLEST_ROOM:  # the history is not to blame
                    self._room = HISTORY_CHARACTERS
                    raise


async def _identify(server: Transport, root: str, model: str) -> ChatApi | None:
    """The API that suits this server, or None if it cannot say just now."""
    for kind in (LlamaCppApi, OllamaApi):
        try:
            if api := await asyncio.wait_for(kind.identify(server, root, model), IDENTIFY_SECONDS):
                return api
        except (UnreachableError, TimeoutError):
            return None
        except RefusedError as error:
            if kind is OllamaApi and is_missing_model(error) and model in str(error):
                raise
            if error.status in (502, 503, 504):  # as while a model loads
                return None
    return ChatApi(server, model)


def _attempts(prompt: Prompt) -> Iterator[Prompt]:
    """Not every server can forbid a call, so a report is asked for until it comes in words."""
    yield prompt
    if not _may_call(prompt):
        insisting = replace(prompt, history=(*prompt.history, Note(prompts.WORDS_ONLY)))
        yield insisting
        yield replace(insisting, tools=())  # last, because it costs the server its cache


def _may_call(prompt: Prompt) -> bool:
    return prompt.report.allow_calls if prompt.report else prompt.allow_calls


def _prefix_of(prompt: Prompt) -> Prompt:
    return Prompt(prompt.instructions, prompt.tools)


def _request(prompt: Prompt, template: Template) -> ChatRequest:
    tools = [chat_tool(tool) for tool in prompt.tools] if template.shows_tools else []
    return ChatRequest(chat_messages(prompt, template), REPLY_TEMPERATURE, tools, _may_call(prompt))


async def _size(prompt: Prompt) -> int:
    return len(as_json(chat_messages(prompt, Template())[1:]))
