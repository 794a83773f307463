import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Generic, TypeVar

from meanwhile.engines.local.parts import Spawn

T = TypeVar("T")


class HeadStart(Generic[T]):
    """Runs `source` ahead of time, and buffers its output until that is taken up or dropped."""

    def __init__(self, source: AsyncGenerator[T, None], spawn: Spawn) -> None:
        self._drawn: asyncio.Queue[T | None] = asyncio.Queue()
        self._failure: Exception | None = None
        self._drawing = spawn(self._draw(source))

    def stop(self) -> None:
        self._drawing.cancel()

    async def take_up(self) -> AsyncGenerator[T, None]:
        """All that `source` gives, or raises."""
        while (piece := await self._drawn.get()) is not None:
            yield piece
        if self._failure:
            raise self._failure

    async def _draw(self, source: AsyncGenerator[T, None]) -> None:
        try:
            async with aclosing(source):
                async for piece in source:
                    self._drawn.put_nowait(piece)
        except Exception as error:
            self._failure = error
        finally:
            self._drawn.put_nowait(None)
