"""The tools by which the model reaches scripts. Each is offered only while it is of use."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from meanwhile.core import script_prompts
from meanwhile.core.tool_spec import LIST_ROUTINES, ToolSpec

RUN, RUN_SAVED, SAVE, FORGET = "script_run", "saved_script_run", "script_save", "script_forget"
RUN_DUE = "scheduled_routine"
NAMES = (RUN, RUN_SAVED, SAVE, FORGET, RUN_DUE, LIST_ROUTINES)
_ASKS_TO_RUN = {"run", "start", "please", "again", "now", "my", "the", "saved", "called"}
_ASKS_TO_RUN |= {"script", "routine"}


def job_tools(
    saved: Sequence[str] = (),
    *,
    can_save: bool = False,
    takes: Mapping[str, dict[str, Any]] | None = None,
) -> list[ToolSpec]:
    """`takes` has the schema of each saved script's parameters."""
    tools = [_job(RUN, script_prompts.RUN_SCRIPT, _one("task", description=script_prompts.TASK))]
    if saved:
        names = _one("name", enum=list(saved))
        tools.append(
            _job(RUN_SAVED, script_prompts.RUN_SAVED_SCRIPT, _with_values(names, takes or {}))
        )
        tools.append(ToolSpec(FORGET, script_prompts.FORGET_SCRIPT, names, confirm=True))
    if can_save:
        tools.append(ToolSpec(SAVE, script_prompts.SAVE_SCRIPT, _one("name"), sends_out=True))
    return [replace(tool, family="scripts") for tool in tools]


def hidden_tools() -> list[ToolSpec]:
    """Those that the schedule and the user's own order call. They cost a model nothing."""
    nothing = {"type": "object", "properties": {}}
    return [
        replace(_job(RUN_DUE, "Run a routine", _one("name")), hidden=True),
        ToolSpec(LIST_ROUTINES, "List the routines", nothing, hidden=True, read_only=True),
    ]


def script_named(request: str, saved: Sequence[str]) -> str | None:
    """The saved script that `request` asks to run, if it asks for nothing else."""
    return max((name for name in saved if _only_names(request, name)), key=len, default=None)


def _with_values(names: dict[str, Any], takes: Mapping[str, dict[str, Any]]) -> dict[str, Any]:
    """One tool runs them all, so that saving a script adds no tool."""
    types: dict[str, set[str]] = {}
    users: dict[str, list[str]] = {}
    for script, schema in takes.items():
        for name, field in schema["properties"].items():
            types.setdefault(name, set()).add(field["type"])
            users.setdefault(name, []).append(script)
    fields = {
        name: {
            "type": min(kinds) if len(kinds) == 1 else "string",
            "description": f"For {', '.join(users[name])}",
        }
        for name, kinds in types.items()
    }
    values = {"arguments": {"type": "object", "properties": fields}} if fields else {}
    return names | {"properties": names["properties"] | values}


def _only_names(task: str, name: str) -> bool:
    asked, named = (re.findall(r"\w+", text.casefold()) for text in (task, name))
    return bool(named) and any(
        asked[at : at + len(named)] == named
        and {*asked[:at], *asked[at + len(named) :]} <= _ASKS_TO_RUN
        for at in range(len(asked))
    )


def _job(name: str, description: str, parameters: dict[str, Any]) -> ToolSpec:
    holding = script_prompts.HOLDING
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
