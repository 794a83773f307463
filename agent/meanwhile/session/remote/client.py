import asyncio
import logging
from collections import deque
from contextlib import suppress

from websockets.asyncio.server import ServerConnection
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode

from meanwhile.core.controls import Controls
from meanwhile.core.events import Problem
from meanwhile.session.remote.commands import obey
from meanwhile.session.remote.frames import encode
from meanwhile.system.errors import MeanwhileError

log = logging.getLogger(__name__)

MAX_BACKLOG_CHARACTERS = 32_000_000
STALL_SECONDS = 10.0
FRAMES_PER_TURN = 32
"""Sending and receiving only wait when a buffer makes them, so a burst must yield by itself."""


class Client:
    """One connected client, with a queue of its own so that it can hold up nobody else."""

    def __init__(self, connection: ServerConnection, first_frames: list[str]) -> None:
        self._connection = connection
        self._backlog = deque(first_frames)
        self._characters = sum(map(len, first_frames))
        self._allowance = self._characters + MAX_BACKLOG_CHARACTERS
        self._news = asyncio.Event()
        self._finishing = False

    def offer(self, frame: str) -> None:
        if self._connection.transport.is_closing():
            return
        if self._characters > self._allowance:
            self._drop()
            return
        self._backlog.append(frame)
        self._characters += len(frame)
        self._news.set()

    def finish(self) -> None:
        """Send what is queued, then say goodbye."""
        self._finishing = True
        self._news.set()

    async def run(self, controls: Controls) -> None:
        """Returns when the connection has closed."""
        async with asyncio.TaskGroup() as tasks:
            sending = tasks.create_task(self._send())
            with suppress(ConnectionClosed):
                async for message in self._connection:
                    self._take(message, controls)
                    await asyncio.sleep(0)
            sending.cancel()

    def _take(self, message: str | bytes, controls: Controls) -> None:
        try:
            obey(message, controls)
        except Exception as error:
            failure = MeanwhileError.wrap(error, "The command failed")
            self.offer(encode(Problem(source="remote_command", message=str(failure))))

    async def _send(self) -> None:
        try:
            while self._backlog or not self._finishing:
                if self._backlog:
                    await self._send_some()
                else:
                    self._news.clear()
                    await self._news.wait()
            await self._connection.close(CloseCode.GOING_AWAY, "Meanwhile is closing.")
        except TimeoutError:
            self._drop()
        except ConnectionClosed:
            pass

    async def _send_some(self) -> None:
        for _ in range(FRAMES_PER_TURN):
            if not self._backlog:
                return
            frame = self._backlog.popleft()
            self._characters -= len(frame)
            async with asyncio.timeout(STALL_SECONDS):
                await self._connection.send(frame)
        await asyncio.sleep(0)

    def _drop(self) -> None:
        """There is no goodbye: it would queue behind what the client is not reading."""
        log.warning("Dropped a remote client that did not keep up with the events.")
        self._backlog.clear()
        self._connection.transport.abort()
