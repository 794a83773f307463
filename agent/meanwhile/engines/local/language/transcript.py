"""A prompt as chat messages for the built-in model: short, and safe for a weak model to imitate.

Whatever follows the user's words is what the model will do when it next hears such words. So a
request is always followed by its call, and never by a holding phrase or a spoken result.
"""

import re
from collections.abc import Sequence

from meanwhile.core import prompts
from meanwhile.core.conductor.arguments import as_json
from meanwhile.core.conductor.commands import Result
from meanwhile.core.model_history import (
    AssistantWords,
    CallAnswer,
    Entry,
    LateResult,
    ModelCall,
    Note,
    UserWords,
)
from meanwhile.engines.local.language.leaks import defuse
from meanwhile.engines.local.language.syntax import signature, write_calls
from meanwhile.engines.local.language.transport import Json
from meanwhile.engines.local.parts import Prompt

Turn = tuple[str, str]
"""A role and its text."""


def opening(instructions: str) -> list[Turn]:
    """What every prompt begins with. It names no real tool, so the model reads it only once."""
    turns = [("system", prompts.compact_system(instructions))]
    for tools, words, reply in prompts.CALL_EXAMPLES:
        listed = [("user", prompts.compact_tools(tools))] if tools else []
        turns += [*listed, ("user", words), ("assistant", reply)]
    return turns


def conversation(prompt: Prompt) -> list[Turn]:
    """The history, with the tools before the user's last words, and any request for a report."""
    results = prompt.report.results if prompt.report else ()
    reported = {result.call_id for result in results}
    history = [entry for entry in prompt.history if _matters(entry)]
    turns: list[Turn] = []
    for group in _groups(history):
        turns += _turns(group, reported)
    if prompt.tools:
        last = max((n + 1 for n, (role, _) in enumerate(turns) if role != "user"), default=0)
        turns.insert(last, ("user", prompts.compact_tools([signature(t) for t in prompt.tools])))
    if prompt.report:
        turns += [("user", prompts.tool_output(r.name, as_json(_outcome(r)))) for r in results]
        instructions = [r.instruction for r in results if r.instruction and r.status == "done"]
        turns.append(("user", prompts.report_request(instructions, bool(correctable(prompt)))))
    return turns


def correctable(prompt: Prompt) -> set[str]:
    """The tools that the model called wrongly, and may call again instead of reporting."""
    if not (prompt.report and prompt.report.allow_calls):
        return set()
    return {result.name for result in prompt.report.results if result.misuse}


def messages(turns: Sequence[Turn]) -> list[Json]:
    """`turns` with neighbours of one role merged, ending with the user's as templates want."""
    merged: list[Json] = []
    for role, text in turns:
        if merged and merged[-1]["role"] == role:
            merged[-1]["content"] += f"\n{defuse(text)}"
        else:
            merged.append({"role": role, "content": defuse(text)})
    if merged[-1]["role"] != "user":
        merged.append({"role": "user", "content": prompts.GO_ON})
    return merged


def _matters(entry: Entry) -> bool:
    if isinstance(entry, AssistantWords):
        return entry.kind not in ("holding", "progress")
    return not (isinstance(entry, UserWords) and entry.handled)


def _groups(history: Sequence[Entry]) -> list[list[Entry]]:
    """What is written together: words in a row, or calls and results with their telling."""
    groups: list[list[Entry]] = []
    for entry in history:
        match groups[-1][-1] if groups else None, entry:
            case (
                (UserWords(), UserWords())
                | (ModelCall(), CallAnswer())
                | (CallAnswer(), ModelCall())
                | (CallAnswer() | LateResult(), LateResult() | AssistantWords(kind="result"))
            ):
                groups[-1].append(entry)
            case _:
                groups.append([entry])
    return groups


def _turns(group: list[Entry], reported: set[str]) -> list[Turn]:
    match group[0]:
        case UserWords():
            return [("user", " ".join(e.text for e in group if isinstance(e, UserWords)))]
        case AssistantWords(text=text):
            return [("assistant", text)]
        case Note(text=text):
            return [("user", prompts.app_note(text))]
    calls = [(e.name, e.arguments) for e in group if isinstance(e, ModelCall)]
    told = group[-1].text if isinstance(group[-1], AssistantWords) else ""
    outputs = [e for e in group if isinstance(e, LateResult | CallAnswer)]
    ended = [e for e in outputs if isinstance(e, LateResult) or e.final]
    untold = [e for e in ended if e.call_id not in reported]
    line = write_calls(calls)
    if calls and not ended:
        return [("assistant", prompts.call_started(line))]
    if calls and told and all(_letters(e.text) in _letters(told) for e in untold):
        return [("assistant", prompts.call_returned(line, as_json(told)))]
    turns = [("assistant", line)] if calls else []
    turns += [("user", prompts.tool_output(e.name, as_json(e.text))) for e in untold]
    if told:
        turns.append(("assistant", told))
    return turns


def _outcome(result: Result) -> str:
    return prompts.outcome(result.status, result.message, None)


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text).casefold()
