"""What the Routines page needs from the app."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from meanwhile_ui.plugins.backend import Schema


class Routine(Protocol):
    """A saved script."""

    @property
    def name(self) -> str: ...

    @property
    def code(self) -> str: ...

    @property
    def parameters(self) -> Schema: ...

    @property
    def timing(self) -> str:
        """When it runs by itself, in words. Empty if it does not."""


class RoutinesBackend(Protocol):
    """The async methods may raise `PluginsError`."""

    def functions(self) -> Mapping[str, str]:
        """What a script may call: each name, with its signature."""

    def parameters(self, code: str) -> Schema: ...

    def run(self, name: str, values: Mapping[str, Any]) -> None: ...

    async def all(self) -> Sequence[Routine]: ...

    async def check(self, code: str) -> Sequence[str]:
        """Its faults."""

    async def save(self, name: str, code: str, replaces: str | None) -> None: ...

    async def schedule(self, name: str, words: str, values: Mapping[str, Any]) -> None:
        """Empty `words` end its schedule."""

    async def delete(self, name: str) -> None: ...
