"""A shell command and all that it starts, which can be stopped as one."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, Self

import psutil

POLITE_SECONDS = 0.4
"""From asking to killing. A cancelled tool has one second in all."""
CENSUS_EVERY = 0.5

if sys.platform == "win32":

    class Group:
        """Windows has no such groups. The worker's job object ends what the census misses."""

        def __init__(self) -> None:
            self.options: dict[str, Any] = {"creationflags": subprocess.CREATE_NO_WINDOW}

        def terminate(self) -> None: ...

        def close(self, *, kill: bool) -> None: ...

else:

    class Group:
        """A process group, which holds orphans too. Its leader kills it if this process dies."""

        def __init__(self) -> None:
            self._leader = subprocess.Popen(
                ["/bin/sh", "-c", "trap '' TERM; read _; kill -s KILL 0"],
                stdin=subprocess.PIPE,
                process_group=0,
            )
            self.options: dict[str, Any] = {"process_group": self._leader.pid}

        def terminate(self) -> None:
            self._signal(signal.SIGTERM)

        def close(self, *, kill: bool) -> None:
            if kill:
                self._signal(signal.SIGKILL)
            self._leader.kill()
            self._leader.communicate()

        def _signal(self, number: int) -> None:
            with contextlib.suppress(OSError):
                os.killpg(self._leader.pid, number)


class ProcessTree:
    """Leaving the `with` block by an exception, such as a cancel, stops every process."""

    def __init__(self, line: str, folder: Path) -> None:
        self._group = Group()
        try:
            self._shell = subprocess.Popen(
                line,
                shell=True,
                cwd=folder,
                env=os.environ | {"PYTHONUNBUFFERED": "1", "NO_COLOR": "1"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                **self._group.options,
            )
        except BaseException:
            self._group.close(kill=True)
            raise
        assert self._shell.stdout
        self.output = self._shell.stdout
        self._members = {psutil.Process(self._shell.pid)}
        self._counted_at = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        if failure:
            self._stop()
        else:
            self._group.close(kill=False)

    def status(self) -> int | None:
        if time.monotonic() - self._counted_at > CENSUS_EVERY:
            self._census()
        return self._shell.poll()

    def _census(self) -> None:
        """Finds those that left the group, and keeps them in mind after their parents end."""
        found: set[psutil.Process] = set()
        for member in sorted(self._members, key=lambda each: each.pid):
            with contextlib.suppress(psutil.Error):
                if member not in found and member.is_running():
                    found |= {member, *member.children(recursive=True)}
        self._members, self._counted_at = found, time.monotonic()

    def _stop(self) -> None:
        deadline = time.monotonic() + POLITE_SECONDS
        self._census()
        self._group.terminate()
        for member in self._members:
            with contextlib.suppress(psutil.Error):
                member.terminate()
        psutil.wait_procs(self._members, timeout=max(0, deadline - time.monotonic()))
        self._census()
        self._group.close(kill=True)
        for member in self._members:
            with contextlib.suppress(psutil.Error):
                member.kill()
        self._shell.wait()
