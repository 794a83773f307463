"""Starts and ends speech, one piece at a time, and sees that no result is lost.

| How it ends                       | Status      | A result in it that was not heard   |
|-----------------------------------|-------------|-------------------------------------|
| played to its end                 | completed   |                                     |
| cut off after its first sound     | interrupted | is offered again; that was one try  |
| cut off before its first sound    | skipped     | is offered again                    |
| the link dropped                  | either      | is offered again                    |
| the engine failed or said nothing | either      | is said by code; that was one try   |
| dismissed                         | either      | is dropped, if the user knew of it  |
| no speaker, or shutdown           | either      | is dropped                          |
"""

from dataclasses import replace
from enum import StrEnum

from meanwhile.core import prompts
from meanwhile.core.conductor import stock_replies
from meanwhile.core.conductor.agenda import Agenda, Item, is_called_off
from meanwhile.core.conductor.commands import Answer, EndSpeech, Report, Say, SpeechRequest
from meanwhile.core.conductor.outbox import Outbox
from meanwhile.core.conductor.speech import Speech
from meanwhile.core.events import AssistantSaid, AssistantSpeaking, ReplyStatus, ToolReplyUpdated
from meanwhile.core.model_history import AssistantWords, Note

MAX_TRIES = 2


class Ending(StrEnum):
    """Why a piece of speech ended. Each value is the `reason` that the panel shows."""

    PLAYED = "played"
    USER_SPOKE = "the user spoke"
    DISMISSED = "dismissed"
    CALL_ENDED = "the call had ended"
    SETTLED = "it had been answered"
    ASKED = "the call asked a question"
    NEWER_PROGRESS = "newer progress came"
    CALLED_INSTEAD = "the model made another call first"
    MODEL_HELD = "the model had said a holding phrase"
    EMPTY = "the model said nothing"
    FAILED = "the engine failed"
    LINK_DROPPED = "the connection dropped"
    NO_SPEAKER = "no speaker"
    QUIET = "quiet mode"
    NOTHING_TO_TELL = "nothing to tell"
    UNDONE = "it was undone"
    SHUTDOWN = "shutting down"


