"""Has a model write a script, and repair it until the check finds nothing."""

import re
from collections.abc import Awaitable, Callable, Sequence

from meanwhile.core import script_prompts
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.scripts.check import faults_of
from meanwhile.scripts.extraction import script_in
from meanwhile.scripts.limits import ScriptError
from meanwhile.scripts.llm import Message
from meanwhile.scripts.toolbox import Signatures, Toolbox
from meanwhile.scripts.unasked import premature_actions, unasked_actions
from meanwhile.scripts.waits import WAITS
from meanwhile.system.threads import in_thread
from meanwhile.tools.schema import Schema, simplified

REPAIRS = 3

# A weak model uses whatever it is shown, so a wait is shown only to a task that may need it.
_CUES = {
    "wait": r"\b(wait|sleep|pause|later|after|every|apart|between)"
    r"|\bin .{1,20}(second|minute|hour)",
    "wait_until": r"\d:\d\d|\d ?[ap]\.?m\b|\bat \d|o'clock"
    r"|\b(until|tomorrow|tonight|noon|midnight)",
}


async def write_script(
    complete: Callable[[list[Message]], Awaitable[str]],
    task: str,
    toolbox: Toolbox,
    output: Schema | None,
    repairs: int = REPAIRS,
    shown: Sequence[ToolSpec] | None = None,
) -> str:
    """The prompt declares only the tools in `shown`, if given. The script may call any."""
    output = output and simplified(output)
    declared = {name: spec for name, spec in toolbox.items() if shown is None or spec in shown}
    opening = _opening(task, declared, output)
    messages, tried = opening, set()
    for _ in range(repairs + 1):
        reply = await complete([dict(message) for message in messages])
        if not isinstance(reply, str):
            raise TypeError(f"An Llm must return the reply as a str, not a {type(reply).__name__}.")
        code = script_in(reply, toolbox)
        faults = await in_thread(faults_of, code, toolbox, output)
        unasked = [] if faults else unasked_actions(code, task, toolbox)
        if unasked:  # told not to use a tool, a weak model uses it all the more
            declared = {name: spec for name, spec in declared.items() if name not in unasked}
            messages = opening = _opening(task, declared, output)
            faults = [script_prompts.acts_unasked(unasked[0])]
            continue
        faults = faults or [*map(script_prompts.acts_early, premature_actions(code, task, toolbox))]
        if not faults:
            return code
        if code in tried:  # a weak model copies what it has said, so it is not shown that again
            messages = [
                *opening[:-1],
                _user(script_prompts.afresh(opening[-1]["content"], faults)),
            ]
        else:
            messages = [*opening, _script(code), _user(script_prompts.repair(faults))]
        tried.add(code)
    raise ScriptError(script_prompts.not_written(faults))


def _opening(task: str, toolbox: Toolbox, output: Schema | None) -> list[Message]:
    messages = [{"role": "system", "content": script_prompts.SYSTEM}]
    for functions, example_task, example_output, code in script_prompts.EXAMPLES:
        messages += [
            _user(script_prompts.request(functions, example_task, example_output)),
            _script(code),
        ]
    signatures = Signatures()
    functions = "\n".join(
        _declared(name, spec, signatures)
        for name, spec in toolbox.items()
        if spec not in WAITS or re.search(_CUES[name], task, re.IGNORECASE)
    )
    wanted = signatures.shape(output) if output else None
    declarations = "\n".join([*signatures.classes.values(), functions])
    return [*messages, _user(script_prompts.request(declarations, task, wanted))]


def _declared(name: str, spec: ToolSpec, signatures: Signatures) -> str:
    notes = [spec.description.rstrip(". ")] + [
        f"{field}: {schema['description']}"
        for field, schema in spec.parameters.get("properties", {}).items()
        if isinstance(schema, dict) and "description" in schema
    ]
    return f"async def {name}{signatures.of(name, spec)}  # {' '.join('. '.join(notes).split())}"


def _user(text: str) -> Message:
    return {"role": "user", "content": text}


def _script(code: str) -> Message:
    return {"role": "assistant", "content": f"```python\n{code}\n```"}
