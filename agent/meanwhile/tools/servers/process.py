"""The process of a server or an agent, which speaks JSON lines on its standard streams."""

import asyncio
import codecs
import contextlib
import os
import re
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from subprocess import PIPE
from typing import TypeVar

from meanwhile.system.child_lifetime import APART, ChildLifetime
from meanwhile.tools.servers.jsonc import ServerError
from meanwhile.tools.servers.launch import Launch

T = TypeVar("T")

EXIT_GRACE = 0.2
MAX_MESSAGE_BYTES = 64_000_000

_INHERITED = re.compile(
    r"PATH|HOME|LOGNAME|USER|SHELL|TERM|LANG|LC_\w+|TZ|TMPDIR|(WAYLAND_)?DISPLAY|XAUTHORITY|XDG_\w+"
    r"|DBUS_SESSION_BUS_ADDRESS|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS"
    r"|(LOCAL)?APPDATA|COMSPEC|HOME(DRIVE|PATH)|PATHEXT|PROCESSOR_ARCHITECTURE|TEMP|WINDIR"
    r"|PROGRAM(DATA|FILES|FILES\(X86\)|W6432)|SYSTEM(DRIVE|ROOT)|USER(NAME|PROFILE)",
    re.IGNORECASE,
)
# An app that is started from the desktop often lacks these, where uvx and npx usually are.
_USUAL_FOLDERS = ("~/.local/bin", "/opt/homebrew/bin", "/usr/local/bin")


class ServerProcess:
    """One run of a launch's command.

    The SDKs' own transports take seconds to end a process, leave it running if we crash, and tell
    nobody how it exited.
    """

    def __init__(
        self, launch: Launch, printed: Callable[[str], None], lost: Callable[[str], object]
    ) -> None:
        self._launch = launch
        self._printed = printed
        self._lost = lost
        self._is_running = False

    async def start(self, cwd: Path | None = None) -> int:
        """Returns its process id. The program is never looked for in `cwd`."""
        launch, loop = self._launch, asyncio.get_running_loop()
        program = find_program(launch)
        try:
            # Unlike create_subprocess_exec, this hands us the transport, which `stop` closes.
            self._transport, protocol = await loop.subprocess_exec(
                lambda: asyncio.subprocess.SubprocessStreamProtocol(MAX_MESSAGE_BYTES, loop),
                *(program, *launch.command[1:]),
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
                cwd=cwd or launch.cwd,
                env=_environment(launch),
                **APART,
            )
        except (OSError, ValueError) as error:
            raise ServerError(f"{program} cannot be run ({error}).") from error
        self._process = asyncio.subprocess.Process(self._transport, protocol, loop)
        self._is_running = True
        self._lifetime = ChildLifetime(self._process.pid)
        self._errors = asyncio.create_task(self._read_errors())
        self._watcher = asyncio.create_task(self._watch())
        return self._process.pid

    def send(self, line: str) -> None:
        assert self._process.stdin
        if not self._process.stdin.is_closing():
            self._process.stdin.write(f"{line}\n".encode(errors="replace"))

    async def receive(self, parse: Callable[[str], T]) -> T | None:
        """None once it is lost. A line on which `parse` raises ValueError counts as printed."""
        assert self._process.stdout
        try:
            while line := await self._process.stdout.readline():
                text = line.decode("utf-8-sig", "replace")
                try:
                    return parse(text)
                except ValueError:
                    self._printed(text)
        except ValueError:
            self._lost(f"It sent a message of over {MAX_MESSAGE_BYTES // 1_000_000} MB.")
        await asyncio.sleep(1)  # if it has ended, `_watch` has more to say
        self._lost("It closed its output.")
        return None

    async def stop(self) -> None:
        """End the process and its group."""
        if not self._is_running:
            return
        self._is_running, process = False, self._process
        self._watcher.cancel()
        assert process.stdin
        process.stdin.close()
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(process.wait(), EXIT_GRACE)
        self._lifetime.release()
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(process.wait(), EXIT_GRACE)
        self._errors.cancel()
        self._transport.close()  # a child of the server may still hold the pipes

    async def _watch(self) -> None:
        # Polls, because wait() also waits for the pipes, which a child of the server may hold.
        while self._process.returncode is None:  # noqa: ASYNC110
            await asyncio.sleep(0.2)
        await asyncio.wait([self._errors], timeout=EXIT_GRACE)
        self._lost(f"It ended with status {self._process.returncode}.")

    async def _read_errors(self) -> None:
        assert self._process.stderr
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        while data := await self._process.stderr.read(65_536):
            self._printed(decoder.decode(data))


def find_program(launch: Launch) -> str:
    name, search_path = launch.command[0], _environment(launch)["PATH"]
    if not launch.cwd.is_dir():
        raise ServerError(f'Its folder {launch.cwd} does not exist. Correct "cwd".')
    is_bare = Path(name).name == name
    if found := shutil.which(name if is_bare else str(launch.cwd / name), path=search_path):
        return str(Path(found).absolute())
    advice = 'Put its arguments in "args"' if " " in name else "Install it"
    raise ServerError(f'The program "{name}" was not found. {advice}, or give its full path.')


def _environment(launch: Launch) -> dict[str, str]:
    """A short list, so that no key of ours or of anyone's reaches a server unasked."""
    inherited = {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)}
    usual = [str(Path(each).expanduser()) for each in _USUAL_FOLDERS]
    inherited["PATH"] = os.pathsep.join([inherited.get("PATH") or os.defpath, *usual])
    on_windows = sys.platform == "win32"
    return inherited | {name.upper() if on_windows else name: v for name, v in launch.env.items()}
