"""The model's state after the opening of a prompt, kept on disk so that a second start is quick.

It is only a cache: whatever goes wrong with it, the model reads the opening again.
"""

import contextlib
import hashlib
import logging
import os
import secrets
from pathlib import Path

from meanwhile.engines.local.language.transport import RefusedError, Transport

MAX_FILES = 6
"""Each takes 70 to 200 KB for a token of the opening."""

logger = logging.getLogger(__name__)


def usable_folder(cache_dir: Path) -> Path | None:
    folder = cache_dir.absolute() / "prompts"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        logger.warning("Prompts cannot be saved: %s", error)
        return None
    return folder


def shared_start(first: str, second: str) -> str:
    return os.path.commonprefix([first, second])  # noqa: RUF071  # these are not paths


class SavedPrefixes:
    """One slot's saved openings. Each is a state file, with its text in a file beside it."""

    def __init__(self, folder: Path, model: Path, slot: int = 0) -> None:
        stat = model.stat()
        self._folder, self._slot = folder, f"/slots/{slot}"
        self._model = _digest(repr((str(model.resolve()), stat.st_size, stat.st_mtime_ns, slot)))

    async def restore(self, server: Transport, opening: str, already_read: str) -> str:
        """Load the state that shares most with `opening`, if that helps. Returns its text."""

        def shared(text: str) -> int:
            return len(shared_start(text, opening))

        with contextlib.suppress(OSError, ValueError, RefusedError):
            saved = {p.read_bytes().decode(): p for p in self._folder.glob(f"{self._model}-*.txt")}
            if (best := max([already_read, *saved], key=shared)) != already_read:
                state = saved[best].with_suffix(".state")
                await server.fetch(f"{self._slot}?action=restore", {"filename": state.name})
                state.touch()
                return best
        return ""

    async def save(self, server: Transport, opening: str) -> None:
        """Call it when the model has read `opening` and nothing more: no conversation is saved."""
        state = self._folder / f"{self._model}-{_digest(opening)}.state"
        draft = state.with_name(f"{secrets.token_hex(8)}.state")
        try:
            await server.fetch(f"{self._slot}?action=save", {"filename": draft.name})
            draft.replace(state)
            state.with_suffix(".txt").write_bytes(opening.encode(errors="replace"))
            self._remove_oldest()
        except (OSError, RefusedError) as error:
            logger.warning("The prompt was not saved: %s", error)
        finally:
            with contextlib.suppress(OSError):
                draft.unlink()

    def _remove_oldest(self) -> None:
        states = sorted(self._folder.glob("*.state"), key=lambda path: path.stat().st_mtime)
        for state in states[:-MAX_FILES]:
            for path in self._folder.glob(f"{state.stem}.*"):
                path.unlink()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]
