"""What notes and lists share: their tool set, and a folder that is private and edited in turn."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout
from pydantic import Field

from meanwhile import MeanwhileError, PluginSettings, Tools

tools = Tools()

LOCK_SECONDS = 20


class Settings(PluginSettings):
    """Where notes and lists are kept."""

    folder: str = Field("", description="Where notes.md and lists/ are. Empty: the data folder.")


def folder(settings: Settings) -> Path:
    own = os.environ.get("MEANWHILE_DATA_DIR")
    data = Path(own or platformdirs.user_data_path("meanwhile", appauthor=False))
    setting = settings.folder.strip()
    chosen = Path(os.path.expanduser(setting) if setting else data)  # noqa: PTH111
    if setting and (not chosen.is_absolute() or min(setting) < " "):
        raise MeanwhileError(
            f"The notes plugin's folder, {setting!r}, is not a full path on this computer. "
            "Change it in the plugin's settings to one such as ~/Notes."
        )
    if chosen == data:
        _make_private(data)
    return chosen


def _make_private(data: Path) -> None:
    """A folder of the user's choosing may be shared on purpose, and so may a link's target."""
    lists = data / "lists"
    for path in (data, data / "notes.md", lists, *([] if lists.is_symlink() else lists.glob("*"))):
        with suppress(OSError):
            if not path.is_symlink() and (mode := path.stat().st_mode) & 0o077:
                path.chmod(mode & 0o700)


@contextmanager
def editing(settings: Settings) -> Iterator[Path]:
    """Yields the folder, once no other thread or process is changing anything in it."""
    place = folder(settings)
    try:
        place.mkdir(0o700, parents=True, exist_ok=True)
        with FileLock(place / ".notes.lock", mode=0o600).acquire(LOCK_SECONDS, poll_interval=0.01):
            yield place
    except Timeout:
        raise MeanwhileError("Another Meanwhile is busy with your notes. Try again.") from None
    except OSError as error:
        raise MeanwhileError(f"Cannot write in {place}: {error.strerror}.") from error
