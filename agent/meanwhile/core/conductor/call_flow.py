from meanwhile.core import prompts
from meanwhile.core.conductor import facts, orders
from meanwhile.core.conductor.agenda import Agenda, Item
from meanwhile.core.conductor.approvals import Approvals
from meanwhile.core.conductor.calls import Call, Calls
from meanwhile.core.conductor.commands import SteerJob
from meanwhile.core.conductor.facts import CallEnded, ToolRequested
from meanwhile.core.conductor.outbox import Outbox
from meanwhile.core.conductor.replies import MAX_TRIES, Ending, Replies
from meanwhile.core.conductor.speech import Speech
from meanwhile.core.controls import JobAction


class CallFlow:
    """Starts or refuses tool calls, and queues their holding phrases, progress and results."""

    def __init__(self, outbox: Outbox) -> None:
        self.outbox = outbox
        self.calls = Calls(outbox)
        self.agenda = Agenda()
        self.replies = Replies(outbox, self.agenda)
        self.approvals = Approvals(self.calls, self.agenda)
        self.request = ""
        """The user's latest words to the model."""

    def request_call(self, request: ToolRequested, *, floor_is_free: bool) -> None:
        if not self.calls.is_new(request.call_id):
            return
        speech = self.replies.current
        if speech is None or speech.id != request.speech_id:
            self.calls.refuse(request, prompts.NOT_RUN)
            return
        speech.asked_for_calls = True
        if not speech.allows_calls:
            self.calls.refuse(request, prompts.NO_CALLS_NOW)
        elif not floor_is_free and not speech.started:
            # The model may have acted on half a sentence.
            speech.held_requests.append(request)
        else:
            self._start_call(request, speech)

    def release_held_calls(self, speech: Speech) -> None:
        while speech.held_requests:
            self._start_call(speech.held_requests.pop(0), speech)

    def take_from_job(self, fact: facts.JobFact) -> None:
        match fact:
            case facts.CallWaiting():
                if call := self.calls.wait(fact):
                    self.agenda.remove("progress", call)
            case facts.OutsideTextCame():
                self.calls.note_outside_text()
            case _ if not self.calls.is_new(fact.call_id):
                pass
            case facts.StepRequested():
                self.calls.start_step(fact)
            case facts.JobAdopted():
                self.calls.adopt(fact)
            case facts.ResultRecovered():
                if call := self.calls.recover(fact):
                    self._queue_result(call)

    def order_call(self, order: facts.CallOrdered) -> None:
        if self.calls.is_new(order.call_id) and not (call := self.calls.order(order)).waiting:
            self._hold_for(call)

    def progress(self, fact: facts.CallProgressed) -> None:
        if (call := self.calls.progress(fact)) and _is_awaited(call):
            self.agenda.add_progress(call)

    def settle_approval(self, call_id: str, *, approved: bool, unanswered: bool = False) -> None:
        call = self.calls.running.get(call_id)
        if call is None or call.waiting != "approval":
            return
        if approved:
            self.calls.approve(call)
            self._hold_for(call)
        else:
            self.end_call(
                CallEnded(call_id, "cancelled", prompts.NOT_APPROVED), unanswered=unanswered
            )
        speech = self.replies.current
        if speech and speech.kind == "approval" and speech.items[0].call is call:
            self.end_speech(Ending.SETTLED)

    def cancel(self, call_id: str) -> None:
        if call := self.calls.running.get(call_id):
            if call.waiting == "approval":
                self.settle_approval(call_id, approved=False)
            else:
                self.calls.cancel(call)
                self._cancel_steps(call_id)

    def steer(self, call_id: str, action: JobAction) -> None:
        if (call := self.calls.running.get(call_id)) and call.job_id and not call.parent_id:
            self.outbox.send(SteerJob(call_id, action))

    def end_call(self, fact: CallEnded, *, unanswered: bool = False) -> None:
        if (call := self.calls.end(fact, unanswered=unanswered)) and not call.parent_id:
            self._queue_result(call)
            self._cancel_steps(call.id)

    def end_speech(self, why: Ending) -> None:
        if speech := self.replies.current:
            for request in speech.held_requests:
                self.calls.refuse(request, prompts.NOT_RUN)
            self.replies.end(why)
            if speech.kind == "approval":
                whole = why in (Ending.PLAYED, Ending.NO_SPEAKER)
                self.approvals.question_ended(self.outbox.now, whole=whole)

    def dismiss(self) -> None:
        """The user wants to hear no more of what is being said, or what they have cut off."""
        self.replies.skip(self.agenda.dismiss_second_offers(), Ending.DISMISSED)
        self.end_speech(Ending.DISMISSED)

    def replay(self, call_id: str) -> None:
        call, speech = self.calls.ended.get(call_id), self.replies.current
        if call is None or self.agenda.has("result", call):
            return
        if not (speech and speech.kind == "result" and any(i.call is call for i in speech.items)):
            self.agenda.add(Item.result_of(call, tries=MAX_TRIES - 1))

    def keep_quiet(self) -> None:
        """Drop the news that waits. What the user asked to hear again is still said."""
        for kind in ("holding", "progress", "result"):
            for item in self.agenda.waiting(kind):
                if not item.tries:
                    self.agenda.remove(kind, item.call)
                    if kind == "result":
                        self.replies.skip([item], Ending.QUIET)

    def shut_down(self) -> None:
        self.end_speech(Ending.SHUTDOWN)
        for call_id in reversed(list(self.calls.running)):  # a job's steps before the job
            call = self.calls.running.get(call_id)
            never_ran = call and call.waiting == "approval" and not call.parent_id
            message = prompts.NOT_APPROVED if never_ran else prompts.SHUT_DOWN
            self.end_call(CallEnded(call_id, "cancelled", message))
        self.replies.skip(self.agenda.waiting("result"), Ending.SHUTDOWN)

    def _start_call(self, request: ToolRequested, speech: Speech) -> None:
        running = [call for call in self.calls.steps_of(None) if not call.cancelling]
        if any(call.is_same_as(request) for call in running):
            speech.repeated_call = True
            self.calls.refuse(request, prompts.ALREADY_RUNNING)
        elif any(call.is_same_as(request) for call in self._done_but_untold(speech)):
            self.calls.refuse(request, prompts.ALREADY_DONE)
        else:
            speech.made_calls = True
            call = self.calls.start(request, speech.next_chain)
            call.asked_with = self.request
            speech.call_ids.append(call.id)
            if call.result:
                self._queue_result(call)
            elif not call.waiting:
                self._hold_for(call)

    def _hold_for(self, call: Call) -> None:
        if call.spec.is_long_running and _is_awaited(call):
            self.agenda.add(Item.holding_for(call))

    def _cancel_steps(self, job_call_id: str) -> None:
        for step in self.calls.steps_of(job_call_id):
            self.cancel(step.id)

    def _done_but_untold(self, speech: Speech) -> list[Call]:
        """Calls whose success the user has not heard, unless they talked over it to ask again."""
        items = [*speech.items] + [
            item
            for item in self.agenda.waiting("result")
            if not (item.tries and orders.same_words(item.call.asked_with, self.request))
        ]
        return [i.call for i in items if i.call.result and i.call.result.status == "done"]

    def _queue_result(self, call: Call) -> None:
        if unsaid_holding := self.agenda.call_ended(call):
            self.replies.skip([unsaid_holding], Ending.CALL_ENDED)
        if call.has_nothing_to_tell and (result := self.agenda.remove("result", call)):
            self.replies.skip([result], Ending.NOTHING_TO_TELL)


def _is_awaited(call: Call) -> bool:
    """The user asked for it, and so would like to hear how it is going."""
    return not call.parent_id and call.ordered_by != "schedule"
