"""What the Plugins page needs from the app, beyond the events."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

Schema = Mapping[str, Any]
Kind = Literal["plugin", "server", "agent", "builtin"]
HOSTED_PREFIXES = ("mcp:", "agent:")
"""What the names of MCP servers and coding agents begin with."""


class PluginsError(Exception):
    """Its message says what is wrong and what to do."""


class NameTakenError(PluginsError):
    """Installing would replace something."""


@dataclass(frozen=True)
class Tool:
    """One tool, as the Plugins page shows it."""

    name: str
    description: str
    parameters: Schema
    always_allowed: bool | None = None
    """None where the user has no such choice."""
    examples: tuple[str, ...] = ()
    """Sentences to try."""


@dataclass(frozen=True)
class Consent:
    """What the user must allow before a plugin or server runs."""

    question: str
    subject: str
    """The packages, the command or the address."""
    token: str
    """Tells the backend exactly what was agreed to."""


@dataclass(frozen=True)
class Account:
    """Whether the user is signed in to a server."""

    state: Literal["signed_out", "signing_in", "signed_in"]
    address: str = ""
    """The page on which to sign in, in case no browser opens."""


@dataclass(frozen=True)
class Details:
    """All that a plugin's window shows."""

    path: Path
    tools: tuple[Tool, ...]
    output: str
    consent: Consent | None = None
    settings: Schema | None = None
    can_stop_installing: bool = False
    account: Account | None = None
    """None where there is no sign-in."""


@dataclass(frozen=True)
class StoredSettings:
    """A plugin's saved values, and the state of its secrets."""

    values: Mapping[str, Any]
    secrets: frozenset[str]
    """The names of those that are set. Their values never reach the window."""


class PluginsBackend(Protocol):
    """Names are those of the events. All but the first four may raise `PluginsError`."""

    def kind(self, name: str) -> Kind: ...

    def details(self, name: str) -> Details | None: ...

    def can_always_allow(self, tool: str) -> bool: ...

    def replaced_builtin(self, name: str) -> str | None:
        """The built-in plugin whose place a new one of this name would take."""

    def set_always_allowed(self, tool: str, on: bool) -> None: ...

    def set_enabled(self, name: str, on: bool) -> None: ...

    def reload(self, name: str) -> None: ...

    async def allow(self, name: str, consent: Consent) -> None: ...

    def stop_installing(self, name: str) -> None: ...

    async def sign_in(self, name: str) -> None:
        """Opens the browser, and waits until the user has finished there."""

    def stop_signing_in(self, name: str) -> None: ...

    async def sign_out(self, name: str) -> None: ...

    async def open(self, path: Path) -> None:
        """In an editor."""

    def create(self, name: str) -> Path: ...

    async def install(self, path: Path, *, replace: bool) -> None: ...

    async def settings(self, name: str) -> StoredSettings: ...

    async def save_settings(self, name: str, changes: Mapping[str, Any]) -> None:
        """None brings back a default, or removes a secret."""
