"""One Meanwhile for each home folder, and the channel by which a later launch reaches it.

The system releases the lock when its process dies, so a crash leaves none behind. Only this user
can enter the socket's folder. Windows has a loopback port instead, and so each request carries a
token from a file that only this user can read.
"""

import asyncio
import json
import logging
import os
import secrets
import socket
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, get_args

from meanwhile.system.errors import MeanwhileError

log = logging.getLogger(__name__)

Request = Literal["show", "toggle", "dictate", "greet"]
Address = str | int
"""A socket's path, or a port."""

PATIENCE = 8.0
_RETRY_SECONDS = 0.05
_PREFIX = "meanwhile-"


class Instance:
    """One Meanwhile for each home folder, and the channel by which a later launch reaches it."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._note = folder, folder / "instance.json"

    @contextmanager
    def claim(self, otherwise: Request) -> Iterator[str | None]:
        """Yields None to the only instance, and to any other what the first one answers."""
        from filelock import FileLock, Timeout  # slow to import, and `toggle` has no use for it

        lock, answer = FileLock(self._folder / "instance.lock"), None
        deadline = time.monotonic() + PATIENCE
        while answer is None:
            try:
                lock.acquire(timeout=_RETRY_SECONDS)
                break
            except Timeout:
                answer = self.ask(otherwise)  # none comes while the other starts or ends
            except (OSError, NotImplementedError):
                break  # a folder that cannot be used is reported by those who need it more
            if answer is None and time.monotonic() > deadline:
                raise MeanwhileError(
                    "Meanwhile is running already, but does not answer. End it, and try again."
                )
        try:
            yield answer
        finally:
            lock.release()

    def ask(self, request: Request) -> str | None:
        """The running instance's answer, or None if there is none to ask."""
        try:
            note = self._read_note()
            with _connect(note["address"]) as link, link.makefile("rb") as answers:
                link.sendall(f"{note['token']} {request}\n".encode())
                answer: str | None = json.loads(answers.readline())
                return answer
        except TimeoutError:
            raise MeanwhileError(
                "Meanwhile is running, but does not answer. End it, and start it again."
            ) from None
        except (OSError, ValueError, LookupError, TypeError):
            return None

    @asynccontextmanager
    async def answering(self, answer: Callable[[Request], str | None]) -> AsyncIterator[None]:
        """For the holder of the claim. It answers "", or why it refuses, or None if it ends."""
        token = secrets.token_hex(16)
        requests = {f"{token} {request}\n".encode(): request for request in get_args(Request)}

        async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            with closing(writer), suppress(OSError, ValueError):
                if request := requests.get(await asyncio.wait_for(reader.readline(), PATIENCE)):
                    writer.write(json.dumps(answer(request)).encode() + b"\n")

        self._clear_up()
        with ExitStack() as stack:
            try:
                listener, address = stack.enter_context(_listening())
                stack.enter_context(closing(await asyncio.start_server(serve, sock=listener)))
                stack.callback(self._clear_up)
                self._publish(address, token)
            except OSError as error:
                log.warning("A later launch cannot reach this one: %s", error)
            yield

    def _publish(self, address: Address, token: str) -> None:
        descriptor = os.open(self._note, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            json.dump({"address": address, "token": token, "folder": str(self._folder)}, file)

    def _read_note(self) -> Any:
        note = json.loads(self._note.read_bytes())
        if not self._folder.samefile(note["folder"]):
            raise ValueError("The note was copied from another home folder.")
        return note

    def _clear_up(self) -> None:
        """Removes this instance's traces, or those of one that crashed."""
        with suppress(OSError, ValueError, LookupError, TypeError):
            path = Path(self._read_note()["address"])
            if path.parent.name.startswith(_PREFIX):
                path.unlink()
                path.parent.rmdir()
        with suppress(OSError):
            self._note.unlink()


@contextmanager
def _listening() -> Iterator[tuple[socket.socket, Address]]:
    if sys.platform == "win32":
        with socket.create_server(("127.0.0.1", 0)) as listener:
            yield listener, listener.getsockname()[1]
    else:
        # Not in the home folder, whose path may be too long for a socket's.
        runtime = os.environ.get("XDG_RUNTIME_DIR", "")
        parent = runtime if os.access(runtime, os.W_OK) else None
        with (
            tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent) as folder,
            socket.create_server(path := f"{folder}/socket", family=socket.AF_UNIX) as listener,
        ):
            yield listener, path


@contextmanager
def _connect(address: Address) -> Iterator[socket.socket]:
    if sys.platform == "win32":
        link, target = socket.socket(), ("127.0.0.1", address)
    else:
        link, target = socket.socket(socket.AF_UNIX), str(address)
    with link:
        link.settimeout(PATIENCE)
        link.connect(target)
        yield link
