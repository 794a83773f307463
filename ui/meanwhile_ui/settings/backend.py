"""What the Settings dialog needs from the app."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

Values = Mapping[str, Any]
"""Settings by their names in the file, such as "speech.speed". Empty text means the default."""

NOT_CONNECTED = "{} (not connected)"


class SettingsError(Exception):
    """Its message says what is wrong and what to do."""


@dataclass(frozen=True)
class Choice:
    """A service of services.py, as the user has filled it in. Empty means the default."""

    service: str
    url: str = ""
    model: str = ""
    key: str | None = field(default=None, repr=False)
    """None keeps the host's stored key, and an empty one removes it."""


@dataclass(frozen=True)
class Preset:
    """What a service's form starts with."""

    url: str = ""
    model: str = ""
    default_url: str = ""
    default_model: str = ""
    models: tuple[str, ...] = ()


@dataclass(frozen=True)
class Current:
    """The settings in force, and the choices on offer."""

    engine: str
    writer: str
    presets: Mapping[str, Preset]
    values: Values
    offers: Mapping[str, Mapping[str, str]]
    """For each setting that the app knows the choices of, those with their words."""
    note: str = ""


@dataclass(frozen=True)
class Destination:
    """The host that a service's requests go to."""

    host: str
    is_this_computer: bool
    is_encrypted: bool


@dataclass(frozen=True)
class KeyState:
    """Whether a service has a key, and where that is kept."""

    has_keyring: bool
    is_stored: bool
    variable: str | None
    """The environment variable that is read where no key is stored."""
    is_in_environment: bool


@dataclass(frozen=True)
class LocalServer:
    """A model server that was found running on this computer."""

    name: str
    url: str
    models: tuple[str, ...]


class SettingsBackend(Protocol):
    """None of these blocks, and all but `current` may raise `SettingsError`."""

    async def current(self) -> Current: ...

    def destination(self, choice: Choice) -> Destination: ...

    async def key_state(self, choice: Choice) -> KeyState: ...

    async def list_models(self, choice: Choice) -> list[str]: ...

    async def find_servers(self) -> list[LocalServer]: ...

    def voices(self, service: str, language: str) -> Sequence[str]:
        """The default first."""

    def can_preview(self, service: str) -> bool: ...

    async def preview(
        self, language: str, voice: str, speed: float, downloading: Callable[[int, int], None]
    ) -> str:
        """Play a sample, and return a warning or nothing. `downloading` gets bytes: done, all."""

    async def diagnostics(self) -> str: ...

    async def save(self, engine: Choice, writer: Choice, changes: Values) -> None:
        """Store them, and put them into force."""
