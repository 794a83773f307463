import asyncio
import codecs
import contextlib
import os
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, Protocol

from meanwhile.system.child_lifetime import APART, ChildLifetime
from meanwhile.system.keys import KEY_VARIABLES, TOKEN_VARIABLE
from meanwhile.system.masking import StreamMask
from meanwhile.system.threads import in_thread
from meanwhile.tools.plugins.messages import Message, decode, encode
from meanwhile.tools.plugins.output import Output, echo

EXIT_GRACE = 0.3
"""Seconds that a worker gets to flush its files and run its exit handlers."""
MAX_UNHANDLED = 32
"""A worker that writes faster than the loop reads is made to wait."""

_SECRETS = (*KEY_VARIABLES, TOKEN_VARIABLE)


class Child(Protocol):
    """What we need of a `Popen`."""

    pid: int
    stdin: IO[bytes] | None
    stdout: IO[bytes] | None
    stderr: IO[bytes] | None

    def wait(self) -> int: ...

    def kill(self) -> None: ...


def start_python(
    module_and_arguments: Sequence[str | Path],
    variables: Mapping[str, str] | None = None,
    **streams: Any,
) -> subprocess.Popen[bytes]:
    """Without the app's own secrets, and out of reach of the terminal's Ctrl+C."""
    inherited = {name: value for name, value in os.environ.items() if name not in _SECRETS}
    return subprocess.Popen(
        # -P: a json.py in the current folder must not be imported.
        [sys.executable, "-P", "-m", *module_and_arguments],
        env={**inherited, **(variables or {})},
        **streams,
        **APART,
    )


def spawn_worker(packages: Path | None = None) -> Child:
    """A new interpreter, in which `packages` come before even the worker's own libraries."""
    variables = {}
    if packages is not None:
        folders = [str(packages), os.environ.get("PYTHONPATH")]
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return start_python(["meanwhile.tools.plugins.worker"], variables, **pipes)


class WorkerProcess:
    """A worker's process and pipes. Threads do the waiting, so any event loop will do."""

    def __init__(self, launch: Callable[[], Child], receive: Callable[[Message], None]) -> None:
        """`receive` runs on the loop. After the last message, `exited` gets how it ended."""
        self.output = Output()
        """Keeps what it prints. A plugin puts its own here."""
        self._loop = asyncio.get_running_loop()
        self._receive = receive
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._room = threading.Semaphore(MAX_UNHANDLED)
        self._child: Child | None = None
        self._killed = False
        self.exited = in_thread(self._supervise, launch)

    @property
    def backlog(self) -> int:
        return self._outbox.qsize()

    def send(self, kind: str, **fields: object) -> None:
        self._outbox.put(encode(kind, **fields))

    def stop(self) -> None:
        self._outbox.put(None)
        self._loop.call_later(EXIT_GRACE, self.kill)

    def kill(self) -> None:
        self._killed = True
        if self._child is not None:
            self._child.kill()

    def _supervise(self, launch: Callable[[], Child]) -> str:
        try:
            self._child = child = launch()
            lifetime = ChildLifetime(child.pid)
        except OSError as error:
            self.kill()
            return f"its process could not start ({error})"
        if self._killed:
            child.kill()
        reader = _start(self._read, child.stdout)
        copier = _start(self._copy_output, child.stderr)
        _start(self._write, child.stdin)
        status = child.wait()
        lifetime.release()
        self._outbox.put(None)
        reader.join(timeout=2)  # a fork that left the process group may hold the pipe open
        copier.join(timeout=0.1)
        how = f"signal {-status}" if status < 0 else f"exit status {status}"
        return f"its process ended with {how}"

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

    def _copy_output(self, pipe: IO[bytes]) -> None:
        decoder, stream = codecs.getincrementaldecoder("utf-8")("replace"), StreamMask()
        with contextlib.suppress(OSError), pipe:
            while data := os.read(pipe.fileno(), 65_536):
                self._show(stream.feed(decoder.decode(data)).encode())
        self._show(stream.flush().encode())

    def _show(self, printed: bytes) -> None:
        self.output.keep(printed)
        echo(printed)

    def _handle(self, message: Message) -> None:
        self._room.release()
        self._receive(message)


def _start(work: Callable[[IO[bytes]], None], pipe: IO[bytes] | None) -> threading.Thread:
    thread = threading.Thread(target=work, args=[pipe], daemon=True)
    thread.start()
    return thread
