"""Checks by code on a weak model's calls."""

import json
from collections.abc import Sequence

from meanwhile.core.model_history import CallAnswer, Entry, LateResult, ModelCall
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.parts import RequestedCall
from meanwhile.engines.local.understanding.context import latest_turn
from meanwhile.engines.local.understanding.finding import own_words
from meanwhile.spoken import words


def most_calls(text: str) -> int:
    """One for each thing that `text` can have asked for. A lost model lists every tool."""
    return max(1, len(words.clauses(text)))


def echoes_running_call(call: RequestedCall, tool: ToolSpec, history: Sequence[Entry]) -> bool:
    """Whether `call` repeats one that is still running, though the user spoke of something else."""
    running = {e.call_id for e in history if isinstance(e, CallAnswer) and not e.final}
    running -= {e.call_id for e in history if isinstance(e, LateResult)}
    return any(
        isinstance(entry, ModelCall)
        and entry.call_id in running
        and entry.name == call.name
        and json.dumps(json.loads(entry.arguments), ensure_ascii=False) == call.arguments
        for entry in history
    ) and not words.telling(latest_turn(history).words) & own_words(tool)
