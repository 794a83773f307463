"""Joins the calls to the speech that asks for them and the speech that tells of them."""

from meanwhile import wording
from meanwhile.conductor.agenda import Agenda, Item
from meanwhile.conductor.calls import Call, Calls
from meanwhile.conductor.facts import CallEnded, ToolRequested
from meanwhile.conductor.outbox import Outbox
from meanwhile.conductor.replies import MAX_TRIES, Ending, Replies
from meanwhile.conductor.speech import Speech


class Stage:
    def __init__(self, outbox: Outbox) -> None:
        self.outbox = outbox
        self.calls = Calls(outbox)
        self.agenda = Agenda()
        self.replies = Replies(outbox, self.agenda)

    def request_call(self, request: ToolRequested, *, floor_is_free: bool) -> None:
        if not self.calls.is_new(request):
            return
        speech = self.replies.current
        if speech is None or speech.id != request.speech_id:
            self.calls.refuse(request, wording.NOT_RUN)
        elif not speech.allows_calls:
            self.calls.refuse(request, wording.NO_CALLS_NOW)
        elif not floor_is_free and not speech.started:
            # The model may have acted on half a sentence.
            speech.held_requests.append(request)
        else:
            self._start_call(request, speech)

    def release_held_calls(self, speech: Speech) -> None:
        while speech.held_requests:
            self._start_call(speech.held_requests.pop(0), speech)

    def end_call(self, fact: CallEnded) -> None:
        if call := self.calls.end(fact):
            self._queue_result(call)

    def end_speech(self, why: Ending) -> None:
        if speech := self.replies.current:
            for request in speech.held_requests:
                self.calls.refuse(request, wording.NOT_RUN)
            self.replies.end(why)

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

    def shut_down(self) -> None:
        self.end_speech(Ending.SHUTDOWN)
        for call_id in list(self.calls.running):
            self.end_call(CallEnded(call_id, "cancelled", wording.SHUT_DOWN))
        self.replies.skip(self.agenda.waiting("result"), Ending.SHUTDOWN)

    def _start_call(self, request: ToolRequested, speech: Speech) -> None:
        running = [call for call in self.calls.running.values() if not call.cancelling]
        if any(call.is_same_as(request) for call in running):
            speech.repeated_call = True
            self.calls.refuse(request, wording.ALREADY_RUNNING)
        elif any(call.is_same_as(request) for call in self._done_but_untold(speech)):
            self.calls.refuse(request, wording.ALREADY_DONE)
        else:
            speech.made_calls = True
            call = self.calls.start(request, speech.next_chain)
            if call.result:
                self._queue_result(call)
            elif call.spec.is_long_running:
                self.agenda.add(Item.holding_for(call))

    def _done_but_untold(self, speech: Speech) -> list[Call]:
        """Nobody has told the user that these succeeded, so a repeat cannot be their wish."""
        items = [*speech.items, *(i for i in self.agenda.waiting("result") if not i.tries)]
        return [i.call for i in items if i.call.result and i.call.result.status == "done"]

    def _queue_result(self, call: Call) -> None:
        if unsaid_holding := self.agenda.call_ended(call):
            self.replies.skip([unsaid_holding], Ending.CALL_ENDED)
