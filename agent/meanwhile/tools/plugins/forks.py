import contextlib
import os
import signal
import socket
import subprocess
import sys
from typing import IO

from meanwhile.tools.plugins.process import Child, spawn_worker, start_python

assert sys.platform == "linux"


class ForkServer:
    """The host's side of `fork_server.py`, for Linux: macOS's libraries do not survive a fork."""

    def __init__(self) -> None:
        self._closed = False
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._process = start_python(
                ["meanwhile.tools.plugins.fork_server"],
                stdin=theirs,
                stdout=subprocess.DEVNULL,
                stderr=None if sys.__stderr__ else subprocess.DEVNULL,
            )

    def launch(self) -> Child:
        """Blocks until the server is up. If it has died, workers start the slow way."""
        try:
            return _Forked(self._socket)
        except OSError:
            if self._closed:
                raise
            return spawn_worker()

    def close(self) -> None:
        self._closed = True
        self._process.kill()
        self._process.wait()
        self._socket.close()


class _Forked:
    def __init__(self, server: socket.socket) -> None:
        with contextlib.ExitStack() as on_failure:
            with contextlib.ExitStack() as sent:
                ours, theirs = [], []
                for mode in ("wb", "rb", "rb", "rb"):
                    read, write = os.pipe()
                    here, there = (write, read) if mode == "wb" else (read, write)
                    sent.callback(os.close, there)
                    ours.append(on_failure.enter_context(os.fdopen(here, mode)))
                    theirs.append(there)
                socket.send_fds(server, [b"+"], theirs)
            self._news: IO[bytes] = ours.pop()
            if not (line := self._news.readline()):
                raise OSError("the fork server has ended")
            on_failure.pop_all()
        self.pid = int(line)
        self.stdin: IO[bytes] | None = ours[0]
        self.stdout: IO[bytes] | None = ours[1]
        self.stderr: IO[bytes] | None = ours[2]

    def wait(self) -> int:
        with self._news:
            return int(self._news.readline() or -signal.SIGKILL)

    def kill(self) -> None:
        if not self._news.closed:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)
