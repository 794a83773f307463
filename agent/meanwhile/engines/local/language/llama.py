"""One run of the built-in model's process: loading it, and having it read and continue prompts."""

import asyncio
import contextlib
import math
from collections.abc import AsyncGenerator, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from meanwhile.core import prompts
from meanwhile.core.model_history import UserWords
from meanwhile.engines.local.language import transcript
from meanwhile.engines.local.language.process import CONTEXT_TOKENS, ModelProcess
from meanwhile.engines.local.language.saved_prefix import SavedPrefix, usable_folder
from meanwhile.engines.local.language.transport import (
    Json,
    Transport,
    UnreachableError,
)
from meanwhile.engines.local.language.window import HistoryWindow
from meanwhile.engines.local.parts import Prompt
from meanwhile.system.errors import MeanwhileError

CANDIDATES = 40
REPLY_TOKENS = 320
SCRIPT_TOKENS = 400
PROMPT_TOKENS = CONTEXT_TOKENS - REPLY_TOKENS
WEAK_HISTORY_TOKENS = 700
"""More would slow each reply, and a small model makes little use of it."""
STRONG_HISTORY_TOKENS = 2400
STRONG_BYTES = 1_100_000_000
"""Qwen3 1.7B is just over this."""


def is_strong(model: Path) -> bool:
    """Whether it can be left to choose among tools."""
    is_large = model.is_file() and model.stat().st_size >= STRONG_BYTES
    return is_large and "smollm2" not in model.name.lower()


