"""What is kept about each server: the user's choices, and the tools that it last had."""

import logging
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import BaseModel, TypeAdapter

from meanwhile.system.text_files import replace_file
from meanwhile.tools.servers.jsonc import ServerError

log = logging.getLogger(__name__)


class RemoteTool(BaseModel, frozen=True):
    """A tool as its MCP server describes it."""

    name: str
    description: str
    parameters: dict[str, Any]
    returns: dict[str, Any] | None = None
    open_world: bool = True
    """It may reach others than its server, as a web fetch or an email does."""
    read_only: bool = False
    destructive: bool = False

    def is_as(self, known: "RemoteTool") -> bool:
        """Whether it has every field that was stored of `known`, unchanged."""
        return all(getattr(self, name) == getattr(known, name) for name in known.model_fields_set)


class Project(BaseModel, frozen=True):
    """A coding agent's latest conversation about a folder."""

    session: str = ""
    used_at: float = 0.0


class Record(BaseModel, frozen=True):
    """What is kept about one server."""

    enabled: bool = True
    allowed: str = ""
    """The fingerprint of the launch that the user agreed to. The rest holds for that one only."""
    always_allowed: frozenset[str] = frozenset()
    tools: tuple[RemoteTool, ...] | None = None
    signed_in: bool = False
    """Without it the keyring is not asked for tokens, as it may ask the user to unlock it."""
    credentials_changed: float = 0.0
    """When its inputs or its sign-in last changed, so that every running app starts it anew."""
    projects: dict[str, Project] = {}
    """An agent's, by folder."""


_RECORDS = TypeAdapter(dict[str, Record])


class SavedState:
    """One file, which the window and the command line may both have open."""

    def __init__(self, state_dir: Path) -> None:
        self.path = state_dir / "servers.json"
        self._records: dict[str, Record] = {}

    def __getitem__(self, name: str) -> Record:
        return self._records.get(name) or Record()

    def read(self) -> None:
        """A damaged file allows nothing, so the user is asked again."""
        try:
            self._records = _RECORDS.validate_json(self.path.read_bytes())
        except (OSError, ValueError) as error:
            log.debug("No choices about servers are read from %s: %s", self.path, error)
            self._records = {}

    def update(self, name: str, **fields: object) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self.path.with_suffix(".lock"), timeout=2):
                self.read()
                records = self._records | {name: self[name].model_copy(update=fields)}
                replace_file(self.path, _RECORDS.dump_json(records))
        except OSError as error:
            raise ServerError(f"Cannot write {self.path}: {error.strerror or error}.") from error
        self._records = records
