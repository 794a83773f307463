"""What guiding needs of a language model."""

from collections.abc import AsyncGenerator
from typing import Protocol

from meanwhile.engines.local.language.llama import Token
from meanwhile.engines.local.language.profiles import Profile


class Completer(Protocol):
    """A model that continues text. `Llama` says what each method does."""

    profile: Profile

    async def open_with(self, opening: str) -> None: ...
    async def count(self, text: str) -> int: ...
    async def next_tokens(self, text: str) -> dict[str, float]: ...
    async def next_tokens_aside(self, opening: str, text: str) -> dict[str, float]: ...
    async def write(self, text: str, grammar: str, stop: str = "\n") -> list[Token]: ...
    def complete(self, text: str, **options: object) -> AsyncGenerator[str, None]: ...
