import secrets
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

_GUARD_PATIENCE = 30.0


class Runs:
    """Tells which runs are alive. Each holds an OS lock on a file, and the lock dies with it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._id = secrets.token_hex(8)
        self._held: BaseFileLock | None = None

    def mine(self) -> str:
        """This run's id. The run counts as alive from the first call until `end`."""
        if self._held is None:
            with self._guard():
                lock = _lock(self._folder / f"{self._id}.run", timeout=0)
                lock.acquire()
                self._held = lock
        return self._id

    def alive(self) -> set[str]:
        """Call this inside a transaction, after reading: no run that it misses can own a row."""
        alive = set()
        with self._guard():
            for file in list(self._folder.glob("*.run")):
                try:
                    with _lock(file, timeout=0):
                        pass
                except Timeout:
                    alive.add(file.stem)
                else:
                    _remove(file)
        return alive

    def end(self) -> None:
        if self._held:
            self._held.release()
            _remove(Path(self._held.lock_file))
            self._held = None

    def _guard(self) -> BaseFileLock:
        """One tester at a time: testing takes a lock, which would make a dead run look alive."""
        self._folder.mkdir(mode=0o700, exist_ok=True)
        return _lock(self._folder / "guard", timeout=_GUARD_PATIENCE)


def _lock(file: Path, timeout: float) -> BaseFileLock:
    return FileLock(file, timeout=timeout, mode=0o600, thread_local=False)


def _remove(file: Path) -> None:
    with suppress(OSError):
        file.unlink()
