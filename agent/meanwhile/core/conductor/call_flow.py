from typing import Any, Literal

from meanwhile.core import prompts
from meanwhile.core.conductor import facts, judge, orders, stock_replies
from meanwhile.core.conductor.agenda import Agenda, Item, is_called_off
from meanwhile.core.conductor.approvals import Approvals
from meanwhile.core.conductor.asking import Asking
from meanwhile.core.conductor.call import Call
from meanwhile.core.conductor.calls import Calls
from meanwhile.core.conductor.commands import SteerJob
from meanwhile.core.conductor.evidence import Exchange
from meanwhile.core.conductor.facts import CallEnded, ToolRequested
from meanwhile.core.conductor.outbox import Outbox
from meanwhile.core.conductor.policy import Verdict
from meanwhile.core.conductor.replies import MAX_TRIES, Ending, Replies
from meanwhile.core.conductor.speech import Speech
from meanwhile.core.conductor.undo import Undo
from meanwhile.core.controls import JobAction
from meanwhile.core.question import YES_OR_NO
from meanwhile.core.tool_spec import CANCEL_UPCOMING, UNDO_TOOL

MAX_CALLS = 50
"""In one response of a model."""
_PHASE_AFTER: dict[Ending, Literal["asked", "due", "aside"]] = {
    Ending.PLAYED: "asked",
    Ending.NO_SPEAKER: "asked",
    Ending.USER_SPOKE: "due",
    Ending.LINK_DROPPED: "due",
}


