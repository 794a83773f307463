import io
import re
import threading
from collections import deque
from typing import IO

from meanwhile.markup import code_block

MAX_LINE = 2_000
MAX_SPOKEN = 200
LINES_SHOWN = 100
DRAIN_SECONDS = 1
CONTROL_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\a\x1b]*|\x1b\(.|[\x00-\x08\x0e-\x1f]")
TALLY = re.compile(r"(?i)\b\d+ (tests? )?(passed|failed|passing|failing|failures?|errors?)\b")
TROUBLE = re.compile(r"(?i)\b(\w*error|fail\w*|fatal)\b")


class Output:
    """What a command prints, as clean lines, in bounded memory."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._unseen: deque[str] = deque(maxlen=200)
        self._tail: deque[str] = deque(maxlen=20)
        self._shown: deque[str] = deque(maxlen=LINES_SHOWN)
        self._reader = threading.Thread(target=self._read, args=[pipe], daemon=True)
        self._reader.start()

    def news(self) -> list[str]:
        lines = [self._unseen.popleft() for _ in range(len(self._unseen))]
        self._tail += lines
        self._shown += (line[:MAX_SPOKEN] for line in lines)
        return lines

    def finish(self) -> None:
        """Waits only briefly: something left in the background may hold the pipe for ever."""
        self._reader.join(DRAIN_SECONDS)

    def shown(self) -> str:
        """Its last lines, as Markdown."""
        return code_block("\n".join(self._shown)) if self._shown else ""

    def gist(self) -> str:
        """The count of tests or errors, or else the last complaint and the last line."""
        lines = [line for line in self._tail if re.search(r"[^\W_]", line)]
        tally = [line for line in lines if TALLY.search(line)][-1:]
        trouble = [line for line in lines if TROUBLE.search(line)][-1:]
        telling = dict.fromkeys(tally or trouble + lines[-1:])
        said = ". ".join(line.strip("=-*_#. \t")[:MAX_SPOKEN] for line in telling)
        return said and f"It said: {said}."

    def _read(self, pipe: IO[bytes]) -> None:
        # Universal newlines make a line of each redraw of a progress bar.
        with io.TextIOWrapper(pipe, encoding="utf-8", errors="replace") as text:
            while line := text.readline(MAX_LINE):
                if line := CONTROL_CODES.sub("", line).rstrip():
                    self._unseen.append(line)


def percentage(line: str) -> float | None:
    """As pytest and CMake print it: [ 40%]."""
    found = re.search(r"\[ *(\d{1,3})%\]", line)
    return int(found[1]) / 100 if found else None
