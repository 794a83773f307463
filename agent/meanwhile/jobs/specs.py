"""The tools by which the model reaches scripts. Each is offered only while it is of use."""

from collections.abc import Sequence
from typing import Any

from meanwhile import wording
from meanwhile.tools.spec import ToolSpec

NAMES = ("script_run", "saved_script_run", "script_save", "script_forget")
RUN, RUN_SAVED, SAVE, FORGET = NAMES


def job_tools(saved: Sequence[str] = (), *, can_save: bool = False) -> list[ToolSpec]:
    tools = [_job(RUN, wording.RUN_SCRIPT, _one("task", description=wording.SCRIPT_TASK))]
    if saved:
        names = _one("name", enum=list(saved))
        tools.append(_job(RUN_SAVED, wording.RUN_SAVED_SCRIPT, names))
        tools.append(ToolSpec(FORGET, wording.FORGET_SCRIPT, names, confirm=True))
    if can_save:
        tools.append(ToolSpec(SAVE, wording.SAVE_SCRIPT, _one("name"), sends_out=True))
    return tools


def _job(name: str, description: str, parameters: dict[str, Any]) -> ToolSpec:
    holding = wording.SCRIPT_HOLDING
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
