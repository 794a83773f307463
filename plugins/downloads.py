"""Says when a download has finished, by watching the Downloads folder."""

import asyncio
import contextlib
import time
from pathlib import Path
from typing import NamedTuple

import platformdirs
from pydantic import Field

from meanwhile import MeanwhileError, PluginSettings, RunContext, Tools

tools = Tools()

UNFINISHED = (".part", ".partial", ".crdownload", ".download", ".opdownload")
LOOK_EVERY = 0.5
START_SECONDS = 15
RENAME_SECONDS = 1
QUIET_SECONDS = 10
"""A file with an ordinary name is finished once it has not grown for this long."""
STALLED_SECONDS = 300


class Settings(PluginSettings):
    folder: str = Field("", description="The folder to watch. Empty: your Downloads folder.")


class State(NamedTuple):
    size: int
    changed: float


def watched_folder(settings: Settings) -> Path:
    folder = Path(settings.folder or platformdirs.user_downloads_path()).expanduser()
    if not folder.is_absolute():
        raise MeanwhileError(
            f"The downloads plugin's folder, {folder}, is not a full path such as ~/Downloads."
        )
    return folder


def survey(folder: Path) -> dict[str, State]:
    files = {}
    for path in folder.iterdir():
        with contextlib.suppress(OSError):  # it may be renamed this very moment
            if path.name.endswith(UNFINISHED) and path.is_dir():  # Safari's is a folder
                parts = [each.stat() for each in (path, *path.iterdir())]
            elif path.is_file() and not path.name.startswith("."):
                parts = [path.stat()]
            else:
                continue
            files[path.name] = State(sum(p.st_size for p in parts), max(p.st_mtime for p in parts))
    return files


class Watch:
    def __init__(self, folder: Path, now: float) -> None:
        self._folder = folder
        self._files = survey(folder)
        self._last_change = now
        self._active = {
            name
            for name, state in self._files.items()
            if name.endswith(UNFINISHED) and now - state.changed < STALLED_SECONDS
        }

    @property
    def megabytes(self) -> int:
        return sum(self._files[name].size for name in self._active & self._files.keys()) // 10**6

    def look(self, now: float) -> str | None:
        """How it ended, or None while it goes on."""
        before, self._files = self._files, survey(self._folder)
        self._active |= {name for name, state in self._files.items() if before.get(name) != state}
        if self._files != before:
            self._last_change = now
        quiet = now - self._last_change
        if not self._active:
            return self._nothing(now) if quiet >= START_SECONDS else None
        present = sorted(self._active & self._files.keys())
        if any(name.endswith(UNFINISHED) for name in present):
            stalled = f"The download has not moved for {STALLED_SECONDS // 60} minutes."
            return stalled if quiet >= STALLED_SECONDS else None
        renamed = any(name.endswith(UNFINISHED) for name in self._active)
        if quiet < (RENAME_SECONDS if renamed else QUIET_SECONDS):
            return None
        if finished := [name for name in present if self._files[name].size]:
            which = "The download has" if len(finished) == 1 else f"{len(finished)} downloads have"
            # With no rename at the end, a stalled download looks the same as a finished one.
            ending = "finished" if renamed else "stopped growing, and probably finished"
            return f"{which} {ending}: {', '.join(finished[:5])}."
        return "The download stopped and left no file. It failed or was cancelled."

    def _nothing(self, now: float) -> str:
        recent = [
            (state.changed, name)
            for name, state in self._files.items()
            if now - state.changed < STALLED_SECONDS
        ]
        if recent:
            return f"Nothing is downloading now. The last file to arrive was {max(recent)[1]}."
        return f"Nothing is downloading to your {self._folder.name} folder."


@tools.action(
    "Wait for a browser's download to finish",
    read_only=True,
    is_long_running=True,
    holding_instruction="I'll watch the download.",
    reads_outside=True,  # a website chose the file's name
    idempotent=True,
    phrases=[
        "(tell me|let me know) when (the|my) download (finishes|(is|has) (done|finished))",
        "(watch|wait for) (the|my) download [to finish]",
    ],
)
async def download_wait(ctx: RunContext, settings: Settings) -> str:
    folder = watched_folder(settings)
    try:
        watch = await asyncio.to_thread(lambda: Watch(folder, time.time()))
        shown = 0
        while not (ending := await asyncio.to_thread(watch.look, time.time())):
            if watch.megabytes != shown:
                shown = watch.megabytes
                await ctx.update(f"{shown} MB so far")
            await asyncio.sleep(LOOK_EVERY)
    except OSError as error:
        raise MeanwhileError(
            f"I cannot watch {folder}: {error.strerror}. "
            "Choose a folder in the downloads plugin's settings."
        ) from None
    return ending
