"""Each plugin's installed packages: a folder for each list and Python, there only once complete."""

import contextlib
import os
import shutil
import sys
import sysconfig
import tempfile
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import psutil

from meanwhile.tools.plugins.files import digest

_OWNER = "plugin.txt"
_DRAFT = "draft"


class Environments:
    """Each plugin's installed packages."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def place(self, plugin: Path, packages: Sequence[str]) -> Path | None:
        """Where these packages are, or would be. Another Python gets another place."""
        if not packages:
            return None
        python = f"{sys.implementation.cache_tag} {sysconfig.get_platform()}"
        return self._folder / digest(str(plugin)) / digest(python, *packages)

    @contextlib.contextmanager
    def draft(self) -> Iterator[Path]:
        """A folder to work in. If this process dies first, `sweep` removes it."""
        self._folder.mkdir(parents=True, exist_ok=True)
        folder = tempfile.mkdtemp(prefix=f"{_DRAFT}-{os.getpid()}-", dir=self._folder)
        try:
            yield Path(folder)
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def adopt(self, installed: Path, plugin: Path, place: Path) -> None:
        place.parent.mkdir(exist_ok=True)
        (place.parent / _OWNER).write_bytes(os.fsencode(plugin))
        try:
            installed.rename(place)
        except OSError:
            if not place.is_dir():  # or else another process has just installed the same
                raise

    def sweep(self, in_use: dict[Path, Collection[Path | None]]) -> None:
        """Remove what these plugins have left behind, and all that belonged to deleted ones."""
        for folder in list(self._folder.glob("*")):
            with contextlib.suppress(OSError, ValueError):
                for unused in _unused(folder, in_use):
                    with self.draft() as trash:  # so that no half of it can pass for the whole
                        unused.rename(trash / unused.name)


def _unused(folder: Path, in_use: dict[Path, Collection[Path | None]]) -> list[Path]:
    if folder.name.startswith(_DRAFT):
        return [] if psutil.pid_exists(int(folder.name.split("-")[1])) else [folder]
    plugin = Path(os.fsdecode((folder / _OWNER).read_bytes()))
    if plugin not in in_use:
        return [] if os.path.lexists(plugin) else [folder]
    return [each for each in folder.iterdir() if each.is_dir() and each not in in_use[plugin]]
