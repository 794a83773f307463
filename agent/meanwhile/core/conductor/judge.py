"""Gathers what `policy` needs to know about a call."""

from typing import Any

from meanwhile.core import prompts
from meanwhile.core.conductor import orders
from meanwhile.core.conductor.arguments import read_arguments
from meanwhile.core.conductor.call import Call
from meanwhile.core.conductor.calls import Calls
from meanwhile.core.conductor.evidence import Exchange
from meanwhile.core.conductor.facts import StepRequested, ToolRequested
from meanwhile.core.conductor.policy import Case, Verdict, decide


def of_request(calls: Calls, request: ToolRequested, asked: Exchange) -> Verdict:
    tool, (arguments, _) = calls.spec(request.name), read_arguments(request.arguments)
    if request.certainty in ("exact", "doubtful"):
        return decide(Case(tool, request.certainty))
    if not calls.is_known(request.name):
        return Verdict.RUN  # the runner refuses it, and names the closest tools
    case = Case(
        tool,
        request.certainty,
        invented=tool.changes_something and calls.evidence.has_invented(tool, arguments),
        repeats=any(_is_copied(call, request, asked) for call in calls.of_turn(asked.number - 1)),
        dictated=calls.outside_text.could_dictate(tool, arguments, asked, calls.tools),
    )
    return decide(case)


def of_step(calls: Calls, call: Call, step: StepRequested) -> Verdict:
    dictated = calls.outside_text.could_dictate(
        call.spec, call.arguments, call.exchange, calls.tools
    )
    return decide(
        Case(
            call.spec,
            "sure",
            dictated=dictated,
            cut_off=step.may_have_run,
            was_waiting=step.was_waiting,
        )
    )


def of_order(calls: Calls, call: Call, *, cut_off: bool) -> Verdict:
    """A scheduled call was settled when it was made, but may send what has come in since."""
    dictated = call.ordered_by == "schedule" and calls.outside_text.could_leave_by(call.spec)
    dictated = dictated and call.watcher not in calls.approved_watchers
    return decide(Case(call.spec, "exact", dictated=dictated, cut_off=cut_off))


def missing_arguments(parameters: dict[str, Any], arguments: dict[str, Any]) -> list[str]:
    required = parameters.get("required", ())
    return [prompts.argument_missing(name) for name in required if name not in arguments]


def _is_copied(earlier: Call, request: ToolRequested, asked: Exchange) -> bool:
    """A small model copies its last call. A user may well retry one that failed."""
    result = earlier.result
    stands = result is not None and (result.status == "done" or not earlier.launched)
    if not (stands and earlier.is_same_as(request)) or asked.words is None:
        return False
    return not orders.asks_again(asked.words, earlier.exchange.words or "")
