"""Finding plugins on disk, and taking a copy of their code."""

import hashlib
import os
import re
import tokenize
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from meanwhile.system.errors import MeanwhileError
from meanwhile.system.text_files import read_text

FileStamp = tuple[str, int, int, int, int]
"""A Python file, with figures that change when it is saved."""

_IGNORED = re.compile(
    r"^([_.#~]|flycheck_)|(~|\.(bak|orig|old|tmp)|_flymake)(\.py|\.jsonc?)?$"
    r"|\.sync-conflict-|conflicted copy",
    re.IGNORECASE,
)


class PluginError(MeanwhileError):
    """A plugin cannot be loaded. The message names the file, and the line if there is one."""


class Found(NamedTuple):
    """A plugin's path, and the stamps of its files."""

    path: str
    stamp: tuple[FileStamp, ...]


@dataclass(frozen=True)
class PluginCode:
    """A plugin as it was at one moment. Workers run this, whatever happens to the files."""

    name: str
    path: str
    files: dict[str, str]
    """The text of each Python file, by its absolute path."""

    @property
    def main_file(self) -> str:
        return self.path if self.path in self.files else str(Path(self.path, "__init__.py"))


def find_plugins(folders: Sequence[Path]) -> dict[str, Found]:
    """By name. A plugin hides one of the same name in a later folder.

    This runs a few times a second, so it keeps to strings and `scandir`.
    """
    found: dict[str, Found] = {}
    for folder in folders:
        here: dict[str, Found] = {}
        for file, entry in _entries(folder):
            if not is_ignored(file) and (stamp := tuple(_stamps(entry, ()))):
                name = file[:-3] if stamp[0][0] == entry.path else file
                name = _spelled(file if name in here else name)
                here[name] = Found(entry.path, stamp)
        found |= {name: each for name, each in here.items() if name not in found}
    return found


def is_ignored(name: str) -> bool:
    """Hidden files, and the locks, backups and copies that editors and sync programs leave."""
    return name != ".mcp.json" and _IGNORED.search(name) is not None


def read_code(name: str, found: Found) -> PluginCode:
    code = PluginCode(name, found.path, {path: _read(Path(path)) for path, *_ in found.stamp})
    if code.main_file not in code.files:
        raise PluginError(
            f"{found.path}: a folder is a plugin only if it has an __init__.py. "
            "Add one, or move the plugin's file out of this folder."
        )
    return code


def digest(*texts: str) -> str:
    """A file name that stands for these texts."""
    return hashlib.sha256(os.fsencode("\n".join(texts))).hexdigest()[:16]


def _spelled(name: str) -> str:
    """A name from an old archive may not be UTF-8, and events must be."""
    return unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode())


def _entries(folder: Path | str) -> list[tuple[str, os.DirEntry[str]]]:
    try:
        with os.scandir(folder) as entries:
            return sorted((entry.name, entry) for entry in entries)
    except OSError:
        return []


def _stamps(entry: os.DirEntry[str], above: tuple[str, ...]) -> Iterator[FileStamp]:
    """`above` has an item for each folder that led here: where it points, if it is a link."""
    try:
        if entry.is_dir():
            yield from _package_stamps(entry, above)
        elif entry.name[-3:].lower() == ".py":
            if entry.is_file():
                # On Windows, `entry.stat` gives the folder's record, which may be out of date.
                s = os.stat(entry.path)  # noqa: PTH116
                yield entry.path, s.st_mtime_ns, s.st_ctime_ns, s.st_size, s.st_ino
            elif entry.is_symlink() and not above and not os.path.exists(entry):  # noqa: PTH110
                yield entry.path, 0, 0, 0, 0  # reading it will say what is wrong
    except OSError:
        return


def _package_stamps(folder: os.DirEntry[str], above: tuple[str, ...]) -> Iterator[FileStamp]:
    place = os.path.realpath(folder) if folder.is_symlink() else ""
    if place and place in above:
        return
    entries = _entries(folder.path)
    if any(name == "pyvenv.cfg" for name, _ in entries):
        return
    for name, entry in entries:
        if name.removesuffix(".py").isidentifier() and name not in ("node_modules", "__pycache__"):
            yield from _stamps(entry, (*above, place))


def _read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            declared = tokenize.detect_encoding(file.readline)[0].removesuffix("-sig")
    except SyntaxError:  # no usable `# coding:` line
        declared = None
    except OSError as error:
        link = f" It is a link to {path.readlink()}." if os.path.islink(path) else ""  # noqa: PTH114
        raise PluginError(f"{path}: it cannot be read ({error.strerror}).{link}") from error
    try:
        return read_text(path, declared)
    except MeanwhileError as error:
        raise PluginError(str(error)) from error
