"""An agent's work as Markdown for its call's card."""

from collections.abc import Iterable

from meanwhile import markup
from meanwhile.tools.agents.work import Change, Step, Work

LATEST_STEPS = 5
MOST_STEPS = 200
LONGEST_TITLE = 200
DIFF_CHARACTERS = 20_000
"""Of all the diffs on a card."""

_MARKS = {"pending": "○", "in_progress": "▸", "completed": "✓", "failed": "✗", "refused": "✗"}


def at_work(work: Work, asked: Step | None = None) -> str:
    """`asked` waits for approval, so its diff comes first."""
    wanted = asked.changes if asked else ()
    made = [change for change in reversed(work.changes) if change not in wanted]
    parts = (_plan(work), _steps(work, LATEST_STEPS))
    return _joined([*_diffs(work, wanted), *parts, *_diffs(work, made), work.reply])


def at_end(work: Work, details: str = "") -> str:
    parts = (*_diffs(work, work.changes), _plan(work), _steps(work, MOST_STEPS), work.reply)
    return _joined([details and markup.code_block(details), *parts])


def _plan(work: Work) -> str:
    return _checklist("Plan", [(each.status, work.shortened(each.content)) for each in work.plan])


def _steps(work: Work, most: int) -> str:
    steps = list(work.steps.values())
    heading = f"Steps, the last {most} of {len(steps)}" if len(steps) > most else "Steps"
    rows = [(step.status, work.shortened(step.title or step.kind)) for step in steps[-most:]]
    return _checklist(heading, rows)


def _checklist(heading: str, rows: list[tuple[str, str]]) -> str:
    lines = [
        f"{_MARKS[status]} {markup.escaped(' '.join(text.split())[:LONGEST_TITLE])}"
        + " (refused)" * (status == "refused")
        for status, text in rows
    ]
    return "  \n".join([f"**{heading}**", *lines]) if lines else ""


def _diffs(work: Work, changes: Iterable[Change]) -> list[str]:
    parts, room = [], DIFF_CHARACTERS
    for change in changes:
        parts.append(f"**{markup.escaped(work.shortened(change.path))}**")
        lines = []
        for line in change.diff if room > 0 else ():
            if (room := room - len(line) - 1) < 0:
                break
            lines.append(line)
        parts.append(markup.code_block("\n".join(lines), "diff") if lines else "")
        if room < 0:
            parts.append("The rest of this change is not shown.")
    return parts


def _joined(parts: list[str]) -> str:
    return "\n\n".join(filter(None, parts))