class Llama:
    def __init__(self, model: Path, cache_dir: Path) -> None:
        self._model = model
        self._folder = usable_folder(cache_dir)
        self._process = ModelProcess(model, self._folder)
        self._connecting = asyncio.create_task(self._connect())
        self._window = HistoryWindow()
        self._saved: SavedPrefix | None = None
        self._opening: str | None = None
        self._history_tokens = STRONG_HISTORY_TOKENS if is_strong(model) else WEAK_HISTORY_TOKENS
        self._reading_opening: asyncio.Task[None] | None = None

    @property
    def alive(self) -> bool:
        return self._process.alive

    async def prepare(self, prompt: Prompt) -> list[int]:
        """The tokens of as much of `prompt` as fits, once the model has read its opening."""
        await self._open_with(prompt)
        return await self._tokens(await self._window.fit(prompt, self._measure, PROMPT_TOKENS))

    async def read_ahead(self, prompt: Prompt) -> None:
        """Have the model read everything that will come before the user's next words."""
        await self._open_with(prompt)
        if prompt.history:
            # Old turns go now, so that nobody waits while the rest is read again.
            opening = await self._measure(replace(prompt, history=()))
            await self._window.trim(prompt, self._measure, opening, self._history_tokens)
            prompt = await self._window.fit(prompt, self._measure, PROMPT_TOKENS)
            await self._read(await self._tokens_before_words(prompt))

    async def call_odds(self, tokens: list[int]) -> float:
        """The log odds that the reply begins with a call rather than with its likeliest word."""
        events = [event async for event in self._run(tokens, n_predict=1, n_probs=CANDIDATES)]
        best = {True: -math.inf, False: -math.inf}
        for event in events:
            for position in event.get("completion_probabilities") or []:
                for candidate in position["top_logprobs"]:
                    calls = candidate["token"].lstrip().startswith(("[", "<tool_call"))
                    best[calls] = max(best[calls], candidate["logprob"])
        return best[True] - best[False]

    async def complete(
        self, tokens: list[int], grammar: str, begun: str = ""
    ) -> AsyncGenerator[str, None]:
        """`begun` is read as the start of the reply, which is quicker than writing it."""
        tokens = tokens + await self._encode(begun, is_start=False) if begun else tokens
        run = self._run(tokens, n_predict=REPLY_TOKENS, grammar=grammar)
        async with contextlib.aclosing(run) as events:
            async for event in events:
                yield event.get("content", "")

    async def write_code(
        self, turns: Sequence[transcript.Turn], begun: str
    ) -> AsyncGenerator[str, None]:
        """The rest of the code block that the reply to `turns` has `begun`."""
        tokens = await self._encode(await self._render(turns) + begun)
        if len(tokens) + SCRIPT_TOKENS > CONTEXT_TOKENS:
            raise MeanwhileError(
                "The tools and the task are too long for the built-in model to write a script. "
                "Remove some plugins, or choose another model for scripts."
            )
        run = self._run(tokens, n_predict=SCRIPT_TOKENS, stop=["```"], n_cache_reuse=0)
        async with contextlib.aclosing(run) as events:
            async for event in events:
                if event.get("stop_type") == "limit":
                    raise MeanwhileError(prompts.SCRIPT_CUT_OFF)
                yield event.get("content", "")

    async def _run(self, tokens: list[int], **options: object) -> AsyncGenerator[Json, None]:
        request = {
            "prompt": tokens,
            "temperature": 0,
            "cache_prompt": True,
            "return_progress": True,  # so that the server notices at once when we hang up
            **options,
        }
        server = await self._server()
        async with contextlib.aclosing(server.stream("/completion", request)) as events:
            async for event in events:
                yield event
                if event.get("stop"):
                    return
        raise UnreachableError("its answer was cut off")

    async def close(self) -> None:
        self._process.kill()
        # With the process gone, both end at once.
        tasks = [task for task in (self._connecting, self._reading_opening) if task]
        server, *_ = await asyncio.gather(*tasks, return_exceptions=True)
        if isinstance(server, Transport):
            await server.aclose()

    async def _connect(self) -> Transport:
        try:
            return Transport(await self._process.address(), self._process.key)
        except Exception:
            self._process.kill()
            raise

    async def _server(self) -> Transport:
        return await asyncio.shield(self._connecting)

    async def _open_with(self, prompt: Prompt) -> None:
        """Wait until an opening is read: that of `prompt`, or a newer one that took its place."""
        opening = prompt.instructions
        task = self._reading_opening
        if task is None or opening != self._opening or (task.done() and task.exception()):
            if task:
                task.cancel()
            self._opening = opening
            task = self._reading_opening = asyncio.create_task(self._read_opening(prompt))
        while not task.done() or task.cancelled():
            await asyncio.wait([task])
            task = self._reading_opening or task
        task.result()

    async def _read_opening(self, prompt: Prompt) -> None:
        server = await self._server()
        if self._folder and not self._saved:
            self._saved = SavedPrefix(self._folder, self._model, prompt.instructions)
            await self._saved.restore(server)
        bare = Prompt(prompt.instructions, tools=())
        await self._window.fit(bare, self._measure, PROMPT_TOKENS)  # raises if it is too long
        tokens = await self._tokens_before_words(bare)
        await self._read(tokens, n_cache_reuse=0)  # a moved run would remember what was removed
        if self._saved:
            await self._saved.save(server, tokens)

    async def _read(self, tokens: list[int], **options: object) -> None:
        async for _ in self._run(tokens, n_predict=1, **options):
            pass

    async def _tokens_before_words(self, prompt: Prompt) -> list[int]:
        one, other = [
            await self._tokens(replace(prompt, history=(*prompt.history, UserWords(words))))
            for words in ("1", "a")
        ]
        pairs = zip(one, other, strict=False)
        return [token for token, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]

    async def _measure(self, prompt: Prompt) -> int:
        return len(await self._tokens(prompt))

    async def _tokens(self, prompt: Prompt) -> list[int]:
        turns = transcript.opening(prompt.instructions) + transcript.conversation(prompt)
        return await self._encode(await self._render(turns))

    async def _encode(self, text: str, *, is_start: bool = True) -> list[int]:
        server = await self._server()
        encoded = await server.fetch("/tokenize", {"content": text, "add_special": is_start})
        return list(encoded["tokens"])

    async def _render(self, turns: Sequence[transcript.Turn]) -> str:
        server = await self._server()
        chat = {
            "messages": transcript.messages(turns),
            "chat_template_kwargs": {"enable_thinking": False},
        }
        return str((await server.fetch("/apply-template", chat))["prompt"])
