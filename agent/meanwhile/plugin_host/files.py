"""Finding plugins on disk, and taking a copy of their code."""

import codecs
import os
import tokenize
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

from meanwhile.errors import MeanwhileError

Stamp = tuple[tuple[Path, tuple[int, ...]], ...]
"""A plugin's Python files, each with figures that change when it is saved."""


class PluginError(MeanwhileError):
    """A plugin cannot be loaded. The message names the file, and the line if there is one."""


@dataclass(frozen=True)
class Found:
    path: Path
    stamp: Stamp


@dataclass(frozen=True)
class PluginCode:
    """A plugin as it was at one moment. Workers run this, whatever happens to the files."""

    name: str
    path: str
    files: dict[str, str]
    """The text of each Python file, by its absolute path."""


def find_plugins(folders: Sequence[Path]) -> dict[str, Found]:
    """By name. A plugin hides one of the same name in a later folder."""
    found: dict[str, Found] = {}
    for folder in folders:
        here: dict[str, Found] = {}
        for path in _entries(folder):
            if not path.name.startswith("_") and (stamp := _stamp(path)):
                name = path.stem if stamp[0][0] == path else path.name
                here[path.name if name in here else name] = Found(path, stamp)
        found |= {name: each for name, each in here.items() if name not in found}
    return found


def read_code(name: str, found: Found) -> PluginCode:
    files = {str(path): _read(path) for path, _ in found.stamp}
    if str(found.path) not in files and str(found.path / "__init__.py") not in files:
        raise PluginError(
            f"{found.path}: a folder is a plugin only if it has an __init__.py. "
            "Add one, or move the plugin's file out of this folder."
        )
    return PluginCode(name, str(found.path), files)


def _entries(folder: Path) -> list[Path]:
    """Without hidden files, and without the locks and backups that editors leave."""
    try:
        return sorted(p for p in folder.iterdir() if not p.name.startswith((".", "#", "~")))
    except OSError:
        return []


def _stamp(path: Path) -> Stamp:
    stamps = []
    for file in _python_files(path):
        try:
            status = file.stat()
        except OSError:
            continue
        stamps.append((file, (status.st_mtime_ns, status.st_ctime_ns, status.st_size)))
    return tuple(stamps)


def _python_files(path: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(path):
        if "pyvenv.cfg" in files:
            folders.clear()
            continue
        folders[:] = sorted(f for f in folders if f.isidentifier() and f != "node_modules")
        modules = (f for f in sorted(files) if f.endswith(".py") and f[:-3].isidentifier())
        yield from (Path(parent, module) for module in modules)
    if path.suffix.lower() == ".py" and os.path.isfile(path):  # noqa: PTH113 (this never raises)
        yield path


def _read(path: Path) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise PluginError(f"{path}: it cannot be read ({error.strerror}).") from error
    try:
        text = data.decode(_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise PluginError(f"{path}, line {line}: this is not UTF-8. Save it as UTF-8.") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _encoding(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # PowerShell's `>` writes this
        return "utf-16"
    try:
        return tokenize.detect_encoding(BytesIO(data).readline)[0]
    except SyntaxError:
        return "utf-8"
