"""A worker's process and pipes. Threads do the waiting, so any event loop will do."""

import asyncio
import contextlib
import os
import queue
import re
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import IO

from meanwhile.keys import KEY_VARIABLES
from meanwhile.plugin_host.leash import APART, Leash
from meanwhile.plugin_host.messages import Message, decode, encode
from meanwhile.threads import in_thread

EXIT_GRACE = 0.3
"""Seconds that a worker gets to flush its files and run its exit handlers."""
MAX_UNHANDLED = 32
"""A worker that writes faster than the loop reads is made to wait."""

_SECRET = re.compile("|".join([*KEY_VARIABLES, "MEANWHILE_.*(KEY|TOKEN)"]))


class WorkerProcess:
    def __init__(self, receive: Callable[[Message], None]) -> None:
        """`receive` runs on the loop. `exited` gets the exit status, after the last message."""
        self._loop = asyncio.get_running_loop()
        self._receive = receive
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._room = threading.Semaphore(MAX_UNHANDLED)
        self._process = subprocess.Popen(
            # -P: a json.py in the current folder must not be imported.
            [sys.executable, "-P", "-m", "meanwhile.plugin_host.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if sys.__stderr__ else subprocess.DEVNULL,
            env={name: value for name, value in os.environ.items() if not _SECRET.fullmatch(name)},
            **APART,
        )
        self.exited = in_thread(self._supervise, Leash(self._process.pid))

    @property
    def backlog(self) -> int:
        return self._outbox.qsize()

    def send(self, kind: str, **fields: object) -> None:
        self._outbox.put(encode(kind, **fields))

    def stop(self) -> None:
        self._outbox.put(None)
        self._loop.call_later(EXIT_GRACE, self.kill)

    def kill(self) -> None:
        self._process.kill()

    def _supervise(self, leash: Leash) -> int:
        reader = threading.Thread(target=self._read, args=[self._process.stdout], daemon=True)
        reader.start()
        threading.Thread(target=self._write, args=[self._process.stdin], daemon=True).start()
        status = self._process.wait()
        leash.release()
        self._outbox.put(None)
        reader.join(timeout=2)  # a fork that left the process group may hold the pipe open
        return status

    def _write(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(OSError), pipe:
            for line in iter(self._outbox.get, None):
                pipe.write(line)
                pipe.flush()

    def _read(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(RuntimeError), pipe:  # the loop may have closed
            for message in decode(pipe):
                self._room.acquire()
                self._loop.call_soon_threadsafe(self._handle, message)

    def _handle(self, message: Message) -> None:
        self._room.release()
        self._receive(message)
