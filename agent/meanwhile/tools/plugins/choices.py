"""What the user has decided about plugins: which are off, and which packages each may have.

Each choice is an empty file, so the app and the command line can both choose, with no lock.
"""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from meanwhile.tools.plugins.files import PluginError, digest


class Choices:
    """What the user has decided about plugins: which are off, and which packages each may have."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def all(self) -> frozenset[str]:
        """Differs after any choice, by any process."""
        try:
            return frozenset(os.listdir(self._folder))  # noqa: PTH208 (polled, and far cheaper)
        except OSError:
            return frozenset()

    def is_enabled(self, plugin: str) -> bool:
        return not os.path.lexists(self._file(plugin, "off"))

    def set_enabled(self, plugin: str, on: bool) -> None:
        with self._saving():
            if on:
                self._file(plugin, "off").unlink(missing_ok=True)
            else:
                self._file(plugin, "off").touch()

    def allows(self, plugin: str, packages: Sequence[str]) -> bool:
        return os.path.lexists(self._consent(plugin, packages))

    def allow(self, plugin: str, packages: Sequence[str]) -> None:
        """This list takes the place of any earlier one."""
        self.withdraw(plugin)
        with self._saving():
            self._consent(plugin, packages).touch()

    def withdraw(self, plugin: str) -> None:
        with self._saving():
            for file in self._folder.glob(self._file(plugin, "*.allowed").name):
                file.unlink(missing_ok=True)

    def _consent(self, plugin: str, packages: Sequence[str]) -> Path:
        return self._file(plugin, f"{digest(*packages)}.allowed")

    def _file(self, plugin: str, choice: str) -> Path:
        return self._folder / f"{digest(plugin)}.{choice}"

    @contextlib.contextmanager
    def _saving(self) -> Iterator[None]:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            yield
        except OSError as error:
            raise PluginError(
                f"The choice cannot be saved in {self._folder}: {error.strerror}."
            ) from error
