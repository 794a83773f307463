"""Text files that users may edit too: read as any editor saves them, and written back alike."""

import codecs
import errno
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

_LIST_ITEM = re.compile(r"^[ \t]*(?:[-*+]|\d+[.)]) .*", re.MULTILINE)
"""Version 0.1.0 let a NUL into a note or a list's item. Anywhere else it means UTF-16 or binary."""


class TextFile:
    """A file that the user may edit too, in UTF-8, Windows-1252, or UTF-16 with a BOM.

    `text` has the file's own line ends, and is empty if there is no file. `encoding` is tried
    first, for a file that declares one. Reading and saving raise `MeanwhileError`.
    """

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path = path
        data = _read(path)
        self.text, self._encoding = _decode(data, encoding)
        body = self.text.encode(self._encoding, "replace")
        if "\0" in _LIST_ITEM.sub("", self.text) or not data.endswith(body):
            raise MeanwhileError(f"{path}: this is not UTF-8 text. Save it as UTF-8.")
        self._bom = data.removesuffix(body)

    def save(self, text: str) -> None:
        """Atomic. Keeps the mode, any link, and the encoding unless `text` needs UTF-8."""
        try:
            data = self._bom + text.encode(self._encoding)
        except UnicodeEncodeError:
            data = text.encode()
        target = self.path.resolve()
        try:
            target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            replace_file(target, data)
        except OSError as error:
            fault = f"Cannot write {self.path}: {error.strerror}. It is as it was."
            raise MeanwhileError(fault) from error
        self.text = text


def read_text(path: Path, encoding: str | None = None) -> str:
    """The file's text, with every line end as a newline. A missing file is empty."""
    return re.sub(r"\r\n?", "\n", TextFile(path, encoding).text)


def write_text(path: Path, text: str) -> None:
    """Saves as `TextFile` does, with the line ends that the file had."""
    file = TextFile(path)
    file.save(text.replace("\n", "\r\n") if "\r\n" in file.text else text)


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


def _decode(data: bytes, declared: str | None) -> tuple[str, str]:
    """The text without its BOM, and its encoding."""
    if data in (b"", codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):  # the library wants more bytes
        return "", {codecs.BOM_UTF16_LE: "utf-16le", codecs.BOM_UTF16_BE: "utf-16be"}.get(
            data, "utf-8"
        )
    from bs4.dammit import UnicodeDammit  # slow to import

    read = UnicodeDammit(
        data, [declared] if declared else [], user_encodings=["utf-8", "windows-1252"]
    )
    return read.unicode_markup or "", read.original_encoding or "utf-8"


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
    """Atomic: if it raises `OSError`, the old file is still whole. A new file is private."""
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
