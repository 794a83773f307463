"""The model's state after the opening of a prompt, kept on disk so that a second start is quick.

It is only a cache: whatever goes wrong with it, the model reads the opening again.
"""

import contextlib
import hashlib
import json
import logging
import secrets
from pathlib import Path

from meanwhile.engines.local.language.transport import RefusedError, Transport

MAX_FILES = 3
"""Each takes 100 to 200 KB for a token of the opening."""

logger = logging.getLogger(__name__)


def usable_folder(cache_dir: Path) -> Path | None:
    folder = cache_dir.absolute() / "prompts"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        logger.warning("Prompts cannot be saved: %s", error)
        return None
    return folder


class SavedPrefix:
    """One file for a model and its instructions."""

    def __init__(self, folder: Path, model: Path, instructions: str) -> None:
        stat = model.stat()
        identity = repr((str(model.resolve()), stat.st_size, stat.st_mtime_ns, instructions))
        self._state = folder / f"{hashlib.sha256(identity.encode()).hexdigest()[:16]}.state"
        self._index = self._state.with_suffix(".json")
        self._tokens: list[int] = []

    async def restore(self, server: Transport) -> None:
        with contextlib.suppress(OSError, ValueError, TypeError, RefusedError):
            tokens = json.loads(self._index.read_bytes())
            await server.fetch("/slots/0?action=restore", {"filename": self._state.name})
            self._tokens = tokens
            self._state.touch()

    async def save(self, server: Transport, tokens: list[int]) -> None:
        """Call it when the model has read `tokens` and nothing more: no conversation is saved."""
        if tokens == self._tokens:
            return
        draft = self._state.with_name(f"{secrets.token_hex(8)}.state")
        try:
            await server.fetch("/slots/0?action=save", {"filename": draft.name})
            draft.replace(self._state)
            self._index.write_text(json.dumps(tokens))
            self._tokens = tokens
            self._remove_oldest()
        except (OSError, RefusedError) as error:
            logger.warning("The prompt was not saved: %s", error)
        finally:
            with contextlib.suppress(OSError):
                draft.unlink()

    def _remove_oldest(self) -> None:
        states = sorted(self._state.parent.glob("*.state"), key=lambda path: path.stat().st_mtime)
        for state in states[:-MAX_FILES]:
            state.unlink()
            state.with_suffix(".json").unlink(missing_ok=True)
