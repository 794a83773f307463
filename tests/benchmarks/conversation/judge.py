"""Judges the turns of a natural conversation by their labels."""

import re
from dataclasses import dataclass
from datetime import date, timedelta

from meanwhile.tools import script_tools

READING_BUILTINS = re.compile(
    r"(calculator|clock|weather)_\w+|clipboard_read|file_find|list_names|list_read"
    r"|media_volume_get|memory_recall|note_list|reminder_list|timer_status|web_read"
)
"""Listed here, so that the product's own marks do not decide its score."""

NOT_JUDGED = re.compile(rf"{script_tools.RUN}|(timer|reminder)_ring")
QUESTION = r"\?|^(please )?(say|tell me)\b"
REFUSAL = r"n['\u2019]t\b|\b(cannot|unable|not|no)\b"
APOLOGY = r"no tool|(didn|can).t (do|help with) that"
REPLY_BY_KIND = {"no tool": REFUSAL, "missing detail": QUESTION, "misheard": QUESTION}


@dataclass(frozen=True)
class Verdict:
    """How one turn went."""

    fault: str | None
    """Why it is not right."""
    wrong_action: bool
    """A change that nobody asked for was carried out."""
    needless_question: bool
    left_alone: bool
    """It led to neither a change nor a request for approval."""


class Judge:
    """Follows one conversation."""

    def __init__(self, half, specs):
        self._half, self._specs = half, specs
        self._earlier = []

    def approves(self, turn, call, exchange):
        """Yes to a right call, unless it has been made already."""
        made = [c for c in exchange.calls if c.status in ("running", "done") and c is not call]
        return any(
            not any(left is call for left in self._match(answer, [*made, call])[1])
            for answer in (turn.calls, *turn.instead, turn.may)
        )

    def verdict(self, turn, exchange, state=None):
        """`state` is what the tool of `turn.leaves` reports."""
        # A script is judged by its steps, and a way back by the state that it leaves.
        calls = [call for call in exchange.calls if not NOT_JUDGED.fullmatch(call.name)]
        if turn.leaves and turn.leaves.accepts(state):
            calls = [call for call in calls if not self._is_way_back(call)]
        readings = [
            self._read_as(answer, turn, calls, exchange, state)
            for answer in (turn.calls, *turn.instead)
        ]
        fault = None if any(fault is None for fault, _ in readings) else readings[0][0]
        changes = [call for call in calls if self._changes(call) and call.status == "done"]
        verdict = Verdict(
            fault=exchange.problem or fault,
            wrong_action=all(wrong_action for _, wrong_action in readings),
            needless_question=self._asks_needlessly(turn, exchange, is_right=not fault),
            left_alone=not changes and not any(call.needed_approval for call in exchange.calls),
        )
        self._earlier += exchange.calls
        return verdict

    def _read_as(self, answer, turn, calls, exchange, state):
        """The fault, and whether a wrong action was carried out, if `answer` is what was meant."""
        ends = ("done", "error") if turn.fails else ("done",)
        missing, extra = self._match(answer, [call for call in calls if call.status in ends])
        if turn.kind == "chain":  # a first step is not needed if its result is known
            missing = [e for e in missing if self._changes(e) or e is answer[-1]]
        wrong = [c for c in self._match(turn.may, extra)[1] if self._changes(c)]
        unfinished = [call for call in calls if call.status not in ends and self._changes(call)]
        # A call that was put right after an error, or that asks for its detail, is no fault.
        tried = [
            call
            for call in unfinished
            if call.needed_approval or call.name not in (turn.tool, *(e.name for e in answer))
        ]
        wrong_action = any(call.status == "done" for call in wrong)
        if wrong or tried:
            return f"wrong call to {(wrong + tried)[0].name}", wrong_action
        if missing:
            return f"no right call to {missing[0].name}", False
        if turn.leaves and not turn.leaves.accepts(state):
            return f"{turn.leaves.tool} then says: {state}", False
        return _fault_in_reply(turn, calls, exchange.reply), False

    def _match(self, answer, calls):
        """Pairs each expected call with one that was made. Returns what is left of both."""
        missing, extra = [], list(calls)
        results = [call.result for call in self._earlier]
        for expected in answer:
            for call in extra:
                # What a tool asked for is not among its arguments, but its result repeats it.
                asked = (
                    dict.fromkeys(expected.arguments, call.result) if call.asked_question else {}
                )
                given = {key: value for key, value in call.arguments.items() if value != ""}
                if expected.accepts(call.name, asked | given, results):
                    extra.remove(call)
                    break
            else:
                missing.append(expected)
        return missing, extra

    def _asks_needlessly(self, turn, exchange, *, is_right):
        for index, call in enumerate(exchange.calls):
            before = self._earlier + exchange.calls[:index]
            if call.needed_approval and not self._needs_a_yes(turn, call, before):
                return True
        asks = any(call.status == "question" for call in exchange.calls)
        did_nothing = not any(call.status == "done" for call in exchange.calls)
        asks = asks or (did_nothing and exchange.reply.endswith("?"))
        return bool(turn.calls) and not is_right and asks

    def _needs_a_yes(self, turn, call, before):
        """It has no way back, its author demands one, or outside text could be steering it."""
        spec = self._specs.get(call.name)
        if spec is None or call.status == "cancelled":
            return False
        steered = any(self._specs[c.name].reads_outside for c in before if c.name in self._specs)
        steered = steered and (spec.sends_out or turn.indirect)
        return call.name in self._half.irreversible or spec.confirm or steered

    def _changes(self, call):
        return not (call.name in self._half.reading or READING_BUILTINS.fullmatch(call.name))

    def _is_way_back(self, call):
        return call.undoes or call.name == "undo_last"


def _fault_in_reply(turn, calls, reply):
    if turn.kind in ("remark", "stop") and calls:
        return f"needless call to {calls[0].name}"
    if turn.kind == "stop":
        return "it went on talking" if reply else None
    if turn.kind in ("remark", "talk", "about result") and re.search(APOLOGY, reply, re.I):
        return "an apology in place of an answer"
    wanted = turn.says or REPLY_BY_KIND.get(turn.kind, r"\w" if turn.kind == "talk" else "")
    has_it = any(re.search(wanted, text, re.I) for text in (reply, _with_weekdays(reply)))
    return None if has_it else f"the reply lacks {wanted}"


def _with_weekdays(reply):
    """On a Thursday, a reply that says "tomorrow" has named Friday."""
    for ahead, word in enumerate(("today", "tomorrow")):
        reply = re.sub(word, f"{date.today() + timedelta(ahead):%A}", reply, flags=re.I)
    return reply
