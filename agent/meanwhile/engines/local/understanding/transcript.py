"""The conversation as a transcript that a small model writes the next line of.

    User: Close the login ticket.
    Call: ticket_close(id=12)
    Result: Closed ticket 12.

It only ever grows at its end, so the model reads each line once. A small model copies its own
earlier choices, so a choice to talk, and a call that was refused or undone, leave no `Call:` line.
"""

import json
import re
from collections.abc import Mapping, Sequence

from meanwhile.core import prompts
from meanwhile.core.conductor.orders import calls_off
from meanwhile.core.model_history import (
    AssistantWords,
    CallAnswer,
    Entry,
    LateResult,
    ModelCall,
    UserWords,
    void_calls,
)
from meanwhile.engines.local.language.leaks import defuse
from meanwhile.engines.local.understanding.syntax import write_call

USER, CALL, RESULT, ASSISTANT = "User", "Call", "Result", "Assistant"
TOOL, KIND, FITS = "Tool", "Kind", "Fits"
RECENT_ENTRIES = 12
"""How far back a call may be that a request follows up."""


def line(speaker: str, text: str) -> str:
    """Always one line, so that no tool's output can pass for the user's."""
    return f"{speaker}: {defuse(' '.join(text.split()))}\n"


def lacking(name: str, arguments: Mapping[str, object], missing: str) -> str:
    return line(CALL, write_call(name, arguments, [missing])) + line("Missing", missing)


def transcript(history: Sequence[Entry]) -> str:
    ends = {e.call_id: e for e in history if isinstance(e, CallAnswer | LateResult)}
    # A tool's own error stays, since the user may ask about it.
    void = {
        call for call in void_calls(history) if call not in ends or ends[call].status != "error"
    }
    lines: list[str] = []
    unanswered: set[str] = set()
    results = ""
    for entry in history:
        match entry:
            case UserWords(handled=False):
                lines += [line(RESULT, prompts.STARTED)] * len(unanswered)
                unanswered.clear()
                lines.append(line(USER, entry.text))
            case ModelCall() if entry.call_id not in void:
                unanswered.add(entry.call_id)
                lines.append(line(CALL, write_call(entry.name, json.loads(entry.arguments))))
            case CallAnswer() | LateResult() if entry.call_id in void:
                results += _letters(entry.text)  # so that its telling goes with it
            case CallAnswer(final=True) | LateResult():
                speaker = RESULT if entry.call_id in unanswered else f"{RESULT} of {entry.name}"
                unanswered.discard(entry.call_id)
                results += _letters(entry.text)
                lines.append(line(speaker, entry.text))
            case AssistantWords(kind="answer" | "result" | "approval") if not unanswered:
                if entry.kind != "result" or _letters(entry.text) not in results:
                    lines.append(line(ASSISTANT, entry.text))
    return "".join(lines)


def latest_request(history: Sequence[Entry]) -> tuple[str, Sequence[Entry]]:
    """The user's last run of words to the model, and all that has happened since."""
    said = [n for n, e in enumerate(history) if _is_request(e)]
    run = [history[n] for k, n in enumerate(said) if said[-1] - n == len(said) - 1 - k]
    words = " ".join(entry.text for entry in run if isinstance(entry, UserWords))
    return words, history[said[-1] + 1 :] if said else history


def previous_request(history: Sequence[Entry]) -> tuple[str, Sequence[Entry]]:
    """The request before the latest, and what happened between the two."""
    end = len(history) - len(latest_request(history)[1])
    while end and _is_request(history[end - 1]):
        end -= 1
    return latest_request(history[:end])


def is_called_off(since: Sequence[Entry]) -> bool:
    """Whether the user has followed a request with "never mind" or the like."""
    return any(isinstance(e, UserWords) and calls_off(e.text) for e in since)


def _is_request(entry: Entry) -> bool:
    return isinstance(entry, UserWords) and not entry.handled


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text).casefold()
