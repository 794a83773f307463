"""One run of the built-in model's process: loading it, and having it read and continue text."""

import asyncio
import contextlib
import math
from collections.abc import AsyncGenerator, Sequence
from pathlib import Path

from meanwhile.core import prompts
from meanwhile.engines.local.language.leaks import defuse
from meanwhile.engines.local.language.process import ModelProcess
from meanwhile.engines.local.language.profiles import profile_of
from meanwhile.engines.local.language.saved_prefix import SavedPrefixes, usable_folder
from meanwhile.engines.local.language.transport import Json, Transport, UnreachableError
from meanwhile.system.errors import MeanwhileError

CANDIDATES = 40
REPLY_TOKENS = 320
SCRIPT_TOKENS = 400


class Llama:
    """A running llama.cpp server with one model. It keeps what it last read, and reads on."""

    def __init__(self, model: Path, cache_dir: Path) -> None:
        self.profile = profile_of(model)
        folder = usable_folder(cache_dir)
        self._process = ModelProcess(model, folder, context_tokens=self.profile.context_tokens)
        self._connecting = asyncio.create_task(self._connect())
        self._saved = SavedPrefixes(folder, model) if folder else None
        self._url = self._opening = self._opening_read = ""
        self._reading_opening: asyncio.Task[None] | None = None

    @property
    def alive(self) -> bool:
        return self._process.alive

    def fall_back(self, cause: str) -> bool:
        """Ends a runtime that has failed, if the next start can then use another."""
        return self._process.fall_back(cause)

    async def address(self) -> tuple[str, str]:
        """The server's URL and key."""
        await self._server()
        return self._url, self._process.key

    async def open_with(self, opening: str) -> None:
        """Wait until an opening is read: this one, or a newer one that took its place."""
        task = self._reading_opening
        if task is None or opening != self._opening or (task.done() and task.exception()):
            if task:
                task.cancel()
            self._opening = opening
            task = self._reading_opening = asyncio.create_task(self._read_opening(opening))
        while not task.done() or task.cancelled():
            await asyncio.wait([task])
            task = self._reading_opening or task
        task.result()

    async def count(self, text: str) -> int:
        server = await self._server()
        return len((await server.fetch("/tokenize", {"content": text}))["tokens"])

    async def next_tokens(self, text: str) -> dict[str, float]:
        """The likeliest tokens to follow `text`, each with its probability."""
        return {
            candidate["token"]: math.exp(candidate["logprob"])
            async for event in self._run(text, n_predict=1, n_probs=CANDIDATES)
            for position in event.get("completion_probabilities") or []
            for candidate in reversed(position["top_logprobs"])
        }

    async def complete(self, text: str, **options: object) -> AsyncGenerator[str, None]:
        """What follows `text`. The options are those of llama.cpp's server, such as `grammar`."""
        run = self._run(text, n_predict=REPLY_TOKENS, **options)
        async with contextlib.aclosing(run) as events:
            async for event in events:
                yield event.get("content", "")

    async def render(self, messages: Sequence[Json], tools: Sequence[Json] = ()) -> str:
        """A chat in the model's own template."""
        chat = {"messages": messages, "chat_template_kwargs": {"enable_thinking": False}}
        server = await self._server()
        rendered = await server.fetch("/apply-template", chat | {"tools": tools} if tools else chat)
        return str(rendered["prompt"])

    async def write_code(
        self, messages: Sequence[dict[str, str]], begun: str
    ) -> AsyncGenerator[str, None]:
        """The rest of the code block that the reply to `messages` has `begun`."""
        text = await self.render([m | {"content": defuse(m["content"])} for m in messages]) + begun
        if await self.count(text) + SCRIPT_TOKENS > self.profile.context_tokens:
            raise MeanwhileError(
                "The tools and the task are too long for the built-in model to write a script. "
                "Remove some plugins, or choose another model for scripts."
            )
        run = self._run(text, n_predict=SCRIPT_TOKENS, stop=["```"], n_cache_reuse=0)
        async with contextlib.aclosing(run) as events:
            async for event in events:
                if event.get("stop_type") == "limit":
                    raise MeanwhileError(prompts.SCRIPT_CUT_OFF)
                yield event.get("content", "")

    async def close(self) -> None:
        self._process.kill()
        # With the process gone, both end at once.
        tasks = [task for task in (self._connecting, self._reading_opening) if task]
        server, *_ = await asyncio.gather(*tasks, return_exceptions=True)
        if isinstance(server, Transport):
            await server.aclose()

    async def _run(self, text: str, **options: object) -> AsyncGenerator[Json, None]:
        request = {
            "prompt": text,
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

    async def _connect(self) -> Transport:
        try:
            self._url = await self._process.address()
            return Transport(self._url, self._process.key)
        except Exception:
            self._process.kill()
            raise

    async def _server(self) -> Transport:
        return await asyncio.shield(self._connecting)

    async def _read_opening(self, opening: str) -> None:
        server = await self._server()
        restored = self._saved and await self._saved.restore(server, opening, self._opening_read)
        # A run of tokens that was moved up would remember what stood before it.
        async for _ in self._run(opening, n_predict=1, n_cache_reuse=0):
            pass
        self._opening_read = opening
        if self._saved and restored != opening:
            await self._saved.save(server, opening)
