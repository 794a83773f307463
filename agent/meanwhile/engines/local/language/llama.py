"""One run of the built-in model's process: loading it, and having it read and continue text."""

import asyncio
import contextlib
import math
from collections.abc import AsyncGenerator, Sequence
from pathlib import Path
from typing import NamedTuple

from meanwhile.core import script_prompts
from meanwhile.engines.local.language.leaks import defuse
from meanwhile.engines.local.language.process import ModelProcess
from meanwhile.engines.local.language.profiles import profile_of
from meanwhile.engines.local.language.saved_prefix import SavedPrefixes, usable_folder
from meanwhile.engines.local.language.transport import Json, Transport, UnreachableError
from meanwhile.system.errors import MeanwhileError

CANDIDATES = 40
RIVALS = 4
REPLY_TOKENS = 320
SCRIPT_TOKENS = 400
MAIN, ASIDES = 0, (1, 2)
"""The slots. A guided model is asked questions aside, where the conversation does not sway it."""
ASIDE_TOKENS = 512


class Token(NamedTuple):
    """A piece of text that the model wrote."""

    text: str
    odds: float
    rivals: dict[str, float]
    """The likeliest tokens for its place."""


class Llama:
    """A running llama.cpp server with one model. It keeps what it last read, and reads on."""

    def __init__(self, model: Path, cache_dir: Path) -> None:
        self.profile = profile_of(model)
        folder = usable_folder(cache_dir)
        slots = (MAIN, *ASIDES) if self.profile.template else (MAIN,)
        room = self.profile.context_tokens + ASIDE_TOKENS * len(slots[1:])
        self._process = ModelProcess(
            model, folder, context_tokens=room, slots=len(slots), small_keys=self.profile.small_keys
        )
        self._connecting = asyncio.create_task(self._connect())
        self._saved = {slot: SavedPrefixes(folder, model, slot) for slot in slots} if folder else {}
        self._url = self._opening = ""
        self._openings_read = dict.fromkeys(slots, "")
        self._reading_aside: dict[str, asyncio.Task[None]] = {}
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
        tokens = await self._tokens(text, n_predict=1, n_probs=CANDIDATES)
        return tokens[0].rivals if tokens else {}

    async def next_tokens_aside(self, opening: str, text: str) -> dict[str, float]:
        """The same, with the conversation left as it is. Each `opening` keeps one of `ASIDES`."""
        reading = self._reading_aside
        slot, task = ASIDES[[*reading, opening].index(opening)], reading.get(opening)
        if task is None or (task.done() and task.exception()):
            task = reading[opening] = asyncio.create_task(self._read_opening(opening, slot))
        await asyncio.shield(task)
        tokens = await self._tokens(opening + text, n_predict=1, n_probs=CANDIDATES, id_slot=slot)
        return tokens[0].rivals if tokens else {}

    async def write(self, text: str, grammar: str, stop: str = "\n") -> list[Token]:
        """What follows `text` under `grammar`, as far as the token that has `stop`."""
        return await self._tokens(
            text, grammar=grammar, stop=[stop], n_predict=REPLY_TOKENS, n_probs=RIVALS
        )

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
                    raise MeanwhileError(script_prompts.CUT_OFF)
                yield event.get("content", "")

    async def close(self) -> None:
        self._process.kill()
        # With the process gone, they all end at once.
        readings = filter(None, [self._reading_opening, *self._reading_aside.values()])
        server, *_ = await asyncio.gather(self._connecting, *readings, return_exceptions=True)
        if isinstance(server, Transport):
            await server.aclose()

    async def _tokens(self, text: str, **options: object) -> list[Token]:
        return [
            Token(
                place["token"],
                math.exp(place["logprob"]),
                {each["token"]: math.exp(each["logprob"]) for each in place["top_logprobs"][::-1]},
            )
            async for event in self._run(text, **options)
            for place in event.get("completion_probabilities") or []
        ]

    async def _run(self, text: str, **options: object) -> AsyncGenerator[Json, None]:
        request = {
            "prompt": text,
            "id_slot": MAIN,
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

    async def _read_opening(self, opening: str, slot: int = MAIN) -> None:
        server, saved = await self._server(), self._saved.get(slot)
        restored = saved and await saved.restore(server, opening, self._openings_read[slot])
        # A run of tokens that was moved up would remember what stood before it.
        async for _ in self._run(opening, n_predict=1, n_cache_reuse=0, id_slot=slot):
            pass
        self._openings_read[slot] = opening
        if saved and restored != opening:
            await saved.save(server, opening)
