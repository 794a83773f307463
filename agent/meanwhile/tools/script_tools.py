"""The tools by which the model reaches scripts. Each is offered only while it is of use."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from meanwhile.core import prompts
from meanwhile.core.tool_spec import ToolSpec

NAMES = ("script_run", "saved_script_run", "script_save", "script_forget")
RUN, RUN_SAVED, SAVE, FORGET = NAMES
_ASKS_TO_RUN = {"run", "start", "please", "again", "now", "my", "the", "saved", "script", "called"}


def job_tools(saved: Sequence[str] = (), *, can_save: bool = False) -> list[ToolSpec]:
    tools = [_job(RUN, prompts.RUN_SCRIPT, _one("task", description=prompts.SCRIPT_TASK))]
    if saved:
        names = _one("name", enum=list(saved))
        tools.append(_job(RUN_SAVED, prompts.RUN_SAVED_SCRIPT, names))
        tools.append(ToolSpec(FORGET, prompts.FORGET_SCRIPT, names, confirm=True))
    if can_save:
        tools.append(ToolSpec(SAVE, prompts.SAVE_SCRIPT, _one("name"), sends_out=True))
    return [replace(tool, family="scripts") for tool in tools]


def script_named(request: str, saved: Sequence[str]) -> str | None:
    """The saved script that `request` asks to run, if it asks for nothing else."""
    return max((name for name in saved if _only_names(request, name)), key=len, default=None)


def _only_names(task: str, name: str) -> bool:
    asked, named = (re.findall(r"\w+", text.casefold()) for text in (task, name))
    return bool(named) and any(
        asked[at : at + len(named)] == named
        and {*asked[:at], *asked[at + len(named) :]} <= _ASKS_TO_RUN
        for at in range(len(asked))
    )


def _job(name: str, description: str, parameters: dict[str, Any]) -> ToolSpec:
    holding = prompts.SCRIPT_HOLDING
    return ToolSpec(
        name,
        description,
        parameters,
        is_long_running=True,
        holding_instruction=holding,
        is_job=True,
    )


def _one(argument: str, **details: object) -> dict[str, Any]:
    text = {"type": "string", **details}
    return {"type": "object", "properties": {argument: text}, "required": [argument]}
