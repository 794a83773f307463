"""The secret that a remote frontend must show."""

import os
import re
import secrets
import sys
from pathlib import Path

from filelock import FileLock

from meanwhile.system.errors import MeanwhileError
from meanwhile.system.keys import TOKEN_VARIABLE

TOKEN_FILE = "serve-token"

_FITS_A_HEADER = re.compile(r"[!-~]+")


def load_token(folder: Path) -> str:
    """The token from the environment, or else the one in `folder`, made on first use."""
    if chosen := os.environ.get(TOKEN_VARIABLE, "").strip():
        if not _FITS_A_HEADER.fullmatch(chosen):
            raise MeanwhileError(
                f"{TOKEN_VARIABLE} may hold only ASCII letters, digits and punctuation, with no "
                "spaces. Change it, or unset it to get a random token."
            )
        return chosen
    path = folder / TOKEN_FILE
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            return _read(path) or _create(path)
    except OSError as error:
        raise MeanwhileError(
            f"Cannot keep the token for remote frontends in {path}: {error.strerror}. "
            f"Put that right, or set {TOKEN_VARIABLE}."
        ) from error


def _read(path: Path) -> str | None:
    """None if there is none, it is damaged, or other users may have seen it."""
    # Windows has no mode bits; there the user's own folder is what keeps others out.
    if not path.exists() or (sys.platform != "win32" and path.stat().st_mode & 0o077):
        return None
    token = path.read_text(encoding="ascii", errors="replace").strip()
    return token if _FITS_A_HEADER.fullmatch(token) else None


def _create(path: Path) -> str:
    token = secrets.token_urlsafe(32)
    path.unlink(missing_ok=True)
    path.touch(mode=0o600, exist_ok=False)
    path.write_text(token + "\n", encoding="ascii")
    return token
