"""The conversation as tools see it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Turn:
    """One thing that the user or the assistant said."""

    role: Literal["user", "assistant"]
    text: str


class ConversationHistory:
    """The turns so far, oldest first. The assistant's go as far as they were heard."""

    def __init__(self, turns: Iterable[Turn] = ()) -> None:
        self._turns = list(turns)

    @property
    def turns(self) -> tuple[Turn, ...]:
        return tuple(self._turns)

    def add(self, turn: Turn) -> None:
        self._turns.append(turn)

    def format(self) -> str:
        """One `[USER]: …` or `[ASSISTANT]: …` line a turn."""
        return "\n".join(f"[{turn.role.upper()}]: {' '.join(turn.text.split())}" for turn in self)

    def __iter__(self) -> Iterator[Turn]:
        return iter(self.turns)

    def __len__(self) -> int:
        return len(self._turns)
