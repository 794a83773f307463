"""What can go wrong with the store, in words for the user."""

import errno
import sqlite3
from pathlib import Path

from meanwhile.system.errors import MeanwhileError

_UNTOUCHED = "Meanwhile has left it as it is."
_MOVE_IT = "move it to another folder, and Meanwhile will begin a new one"


class StoreError(MeanwhileError):
    """The store could not do what was asked, and nothing of that request was kept."""


class UnusableStoreError(StoreError):
    """The file is damaged, foreign or newer. Trying again will not help."""


def damaged(path: Path, detail: object) -> UnusableStoreError:
    return UnusableStoreError(
        f"The store {path} is damaged ({detail}). {_UNTOUCHED} Quit, then put back a copy from "
        f"a backup, or {_MOVE_IT}."
    )


def foreign(path: Path) -> UnusableStoreError:
    return UnusableStoreError(
        f"{path} is not a Meanwhile store: it is another program's file, or damaged. "
        f"{_UNTOUCHED} Quit, then {_MOVE_IT}."
    )


def newer(path: Path, found: int, known: int) -> UnusableStoreError:
    return UnusableStoreError(
        f"The store {path} is from a newer Meanwhile: it has format {found}, and this one knows "
        f"up to {known}. {_UNTOUCHED} Update Meanwhile, or set MEANWHILE_HOME to another folder."
    )


def explain(path: Path, error: sqlite3.Error | OSError) -> StoreError:
    code = primary_code(error)
    if code == sqlite3.SQLITE_NOTADB:
        return foreign(path)
    if code == sqlite3.SQLITE_CORRUPT:
        return damaged(path, error)
    if code == sqlite3.SQLITE_FULL or getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
        return StoreError(f"The disk is full, so nothing can be saved to {path}. Free some space.")
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        return StoreError(f"Another program keeps the store {path} locked. Close that program.")
    return StoreError(
        f"Cannot use the store {path}: {getattr(error, 'strerror', None) or error}. Check that "
        "you may write to that file and its folder, and that the disk has room."
    )


def primary_code(error: Exception) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF
