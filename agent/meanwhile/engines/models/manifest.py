"""The record that makes a folder an installed model, and shows whether it is still whole."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

_NAME = "manifest.json"


class DamagedError(Exception):
    """Its message names the file and what is wrong with it."""


class _Entry(BaseModel):
    size: int
    mtime_ns: int
    sha256: str


class _Manifest(BaseModel):
    model: str
    """What a loader opens: one of the files, or "." for the folder."""
    files: dict[str, _Entry]


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def record(folder: Path, model: str) -> None:
    files = {
        path.name: _Entry(
            size=path.stat().st_size, mtime_ns=path.stat().st_mtime_ns, sha256=sha256(path)
        )
        for path in folder.iterdir()
    }
    _save(folder, _Manifest(model=model, files=files))


def verify(folder: Path) -> Path:
    """The path to load. Only a file whose time has changed is read again."""
    try:
        manifest = _Manifest.model_validate_json((folder / _NAME).read_bytes())
    except (FileNotFoundError, ValidationError) as error:
        raise DamagedError(f"{folder / _NAME} is missing or unreadable") from error
    for name, entry in manifest.files.items():
        path = folder / name
        if not path.is_file():
            raise DamagedError(f"{path} is missing")
        stat = path.stat()
        if stat.st_size != entry.size:
            raise DamagedError(f"{path} has {stat.st_size:,} bytes instead of {entry.size:,}")
        if stat.st_mtime_ns != entry.mtime_ns:
            if sha256(path) != entry.sha256:
                raise DamagedError(f"{path} has changed since it was downloaded")
            entry.mtime_ns = stat.st_mtime_ns
            with suppress(OSError):  # a read-only cache works too, at the cost of a hash per start
                _save(folder, manifest)
    return folder / manifest.model


def _save(folder: Path, manifest: _Manifest) -> None:
    draft = folder / f"{_NAME}.{os.getpid()}"
    try:
        draft.write_text(manifest.model_dump_json(indent=2), encoding="utf-8")
        draft.replace(folder / _NAME)
    finally:
        draft.unlink(missing_ok=True)
