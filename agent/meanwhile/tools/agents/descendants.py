import contextlib

import psutil


class Descendants:
    """What a process has started. An agent gives each command a process group of its own."""

    def __init__(self, pid: int) -> None:
        self._known: set[psutil.Process] = set()
        with contextlib.suppress(psutil.Error):
            self._known.add(psutil.Process(pid))

    def look(self) -> None:
        """Each one that is found stays known after its parent has ended. It blocks."""
        found: set[psutil.Process] = set()
        for process in sorted(self._known, key=lambda each: each.pid):
            with contextlib.suppress(psutil.Error):
                if process not in found and process.is_running():
                    found |= {process, *process.children(recursive=True)}
        self._known = found

    def kill(self) -> None:
        for process in self._known:
            with contextlib.suppress(psutil.Error):
                process.kill()  # never one that has merely taken over its id
