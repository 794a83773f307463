"""Which of a job's steps to show, where it may have hundreds."""

from collections import Counter

from meanwhile_ui.models.calls import CallRecord
from meanwhile_ui.models.formats import counted

_TALLIED = {"running": "running", "waiting": "waiting", "error": "failed", "cancelled": "cancelled"}


def asking(job: CallRecord) -> list[CallRecord]:
    return [step for step in job.children if step.asks_for]


def latest(job: CallRecord, count: int, *, besides: list[CallRecord]) -> list[CallRecord]:
    """In the order begun. Those that have not ended are the last to be left out."""
    steps = [step for step in job.children if step not in besides]
    shown = set(sorted(steps, key=lambda step: not step.has_ended)[-count:])
    return [step for step in steps if step in shown]


def tally(job: CallRecord) -> str:
    if not job.children:
        return ""
    counts = Counter[str](step.status for step in job.children)
    notable = (f"{counts[key]:,} {words}" for key, words in _TALLIED.items() if counts[key])
    return " · ".join([counted(len(job.children), "step"), *notable])
