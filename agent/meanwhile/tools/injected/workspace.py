import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from meanwhile.system.folders import Folders


@dataclass(frozen=True)
class Workspace:
    """Where tools keep their things, and what time it is for them."""

    database: Path
    settings: Path
    """A folder with a TOML file for each plugin."""
    clock: Callable[[], float] = time.time

    @classmethod
    def of_app(cls) -> "Workspace":
        folders = Folders.find()
        return cls(folders.data / "plugin-data.sqlite3", folders.settings / "plugin-settings")

    @classmethod
    def of_program(cls, name: str) -> "Workspace":
        """A program's scheduled calls must not run in the app, nor in another program."""
        folder = Folders.find().data / "programs" / name
        return cls(folder / "data.sqlite3", folder)
