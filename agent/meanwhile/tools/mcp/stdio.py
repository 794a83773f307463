import asyncio
import codecs
import contextlib
import os
import re
import shutil
import sys
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from subprocess import PIPE

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.client.stdio import get_default_environment
from mcp.shared.message import SessionMessage
from mcp_types import jsonrpc_message_adapter

from meanwhile.system.child_lifetime import APART, ChildLifetime
from meanwhile.tools.mcp.jsonc import ServerError
from meanwhile.tools.mcp.launch import Launch

Incoming = SessionMessage | Exception
Streams = tuple[MemoryObjectReceiveStream[Incoming], MemoryObjectSendStream[SessionMessage]]

EXIT_GRACE = 0.2
MAX_MESSAGE_BYTES = 64_000_000

_ALSO_INHERITED = re.compile(
    r"LANG|LC_\w+|TZ|TMPDIR|(WAYLAND_)?DISPLAY|XAUTHORITY|XDG_\w+|DBUS_SESSION_BUS_ADDRESS"
    r"|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS",
    re.IGNORECASE,
)
# An app that is started from the desktop often lacks these, where uvx and npx usually are.
_USUAL_FOLDERS = ("~/.local/bin", "/opt/homebrew/bin", "/usr/local/bin")


class ServerProcess:
    """A server's process, as a transport for the SDK's client.

    The SDK's own takes up to four seconds to end a server, leaves it running if we crash, and
    tells nobody how it exited.
    """

    def __init__(
        self, launch: Launch, printed: Callable[[str], None], lost: Callable[[str], None]
    ) -> None:
        self._launch = launch
        self._printed = printed
        self._lost = lost
        self._process: asyncio.subprocess.Process | None = None

    @contextlib.asynccontextmanager
    async def streams(self) -> AsyncIterator[Streams]:
        to_client, incoming = anyio.create_memory_object_stream[Incoming]()
        outgoing, from_client = anyio.create_memory_object_stream[SessionMessage]()
        with to_client, incoming, outgoing, from_client:
            process = await self._start()
            errors = asyncio.create_task(self._read_errors(process))
            tasks = [
                errors,
                asyncio.create_task(self._read(process, to_client)),
                asyncio.create_task(self._write(process, from_client)),
                asyncio.create_task(self._watch(process, errors)),
            ]
            try:
                yield incoming, outgoing
            finally:
                for task in tasks:
                    task.cancel()

    async def stop(self) -> None:
        """End the server and all that it started."""
        if (process := self._process) is None:
            return
        self._process = None
        assert process.stdin
        process.stdin.close()
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(process.wait(), EXIT_GRACE)
        self._lifetime.release()
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(process.wait(), EXIT_GRACE)
        self._transport.close()  # a child of the server may still hold the pipes

    async def _start(self) -> asyncio.subprocess.Process:
        launch, environment = self._launch, _environment(self._launch)
        program = _find_program(launch, environment["PATH"])
        loop = asyncio.get_running_loop()
        try:
            # Unlike create_subprocess_exec, this hands us the transport, which `stop` closes.
            self._transport, protocol = await loop.subprocess_exec(
                lambda: asyncio.subprocess.SubprocessStreamProtocol(MAX_MESSAGE_BYTES, loop),
                *(program, *launch.command[1:]),
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
                cwd=launch.cwd,
                env=environment,
                **APART,
            )
        except (OSError, ValueError) as error:
            raise ServerError(f"{program} cannot be run ({error}).") from error
        self._process = asyncio.subprocess.Process(self._transport, protocol, loop)
        self._lifetime = ChildLifetime(self._process.pid)
        return self._process

    async def _watch(self, process: asyncio.subprocess.Process, errors: asyncio.Task[None]) -> None:
        # Polls, because wait() also waits for the pipes, which a child of the server may hold.
        while process.returncode is None:  # noqa: ASYNC110
            await asyncio.sleep(0.2)
        await asyncio.wait([errors], timeout=EXIT_GRACE)
        self._lost(f"It ended with status {process.returncode}.")

    async def _read(
        self, process: asyncio.subprocess.Process, client: MemoryObjectSendStream[Incoming]
    ) -> None:
        assert process.stdout
        try:
            while line := await process.stdout.readline():
                text = line.decode("utf-8-sig", "replace")
                try:
                    message = jsonrpc_message_adapter.validate_json(text, by_name=False)
                except ValueError:
                    self._printed(text)
                else:
                    await client.send(SessionMessage(message))
        except ValueError:
            self._lost(f"It sent a message of over {MAX_MESSAGE_BYTES // 1_000_000} MB.")
        except (anyio.BrokenResourceError, anyio.ClosedResourceError):
            return
        await asyncio.sleep(1)  # if it has ended, `_watch` has more to say
        self._lost("It closed its output.")

    async def _write(
        self, process: asyncio.subprocess.Process, client: MemoryObjectReceiveStream[SessionMessage]
    ) -> None:
        assert process.stdin
        with contextlib.suppress(anyio.ClosedResourceError):
            async for each in client:
                line = each.message.model_dump_json(by_alias=True, exclude_unset=True)
                if not process.stdin.is_closing():
                    process.stdin.write(f"{line}\n".encode())

    async def _read_errors(self, process: asyncio.subprocess.Process) -> None:
        assert process.stderr
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        while data := await process.stderr.read(65_536):
            self._printed(decoder.decode(data))


def _environment(launch: Launch) -> dict[str, str]:
    """A short list, so that no key of ours or of anyone's reaches a server unasked."""
    inherited = get_default_environment()
    inherited |= {name: v for name, v in os.environ.items() if _ALSO_INHERITED.fullmatch(name)}
    usual = [str(Path(each).expanduser()) for each in _USUAL_FOLDERS]
    inherited["PATH"] = os.pathsep.join([inherited.get("PATH") or os.defpath, *usual])
    on_windows = sys.platform == "win32"
    return inherited | {name.upper() if on_windows else name: v for name, v in launch.env.items()}


def _find_program(launch: Launch, search_path: str) -> str:
    name = launch.command[0]
    if not launch.cwd.is_dir():
        raise ServerError(f'Its folder {launch.cwd} does not exist. Correct "cwd".')
    is_bare = Path(name).name == name
    if found := shutil.which(name if is_bare else str(launch.cwd / name), path=search_path):
        return found
    advice = 'Put its arguments in "args"' if " " in name else "Install it"
    raise ServerError(f'The program "{name}" was not found. {advice}, or give its full path.')
