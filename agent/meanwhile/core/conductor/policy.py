"""Whether a call runs, is put to the user first, or is dropped. The same for every engine."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from meanwhile.core.conductor.facts import Certainty
from meanwhile.core.tool_spec import ToolSpec


class Verdict(Enum):
    """What becomes of a call. All but the first two wait for a yes."""

    RUN = auto()
    DROP = auto()
    GUESS = auto()
    FOR_GOOD = auto()
    CONFIRM = auto()
    OUTSIDE_TEXT = auto()
    MAY_HAVE_RUN = auto()


@dataclass(frozen=True)
class Case:
    """What is known about a call before it runs."""

    tool: ToolSpec
    certainty: Certainty
    """A call that the user or a schedule ordered is exact, and a script's step is sure."""
    invented: bool = False
    """One of its values came neither from the user nor from a result."""
    repeats: bool = False
    """The previous turn made the very same call, and the user did not ask for it again."""
    dictated: bool = False
    """Outside text could have dictated it."""
    cut_off: bool = False
    """A crash cut it off, so it may have run."""
    was_waiting: bool = False
    """It awaited a yes in an earlier run."""


RULES: tuple[tuple[Callable[[Case], bool], Verdict], ...] = (
    (lambda case: case.certainty == "doubtful", Verdict.DROP),
    (lambda case: case.cut_off and not case.tool.idempotent, Verdict.MAY_HAVE_RUN),
    (lambda case: case.dictated, Verdict.OUTSIDE_TEXT),
    (lambda case: case.tool.confirm or case.was_waiting, Verdict.CONFIRM),
    (lambda case: case.certainty == "exact", Verdict.RUN),
    (lambda case: case.tool.read_only, Verdict.RUN),
    (lambda case: case.tool.destructive and not case.tool.undoable, Verdict.FOR_GOOD),
    (lambda case: case.certainty == "unsure", Verdict.GUESS),
    (lambda case: case.invented, Verdict.GUESS),
    (lambda case: case.repeats, Verdict.GUESS),
)
"""The first that fits decides. A call that fits none runs."""


def decide(case: Case) -> Verdict:
    return next((verdict for fits, verdict in RULES if fits(case)), Verdict.RUN)
