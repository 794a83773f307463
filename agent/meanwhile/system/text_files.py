"""Text files that users may edit too: read as any editor saves them, and written back alike."""

import errno
import json
import os
import re
import shutil
import tempfile
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from meanwhile.system.errors import MeanwhileError


def read_text(path: Path) -> str:
    """With plain line ends. A missing file is empty."""
    data = _read(path)
    try:
        return re.sub(r"\r\n?", "\n", data.decode(json.detect_encoding(data)))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        fault = "This is not UTF-8 text. Save the file as UTF-8."
        raise MeanwhileError(f"{path}, line {line}: {fault}") from None


def write_text(path: Path, text: str) -> None:
    """Atomic. The file keeps its encoding, its line ends, its mode and any link to it."""
    data = _read(path)
    encoding = json.detect_encoding(data)
    if "\r\n" in data.decode(encoding, errors="replace"):
        text = text.replace("\n", "\r\n")
    try:
        path.resolve().parent.mkdir(parents=True, exist_ok=True)
        replace_file(path.resolve(), text.encode(encoding))
    except OSError as error:
        raise MeanwhileError(f"Cannot write {path}: {error.strerror}. It is as it was.") from error


def read_toml(path: Path) -> dict[str, Any]:
    return parse_toml(read_text(path), path)


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause, _, place = str(error).rpartition(" (at ")
        numbered = re.match(r"line (\d+)", place)
        line = int(numbered[1]) if numbered else text.rstrip().count("\n") + 1
        if "\xa0" in text.split("\n")[line - 1]:
            cause += "; the line has a no-break space, as pasted text can"
        raise MeanwhileError(
            f"{path}, line {line}: This is not valid TOML ({cause}). "
            """Write each setting as name = "value", and a Windows path as 'C:\\path'."""
        ) from None


def update_toml(path: Path, changes: Mapping[str, Any]) -> None:
    """Set top-level values, or remove those that are None. Comments stay."""
    import tomlkit  # slow to import, and most runs only read

    text = read_text(path)
    before = parse_toml(text, path)
    document = tomlkit.parse(text)
    for name, value in changes.items():
        if value is None:
            document.pop(name, None)
        elif value != before.get(name):
            try:
                document[name] = value
            except ValueError as error:
                raise MeanwhileError(f"{name} cannot be stored in TOML ({error}).") from None
    write_text(path, tomlkit.dumps(document))


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise MeanwhileError(
            f"Cannot read {path}: {error.strerror}. Put that right, or move it away."
        ) from error


def replace_file(path: Path, data: bytes) -> None:
    """Atomic: if it raises `OSError`, a file that was there is still whole."""
    if path.exists() and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, "it is read-only")
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        with suppress(FileNotFoundError):
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