class Replies:
    """Owns the current speech, and puts unheard results back on the agenda."""

    def __init__(self, outbox: Outbox, agenda: Agenda) -> None:
        self.current: Speech | None = None
        self.engine_truncates = True
        self.last_text = ""
        """All of the latest speech that the user heard any of."""
        self.last_reply = ""
        """What they heard of the latest answer or result, since they last asked for something."""
        self._outbox = outbox
        self._agenda = agenda

    def begin_answer(self) -> None:
        self._begin(Answer(self._outbox.new_id("speech"), self._agenda.answer_may_call))

    def begin_remark(self, text: str) -> None:
        self._begin(Say(self._outbox.new_id("speech"), text))

    def begin_reply(self, items: tuple[Item, ...]) -> None:
        speech_id = self._outbox.new_id("speech")
        request: SpeechRequest
        if items[0].kind == "result" and not any(item.verbatim for item in items):
            again = any(item.tries for item in items)
            results = tuple(item.call.result for item in items if item.call.result)
            may_go_on = all(item.chain.may_go_on for item in items)
            allow_calls = may_go_on and not again and not is_called_off(items)
            request = Report(speech_id, results, allow_calls, again)
        else:
            request = Say(speech_id, _merged(items))
        text = request.text if isinstance(request, Say) else ""
        self._publish(speech_id, items, "scheduled", text)
        self._begin(request, items)

    def skip(self, items: list[Item], why: Ending) -> None:
        """Show that these will not be said, though their turn had not come."""
        if items:
            speech_id, text = self._outbox.new_id("speech"), _merged(tuple(items))
            self._publish(speech_id, tuple(items), "scheduled", text)
            self._publish(speech_id, tuple(items), "skipped", text, why)

    def caption(self) -> None:
        if (speech := self.current) and speech.started and speech.text.strip():
            text = speech.text.strip()
            self._outbox.send(
                AssistantSpeaking(text=text, speech_id=speech.id, at=self._outbox.now)
            )

    def end(self, why: Ending) -> None:
        speech, self.current = self.current, None
        assert speech is not None
        if why is Ending.PLAYED:
            speech.played = speech.seconds
        if speech.started:
            self.last_text = speech.text.strip() or self.last_text
        if speech.started and speech.kind == "holding":
            self._agenda.holding_was_heard(speech.items)
        self._record_what_was_heard(speech, why)
        if isinstance(speech.request, Answer) and speech.started:
            self._skip_holding_for(speech.call_ids)
        if speech.items:
            self._close_reply(speech, why)
        elif why is Ending.EMPTY and speech.repeated_call:
            self._agenda.remarks.append(stock_replies.STILL_RUNNING)
        elif why is Ending.EMPTY and speech.dropped_call:
            self._agenda.answer_due, self._agenda.answer_may_call = True, False
        elif why is Ending.EMPTY and speech.asked_for_calls and not speech.allows_calls:
            self._agenda.remarks.append(stock_replies.NOT_UNDERSTOOD)
        elif why is Ending.LINK_DROPPED and not speech.made_calls:
            if isinstance(speech.request, Say):
                self._agenda.remarks.append(speech.request.text)
            else:
                self._agenda.answer_due = True

    def _skip_holding_for(self, call_ids: list[str]) -> None:
        """What the model said with a call was its holding phrase, and one is enough."""
        items = [item for item in self._agenda.waiting("holding") if item.call.id in call_ids]
        for item in items:
            self._agenda.remove("holding", item.call)
        self.skip(items, Ending.MODEL_HELD)

    def _begin(self, request: SpeechRequest, items: tuple[Item, ...] = ()) -> None:
        assert self.current is None
        self.current = Speech(request, items, grew_at=self._outbox.now)
        # Keeps the speech's place in the history, ahead of any call that comes with it.
        self._outbox.remember(AssistantWords(request.speech_id, self.current.kind, ""))
        self._outbox.send(request)

    def _record_what_was_heard(self, speech: Speech, why: Ending) -> None:
        # With no speaker the user reads the reply, so the model should know all of it too.
        complete = why in (Ending.PLAYED, Ending.NO_SPEAKER, Ending.EMPTY, Ending.CALLED_INSTEAD)
        text = speech.text.strip() if complete else speech.heard_text
        outbox = self._outbox
        outbox.send(EndSpeech(speech.id, text, speech.played, complete))
        if text:
            outbox.remember(AssistantWords(speech.id, speech.kind, text))
            if speech.kind in ("answer", "result"):
                self.last_reply = text
        if not complete and not self.engine_truncates:
            outbox.remember(Note(prompts.heard_only(text)))
        if text or speech.started:
            self._agenda.someone_spoke(outbox.now)
            outbox.send(
                AssistantSaid(
                    text=text, speech_id=speech.id, interrupted=not complete, at=outbox.now
                )
            )

    def _close_reply(self, speech: Speech, why: Ending) -> None:
        offers = [offer for item in speech.items if (offer := _next_offer(item, speech, why))]
        for offer in offers:
            self._agenda.add(offer)
        status: ReplyStatus = "interrupted" if speech.started else "skipped"
        planned = speech.request.text if isinstance(speech.request, Say) else ""
        self._publish(
            speech.id,
            speech.items,
            "completed" if why is Ending.PLAYED else status,
            speech.text.strip() or planned,
            None if why is Ending.PLAYED else why,
            heard=speech.was_heard,
            will_retry=bool(offers),
        )

    def _publish(
        self,
        speech_id: str,
        items: tuple[Item, ...],
        status: ReplyStatus,
        text: str,
        why: Ending | None = None,
        *,
        heard: bool = False,
        will_retry: bool = False,
    ) -> None:
        self._outbox.publish(
            ToolReplyUpdated(
                speech_id=speech_id,
                kind=items[0].reply_kind,
                call_ids=tuple(item.call.id for item in items),
                update_ids=tuple(item.update_id for item in items if item.update_id),
                status=status,
                text=text,
                reason=why.value if why else None,
                heard=heard,
                will_retry=will_retry,
            )
        )


def _merged(items: tuple[Item, ...]) -> str:
    texts = [stock_replies.sentence(item.text) if len(items) > 1 else item.text for item in items]
    return " ".join(texts if items[0].kind == "result" else dict.fromkeys(texts))


def _next_offer(item: Item, speech: Speech, why: Ending) -> Item | None:
    """The item as it goes back on the agenda, or None if it is over."""
    if speech.was_heard or why in (Ending.NO_SPEAKER, Ending.SHUTDOWN):
        return None
    if item.kind == "result":
        return _next_result_offer(item, speech, why)
    put_off = why in (Ending.USER_SPOKE, Ending.CALL_ENDED, Ending.LINK_DROPPED)
    if item.kind == "approval":
        return item if put_off and item.call.waiting == "approval" else None
    still_due = item.kind == "holding" and not speech.started and item.call.result is None
    return item if put_off and still_due else None


def _next_result_offer(item: Item, speech: Speech, why: Ending) -> Item | None:
    assert item.call.result is not None
    if why is Ending.DISMISSED and (speech.started or item.tries):
        return None
    if why is Ending.CALLED_INSTEAD:
        # The new call corrects a misuse, so there is nothing left to tell about that.
        return None if item.call.result.misuse else replace(item, chain=speech.next_chain)
    model_failed = why in (Ending.EMPTY, Ending.FAILED)
    was_a_try = model_failed or (speech.started and why is not Ending.LINK_DROPPED)
    tries = item.tries + was_a_try
    if tries >= MAX_TRIES:
        return None
    chain = speech.next_chain if speech.made_calls else item.chain
    return replace(item, chain=chain, tries=tries, verbatim=item.verbatim or model_failed)
