"""A script's result in words: its output, after what its steps said that the output leaves out."""

import ast
from collections.abc import Sequence
from dataclasses import replace

from meanwhile.core import script_prompts
from meanwhile.core.conductor import stock_replies
from meanwhile.core.conductor.facts import CallEnded
from meanwhile.scripts.journal import Began, Ended, Entry
from meanwhile.scripts.program import parse
from meanwhile.scripts.toolbox import Toolbox
from meanwhile.tools.results import cut
from meanwhile.tools.source import Outcome
from meanwhile.tools.tool_result import outcome_of

MOST_TOLD = 8


def result_of(code: str, journal: Sequence[Entry], toolbox: Toolbox, output: object) -> Outcome:
    own = outcome_of(output)
    steps = _steps_that_matter(code, journal, toolbox)
    is_a_steps = any(end.status == "done" and end.value == output for end, _ in steps)
    told = [words for _, words in steps if is_a_steps or words.rstrip(".") not in own.message]
    if not told or (is_a_steps and len(steps) == 1 and isinstance(output, str)):
        return replace(own, message=own.message or script_prompts.DONE)
    if is_a_steps or not own.message:
        return Outcome("done", cut(_joined(told)))
    ending = _in_words("the script", CallEnded("", "done", own.message, say=own.say))
    data = own.message if own.show else ""
    message = cut(f"{_joined(told)} {ending}")
    return Outcome("done", message, say=message if own.show else "", show=own.show, data=data)


def failure_of(code: str, journal: Sequence[Entry], toolbox: Toolbox, error: str) -> Outcome:
    """What was done before a failure stays done, so the user must hear of it."""
    steps = _steps_that_matter(code, journal, toolbox)
    if not (told := [words for end, words in steps if end.status == "done"]):
        return Outcome("error", cut(error))
    say = f"The script failed part of the way. {_joined(told)} Then: {error}"
    return Outcome("error", cut(error), say=cut(say), data=cut(_joined(told)))


def _steps_that_matter(
    code: str, journal: Sequence[Entry], toolbox: Toolbox
) -> list[tuple[Ended, str]]:
    """Changes, and calls whose result the script does not look at, each with its own sentence."""
    unused = {toolbox[name].name for name in _called_as_statements(code) if name in toolbox}
    changing = {spec.name for spec in toolbox.values() if spec.changes_something}
    ends = {entry.step: entry for entry in journal if isinstance(entry, Ended)}
    found = []
    for step in (entry for entry in journal if isinstance(entry, Began) and not entry.is_wait):
        if (end := ends.get(step.step)) is None or step.name not in unused | changing:
            continue
        if end.status != "done":
            found.append((end, _in_words(step.name, CallEnded("", end.status, end.message))))
        elif words := end.message or _as_sentence(end.value):
            found.append((end, stock_replies.sentence(words)))
    return found


def _called_as_statements(code: str) -> set[str]:
    names = set()
    for statement in ast.walk(parse(code)):
        if isinstance(statement, ast.Expr):
            value = statement.value
            match value.value if isinstance(value, ast.Await) else value:
                case ast.Call(ast.Attribute(attr="gather"), calls):
                    names |= {ast.unparse(c.func) for c in calls if isinstance(c, ast.Call)}
                case ast.Call(ast.Name(name)):
                    names.add(name)
    return names


def _as_sentence(value: object) -> str:
    """A single word, such as an id, is data for the script."""
    is_prose = isinstance(value, str) and len(value.split()) > 1 and not outcome_of(value).show
    return str(value) if is_prose else ""


def _in_words(name: str, end: CallEnded) -> str:
    return stock_replies.outcome(name, end, known=True)


def _joined(sentences: list[str]) -> str:
    distinct = list(dict.fromkeys(sentences))
    more = len(distinct) - MOST_TOLD
    return " ".join(distinct[:MOST_TOLD]) + (f" And {more} more, on screen." if more > 0 else "")
