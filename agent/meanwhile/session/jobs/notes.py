"""What a job keeps in its stored journal besides its script's own entries."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

Note = dict[str, Any]

CANCELLED: Note = {"kind": "cancelled"}


def script_note(code: str, seed: int) -> Note:
    return {"kind": "script", "code": code, "seed": seed}


def pause_note(paused: bool) -> Note:
    return {"kind": "pace", "paused": paused}


def task_note(task: str, read_outside: bool) -> Note:
    return {"kind": "task", "task": task, "read_outside": read_outside}


@dataclass
class JobState:
    """A job as its stored journal describes it."""

    task: str = ""
    read_outside: bool = True
    """Outside text was in the conversation when the task was given."""
    code: str | None = None
    seed: int = 0
    paused: bool = False
    cancelled: bool = False
    entries: list[Note] = field(default_factory=list)
    """The script's own, unchecked."""

    @classmethod
    def read(cls, journal: Iterable[Note]) -> "JobState":
        state = cls()
        for note in journal:
            match note:
                case {"kind": "task", "task": str(task), "read_outside": bool(read_outside)}:
                    state.task, state.read_outside = task, read_outside
                case {"kind": "script", "code": str(code), "seed": int(seed)}:
                    state.code, state.seed = code, seed
                case {"kind": "pace", "paused": bool(paused)}:
                    state.paused = paused
                case {"kind": "cancelled"}:
                    state.cancelled = True
                case _:
                    state.entries.append(note)
        return state
