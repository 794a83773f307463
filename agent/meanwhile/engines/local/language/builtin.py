"""The language model that needs no server: a GGUF file, run in a process of our own."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from pathlib import Path
from typing import Protocol

from meanwhile.engines.local.language.llama import Llama
from meanwhile.engines.local.language.native import NativeFormat
from meanwhile.engines.local.language.transport import RefusedError, UnreachableError
from meanwhile.engines.local.parts import Prompt, RequestedCall
from meanwhile.system.errors import MeanwhileError

_STOPPED = (
    "The language model stopped unexpectedly, perhaps for lack of memory. "
    "Ask again, and it will be restarted."
)
_FAILED_TO_COMPUTE = ("decode() failed", "Compute error")
"""How llama.cpp's server refuses once it has lost its GPU."""

logger = logging.getLogger(__name__)


class _FellBackError(MeanwhileError):
    """The model's runtime failed, and the work can be done again on another."""


class ToolFormat(Protocol):
    """How prompts are put to a running model, and its calls read."""

    async def read_ahead(self, prompt: Prompt) -> None:
        """Have the model read everything that will come before the user's next words."""

    def reply(self, prompt: Prompt) -> AsyncGenerator[str | RequestedCall, None]: ...

    async def close(self) -> None: ...


class BuiltinModel:
    """Shares one model between replies, scripts and reading ahead, and restarts it if it dies."""

    _format: ToolFormat

    def __init__(
        self, path: Path, cache_dir: Path, format_for: Callable[[Llama], ToolFormat] = NativeFormat
    ) -> None:
        self._format_for = format_for
        self._path = path
        self._cache_dir = cache_dir
        self._llama: Llama | None = None
        self._reading_ahead: asyncio.Task[None] | None = None
        self._replies = 0
        self._expected_later: Prompt | None = None
        self._no_replies = asyncio.Event()
        self._no_replies.set()
        self._one_script = asyncio.Lock()
        self._writing: asyncio.Task[None] | None = None

    async def start(self, prompt: Prompt) -> None:
        while True:
            with contextlib.suppress(_FellBackError):
                async with self._running():
                    return await self._format.read_ahead(prompt)

    def expect(self, prompt: Prompt) -> None:
        """Also worth calling when the history has grown: the next answer then starts sooner."""
        self._stop_reading_ahead()
        busy = self._replies or self._one_script.locked()
        self._expected_later = prompt if busy else None
        if self._llama and self._llama.alive and not busy:
            self._reading_ahead = asyncio.create_task(_read_ahead(self._format, prompt))

    async def generate(self, prompt: Prompt) -> AsyncGenerator[str | RequestedCall, None]:
        self._stop_reading_ahead()  # what it has read so far is kept
        self._replies += 1
        self._no_replies.clear()
        if self._writing:
            self._writing.cancel()
        try:
            async with contextlib.aclosing(self._reply(prompt)) as said:
                async for piece in said:
                    yield piece
        finally:
            self._replies -= 1
            if not self._replies:
                self._no_replies.set()
            self._catch_up()

    async def _reply(self, prompt: Prompt) -> AsyncGenerator[str | RequestedCall, None]:
        """Begins again after a fallback, unless words or calls would then come twice."""
        has_begun = False
        while True:
            try:
                async with self._running(), contextlib.aclosing(self._format.reply(prompt)) as said:
                    async for piece in said:
                        has_begun = has_begun or bool(piece)
                        yield piece
                return
            except _FellBackError:
                if has_begun:
                    raise

    async def write(self, messages: Sequence[dict[str, str]]) -> str:
        """The model does one thing at a time, so this gives way to each reply, then goes on."""
        pieces = ["```python\n"]
        try:
            async with self._one_script:
                while not await self._write_more(messages, pieces):
                    pass
        finally:
            self._catch_up()
        return "".join(pieces)

    async def _write_more(self, messages: Sequence[dict[str, str]], pieces: list[str]) -> bool:
        """False if a reply cut in, or the runtime fell back."""

        async def write() -> None:
            await self._no_replies.wait()
            self._stop_reading_ahead()
            async with self._running() as llama:
                async for piece in llama.write_code(messages, "".join(pieces)):
                    pieces.append(piece)

        self._writing = writing = asyncio.create_task(write())
        try:
            await asyncio.wait([writing])
        finally:
            writing.cancel()
        if writing.cancelled() or isinstance(writing.exception(), _FellBackError):
            return False
        writing.result()
        return True

    def _catch_up(self) -> None:
        if self._expected_later:
            self.expect(self._expected_later)

    async def close(self) -> None:
        self._stop_reading_ahead()
        llama, self._llama = self._llama, None
        if llama:
            await asyncio.gather(llama.close(), self._format.close())

    def _stop_reading_ahead(self) -> None:
        if self._reading_ahead:
            self._reading_ahead.cancel()

    @contextlib.asynccontextmanager
    async def _running(self) -> AsyncIterator[Llama]:
        if self._llama and not self._llama.alive:
            self._llama.fall_back("it ended")
            await self.close()
        if (llama := self._llama) is None:
            llama = self._llama = Llama(self._path, self._cache_dir)
            self._format = self._format_for(llama)
        try:
            yield llama
        except UnreachableError as error:
            kind = _FellBackError if llama.fall_back("it stopped answering") else MeanwhileError
            if llama is self._llama:
                await self.close()
            raise kind(_STOPPED) from error
        except RefusedError as error:
            if str(error).startswith(_FAILED_TO_COMPUTE) and llama.fall_back(str(error)):
                raise _FellBackError(_STOPPED) from error
            raise MeanwhileError(
                f"The language model {self._path.name} could not answer ({error}). "
                "If this happens again, choose another model."
            ) from error


async def _read_ahead(tool_format: ToolFormat, prompt: Prompt) -> None:
    try:
        await tool_format.read_ahead(prompt)
    except (MeanwhileError, RefusedError, UnreachableError) as error:
        logger.info("Could not read ahead, which the next request will report: %s", error)