class CallFlow:
    """Starts or refuses tool calls, and queues their holding phrases, progress and results."""

    def __init__(self, outbox: Outbox) -> None:
        self.outbox = outbox
        self.calls = Calls(outbox)
        self.agenda = Agenda()
        self.replies = Replies(outbox, self.agenda)
        self.approvals = Approvals(self.calls, self.agenda)
        self.asking = Asking(self.agenda)
        self.undo = Undo(outbox, self.calls, self.agenda, self.replies)
        self.upcoming = facts.UpcomingListed((), 0)
        self.exchange = Exchange()
        """The user's latest request to the model."""

    def begin_exchange(self, words: str | None, *, by_voice: bool) -> None:
        self.end_speech(Ending.USER_SPOKE)
        self.asking.user_changed_subject()
        self.approvals.user_changed_subject()
        reply, self.replies.last_reply = self.replies.last_reply, ""
        self.calls.evidence.read(reply)
        self.calls.evidence.hear(words)
        answers = (self.exchange.words or "") if reply.endswith("?") else ""
        self.exchange = Exchange(self.exchange.number + 1, words, by_voice, answers)
        self.agenda.answer_due = self.agenda.answer_may_call = True

    def call_off(self, *, everything: bool) -> None:
        """End the latest request's chain, or every chain. What has begun goes on, and is told."""
        speech = self.replies.current
        results = [*self.agenda.waiting("result"), *(speech.items if speech else ())]
        for call in [*self.calls.running.values(), *(item.call for item in results)]:
            call.is_called_off |= everything or call.exchange == self.exchange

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
        elif not self._is_within_limit(speech):
            self.calls.refuse(request, prompts.too_many_calls(MAX_CALLS))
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
                self.calls.outside_text.came()
            case _ if not self.calls.is_new(fact.call_id):
                pass
            case facts.StepRequested():
                if call := self.calls.take_step(fact):
                    self._admit(call, judge.of_step(self.calls, call, fact))
            case facts.JobAdopted():
                self.calls.adopt(fact)
            case facts.ResultRecovered():
                if call := self.calls.recover(fact):
                    self._queue_result(call)

    def order_call(self, order: facts.CallOrdered) -> None:
        if order.watcher or self.calls.is_new(order.call_id):  # their ids would fill the memory
            call = self.calls.order(order)
            self._admit(call, judge.of_order(self.calls, call, cut_off=order.may_have_run))

    def progress(self, fact: facts.CallProgressed) -> None:
        if (call := self.calls.progress(fact)) and _is_awaited(call):
            self.agenda.add_progress(call)

    def settle_approval(self, call_id: str, *, approved: bool, unanswered: bool = False) -> None:
        call = self.calls.running.get(call_id)
        if call is None or call.waiting != "approval":
            return
        if call.launched:
            self.answer(call, YES_OR_NO[0 if approved else 1])
        elif approved:
            self.calls.approve(call)
            self._admit(call, Verdict.RUN)
        else:
            # Nobody may have been there when its time came, so silence is not a no.
            is_kept = unanswered and call.ordered_by == "schedule" and not call.watcher
            message = stock_replies.ASKS_LATER if is_kept else prompts.NOT_APPROVED
            self.end_call(CallEnded(call_id, "cancelled", message), unanswered=unanswered)
        if self._is_speaking_only_of(call, "approval"):
            self.end_speech(Ending.SETTLED)

    def approve_by_click(self, update_id: str, *, approved: bool) -> None:
        for call in list(self.calls.running.values()):
            if call.latest_update and call.latest_update.id == update_id:
                self.settle_approval(call.id, approved=approved)

    def pass_over_approval(self, *, again: bool) -> None:
        """The question that is put got neither a yes nor a no."""
        call = self.approvals.call
        assert call is not None
        if call.launched:
            self.approvals.set_aside(again=again)
            self._close_question(call)
        else:
            self.settle_approval(call.id, approved=False, unanswered=True)

    def take_question(self, fact: facts.CallAsked) -> None:
        if (call := self.calls.running.get(fact.call_id)) is None:
            return
        self._close_question(call)
        if fact.question is None:
            if call.waiting in ("question", "approval"):
                self.calls.stop_waiting(call)
        elif not call.cancelling:
            self.calls.put_question(call, fact.question)
            if not fact.question.exact:
                self.asking.add(call, fact.question)
            self.agenda.remove("progress", call)
            call.owes_holding |= self.agenda.remove("holding", call) is not None
            speech = self.replies.current
            if speech and not speech.started and self._is_speaking_only_of(call, "holding"):
                call.owes_holding = True
                self.end_speech(Ending.ASKED)

    def close_cancelled_questions(self) -> None:
        asking = [self.approvals.call, *(asked.call for asked in self.asking.open.values())]
        for call in [each for each in asking if each and each.cancelling]:
            self._close_question(call)

    def answer_by_click(self, update_id: str, text: str) -> None:
        for asked in [q for q in self.asking.open.values() if q.update_id == update_id]:
            if answer := asked.question.picked(text) if asked.question.choices else text.strip():
                self.answer(asked.call, answer)

    def answer(self, call: Call, text: str | None) -> None:
        self._close_question(call)
        self.calls.answer(call, text)
        if call.owes_holding and text is not None:
            call.owes_holding = False
            self._hold_for(call)

    def cancel(self, call_id: str) -> None:
        if call := self.calls.running.get(call_id):
            if call.waiting == "approval" and not call.launched:
                self.settle_approval(call_id, approved=False)
            elif not call.launched:
                self.end_call(CallEnded(call_id, "cancelled", ""))
            else:
                self.calls.cancel(call)
                self._cancel_steps(call_id)
        elif any(item.id == call_id for item in self.upcoming.items):
            self.call_for_user(CANCEL_UPCOMING, {"item": call_id})

    def call_for_user(self, name: str, arguments: dict[str, Any]) -> None:
        self.order_call(facts.CallOrdered(self.outbox.new_id("order"), name, arguments, "user"))

    def steer(self, call_id: str, action: JobAction) -> None:
        if (call := self.calls.running.get(call_id)) and call.job_id and not call.parent_id:
            self.outbox.send(SteerJob(call_id, action))

    def end_call(self, fact: CallEnded, *, unanswered: bool = False) -> None:
        if call := self.calls.end(fact, unanswered=unanswered):
            self._close_question(call)
            if not call.parent_id:
                self._queue_result(call)
                self._cancel_steps(call.id)
            self.undo.call_ended(call, fact)

    def end_speech(self, why: Ending) -> None:
        if speech := self.replies.current:
            for request in speech.held_requests:
                self.calls.refuse(request, prompts.NOT_RUN)
            self.replies.end(why)
            if speech.kind == "approval":
                whole = why in (Ending.PLAYED, Ending.NO_SPEAKER)
                self.approvals.question_ended(self.outbox.now, whole=whole)
            elif speech.kind == "question":
                phase = _PHASE_AFTER.get(why, "aside")
                self.asking.speech_ended(speech.items[0].call, self.outbox.now, phase)
            elif speech.text.rstrip().endswith("?"):
                self.asking.leave_room(self.outbox.now)
                self.approvals.leave_room(self.outbox.now)

    def dismiss(self) -> None:
        """The user wants to hear no more of what is being said, or what they have cut off."""
        self.replies.skip(self.agenda.dismiss_second_offers(), Ending.DISMISSED)
        self.end_speech(Ending.DISMISSED)
        self.asking.set_aside(again=False)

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
        self.undo.shut_down()
        for call_id in reversed(list(self.calls.running)):  # a job's steps before the job
            call = self.calls.running.get(call_id)
            never_ran = (
                call and call.waiting == "approval" and not (call.parent_id or call.launched)
            )
            message = prompts.NOT_APPROVED if never_ran else prompts.SHUT_DOWN
            self.end_call(CallEnded(call_id, "cancelled", message))
        self.replies.skip(self.agenda.waiting("result"), Ending.SHUTDOWN)

    def _close_question(self, call: Call) -> None:
        self.asking.remove(call)
        if self._is_speaking_only_of(call, "question") or (
            call.launched and self._is_speaking_only_of(call, "approval")
        ):
            self.end_speech(Ending.SETTLED)

    def _is_speaking_only_of(self, call: Call, kind: str) -> bool:
        speech = self.replies.current
        return speech is not None and [(i.kind, i.call) for i in speech.items] == [(kind, call)]

    def _start_call(self, request: ToolRequested, speech: Speech) -> None:
        running = [call for call in self.calls.steps_of(None) if not call.cancelling]
        asked = max((i.call.exchange for i in speech.items), key=_number, default=self.exchange)
        if is_called_off(speech.items):  # since the report began
            self.calls.refuse(request, prompts.NO_CALLS_NOW)
        elif any(call.is_same_as(request) for call in running):
            speech.repeated_call = True
            self.calls.refuse(request, prompts.ALREADY_RUNNING)
        elif any(call.is_same_as(request) for call in self._just_done(speech, asked)):
            self.calls.refuse(request, prompts.ALREADY_DONE)
        elif (verdict := judge.of_request(self.calls, request, asked)) is Verdict.DROP:
            speech.dropped_call = True
            self.calls.refuse(request, prompts.TOO_UNSURE)
        else:
            speech.made_calls = True
            if call := self._take_request(request, verdict):
                speech.call_ids.append(call.id)
                call.chain, call.exchange = speech.next_chain, asked
                call.corrects = call.is_change and self._is_correction(request, asked)
                self._admit_request(call, verdict)

    def _take_request(self, request: ToolRequested, verdict: Verdict) -> Call | None:
        if self.calls.spec(request.name) is not UNDO_TOOL:
            return self.calls.take_request(request)
        if (change := self.undo.last) and change.way_back:
            return self.calls.take_request(request, undoes=change)
        self.calls.refuse(request, prompts.UNDO_HANDLED)
        if verdict is Verdict.RUN or change is None:
            self.undo.take_back_last()
        else:  # a guess must not cancel a change that is still running
            self.agenda.remarks.append(stock_replies.CANNOT_UNDO)
        return None

    def _admit_request(self, call: Call, verdict: Verdict) -> None:
        missing = judge.missing_arguments(call.spec.parameters, call.arguments)
        if call.result:
            self._queue_result(call)
        elif missing and (verdict is not Verdict.RUN or call.corrects):
            # It is bound to fail, so nobody is asked, and nothing is undone for it.
            fault = prompts.bad_arguments(call.spec.name, missing)
            self.end_call(CallEnded(call.id, "error", fault, misuse=True))
        else:
            self._admit(call, verdict)

    def _admit(self, call: Call, verdict: Verdict) -> None:
        if verdict is Verdict.RUN:
            self.undo.start(call)
            self._hold_for(call)
        else:
            self.calls.ask(call, verdict)

    def _is_correction(self, request: ToolRequested, asked: Exchange) -> bool:
        words = asked.words or ""
        repairs = orders.is_repair(words, request.name, after_question=bool(asked.answers))
        return (request.corrects or repairs) and not orders.adds(words)

    def _is_within_limit(self, speech: Speech) -> bool:
        speech.requests += 1
        if speech.requests == MAX_CALLS + 1:
            self.agenda.remarks.append(stock_replies.too_many_calls(MAX_CALLS))
        return speech.requests <= MAX_CALLS

    def _hold_for(self, call: Call) -> None:
        if call.spec.is_long_running and _is_awaited(call):
            self.agenda.add(Item.holding_for(call))

    def _cancel_steps(self, job_call_id: str) -> None:
        for step in self.calls.steps_of(job_call_id):
            self.cancel(step.id)

    def _just_done(self, speech: Speech, asked: Exchange) -> list[Call]:
        """This turn's changes, and calls whose success is unheard and was not asked for again."""
        items = [*speech.items] + [
            item
            for item in self.agenda.waiting("result")
            if not (item.tries and orders.same_words(item.call.exchange.words, asked.words))
        ]
        calls = [item.call for item in items]
        calls += [call for call in self.calls.of_turn(asked.number) if not call.spec.read_only]
        return [call for call in calls if call.result and call.result.status == "done"]

    def _queue_result(self, call: Call) -> None:
        if unsaid_holding := self.agenda.call_ended(call):
            self.replies.skip([unsaid_holding], Ending.CALL_ENDED)
        if call.has_nothing_to_tell and (result := self.agenda.remove("result", call)):
            self.replies.skip([result], Ending.NOTHING_TO_TELL)


def _number(exchange: Exchange) -> int:
    return exchange.number


def _is_awaited(call: Call) -> bool:
    """The user asked for it, and so would like to hear how it is going."""
    return not call.parent_id and call.ordered_by != "schedule" and not call.is_quiet
