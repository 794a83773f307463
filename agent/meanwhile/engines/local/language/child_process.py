"""One run of `child`: starting it, its answer, and why it ended."""

import asyncio
import contextlib
import json
import os
import signal
import subprocess
import sys
import threading
from collections import deque
from typing import IO, Any

from meanwhile.engines.local.right_of_way import give_way
from meanwhile.system.threads import in_thread

ILLEGAL_INSTRUCTION = "illegal instruction"
_ILLEGAL_INSTRUCTION_STATUSES = (-signal.SIGILL, 0xC000001D)  # the second is Windows's
_HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
"""Each token written goes through all the weights, which is quicker in pages of 2 MB."""


class NotStartedError(Exception):
    """The child gave no address. The text says why, in a few words."""


class ChildProcess:
    """A child that is loading a model, or serving it."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self._process = _spawn()
        self._log: deque[bytes] = deque(maxlen=20)
        self._log_reader = threading.Thread(target=self._read_log, daemon=True)
        self._log_reader.start()
        with contextlib.suppress(OSError):  # `answer` reports an early death
            _pipe(self._process.stdin).write(json.dumps(settings).encode() + b"\n")

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    async def answer(self, patience: float | None) -> dict[str, Any]:
        """Ask only once."""
        try:
            line = await asyncio.wait_for(in_thread(self._read_answer), patience)
        except TimeoutError:
            raise NotStartedError(f"it took over {patience:.0f} s") from None
        if not line:
            raise NotStartedError(self.crash() or self._complaint())
        answer: dict[str, Any] = json.loads(line)
        if "unsuited" in answer:
            raise NotStartedError(answer["unsuited"])
        return answer

    def give_way_to_speech(self) -> None:
        give_way(self._process)

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        _pipe(self._process.stdin).close()

    def crash(self) -> str | None:
        """The fault that ended it, if one did. Being killed is none."""
        status = self._process.wait()
        if status in _ILLEGAL_INSTRUCTION_STATUSES:
            return ILLEGAL_INSTRUCTION
        return "segmentation fault" if status == -signal.SIGSEGV else None

    def _complaint(self) -> str:
        lines = [line.decode(errors="replace").strip() for line in self._log]
        cause = next((line for line in lines if "error" in line.lower()), "".join(lines[-1:]))
        return cause or f"exit status {self._process.wait()}"

    def _read_answer(self) -> bytes:
        with _pipe(self._process.stdout) as output:
            line = output.readline()
        if not line:
            self._log_reader.join()
        return line

    def _read_log(self) -> None:
        with _pipe(self._process.stderr) as log:
            self._log.extend(log)


def _spawn() -> subprocess.Popen[bytes]:
    # A group of its own keeps the terminal's Ctrl+C away. A session of its own would too, but
    # Linux shares the processor equally between sessions, whatever their priority.
    flags, group = 0, None
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    else:
        group = 0
    # llama.cpp takes settings from these, among them a host and a key.
    env = {name: value for name, value in os.environ.items() if not name.startswith("LLAMA_")}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", f"{__package__}.child"],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=_HUGE_PAGES | env,
        creationflags=flags,
        process_group=group,
    )


def _pipe(pipe: IO[bytes] | None) -> IO[bytes]:
    assert pipe is not None
    return pipe
