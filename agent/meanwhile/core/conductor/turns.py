from collections import deque
from typing import Literal

from meanwhile.core.conductor import orders, stock_replies
from meanwhile.core.conductor.call_flow import CallFlow
from meanwhile.core.conductor.calls import Call
from meanwhile.core.conductor.commands import Answer
from meanwhile.core.conductor.replies import Ending
from meanwhile.core.controls import JobAction
from meanwhile.core.events import UserSaid
from meanwhile.core.model_history import UserWords

Source = Literal["voice", "voice over speech", "keyboard", "remote"]


class Turns:
    """Takes the user's words as an order, as the answer to an approval, or as a model's turn."""

    def __init__(self, flow: CallFlow) -> None:
        self.typed_ahead: deque[str] = deque()
        """Typed while an earlier request had no answer yet. Each gets its own, in order."""
        self._flow = flow
        self._agenda = flow.agenda
        self._outbox = flow.outbox

    def take(self, text: str | None, source: Source) -> None:
        """`text` is None for spoken words that have no transcript."""
        self._agenda.someone_spoke(self._outbox.now)
        typed = source in ("keyboard", "remote")
        order = orders.recognise(text or "")
        intent = order.intent if order else None
        if text == "" or (intent == "filler" and not typed):
            return
        if source == "voice over speech" and self._is_in_mid_reply and orders.is_nod(text or ""):
            return
        if text is None and self._ask_question_again():
            return
        handled = not self._leaves_question_open(order) and self._answer_question(intent, source)
        if text is None:
            self._ask_model("")
            return
        handled = handled or (order is not None and self._obey(order))
        if typed and not handled and (self._request_is_unanswered or self.typed_ahead):
            self.typed_ahead.append(text)
        else:
            if not handled:
                self._ask_model(text)
            self._outbox.remember(UserWords(text, typed, handled))
        self._outbox.send(UserSaid(text=text, at=self._outbox.now))

    def admit_typed(self) -> None:
        """Called when nothing is being said."""
        if self.typed_ahead and not self._agenda.answer_due:
            text = self.typed_ahead.popleft()
            self._ask_model(text)
            self._outbox.remember(UserWords(text, typed=True))

    def press_stop(self) -> None:
        """The model must not take a request that was stopped for the start of the next one."""
        was_unanswered = self._request_is_unanswered
        self.stop()
        if was_unanswered:
            self._outbox.remember(UserWords("Stop.", typed=True, handled=True))

    def stop(self) -> None:
        self._answer_question("stop", "keyboard")
        self._flow.dismiss()
        self._agenda.answer_due = False
        self._agenda.remarks.clear()
        self.typed_ahead.clear()

    @property
    def _request_is_unanswered(self) -> bool:
        speech = self._flow.replies.current
        return self._agenda.answer_due or (speech is not None and speech.owes_answer)

    @property
    def _is_in_mid_reply(self) -> bool:
        """Near its end, or after a question, a "yeah" may be an answer."""
        speech = self._flow.replies.current
        if speech is None or self._flow.approvals.call is not None:
            return False
        return speech.started and not (speech.was_heard or "?" in speech.heard_text)

    @property
    def _request_is_done(self) -> bool:
        last = next(reversed(self._flow.calls.ended.values()), None)
        if last is None or last.result is None or not last.asked_with:
            return False
        return last.result.status == "done" and last.asked_with == self._flow.request

    def _leaves_question_open(self, order: orders.Order | None) -> bool:
        """Asking to hear it again, or an order about other calls, answers no approval."""
        if order and order.intent == "repeat":
            return True
        if order is None or order.intent not in ("status", "cancel", "pause"):
            return False
        named = [c for c in self._flow.calls.steps_of(None) if orders.names(order.target, c)]
        if order.intent == "pause":
            return any(call.job_id for call in named)
        return order.intent == "status" or bool(order.target and named)

    @property
    def _question_is_put(self) -> bool:
        approvals, speech = self._flow.approvals, self._flow.replies.current
        is_sounding = speech is not None and speech.kind == "approval" and speech.started
        return approvals.call is not None and (approvals.phase != "asking" or is_sounding)

    def _ask_question_again(self) -> bool:
        """Words with no transcript are neither a yes nor a no. False if no question is put."""
        if not self._question_is_put:
            return False
        was_heard_whole = self._flow.approvals.phase == "asked"
        self._cut_in()
        self._flow.approvals.ask(stock_replies.NOT_MADE_OUT if was_heard_whole else "")
        return True

    def _answer_question(self, intent: orders.Intent | None, source: Source) -> bool:
        """Take the words as the answer to a request for approval. True if that is all."""
        approvals, speech = self._flow.approvals, self._flow.replies.current
        if approvals.call is None or not self._question_is_put:
            return False
        if intent != "yes":
            is_no = intent in ("no", "cancel")
            self._flow.settle_approval(approvals.call.id, approved=False, unanswered=not is_no)
            return is_no
        if source == "remote":
            self._agenda.remarks.append(stock_replies.APPROVE_HERE)
        elif approvals.phase == "lapsed":
            self._cut_in()
            approvals.ask()
        elif source == "keyboard" or (source == "voice" and approvals.phase == "asked"):
            self._flow.settle_approval(approvals.call.id, approved=True)
        elif speech and speech.was_heard:
            self._cut_in()
            approvals.ask(stock_replies.STILL_TALKING)
        # Otherwise it may be the assistant's own echo, and the question goes on.
        return True

    def _ask_model(self, text: str) -> None:
        self._flow.request = text
        self._flow.end_speech(Ending.USER_SPOKE)
        self._agenda.answer_due = True

    def _obey(self, order: orders.Order) -> bool:
        """False if the phrase means nothing just now, and is the model's to answer."""
        running = self._flow.calls.steps_of(None)
        match order.intent:
            case "stop":
                self.stop()
            case "thanks" if self._is_thanks_for_speech():
                self._flow.end_speech(Ending.DISMISSED)
            case "status":
                self._cut_in(stock_replies.running([_with_progress(call) for call in running]))
            case "repeat":
                self._repeat()
            case "abilities":
                self._cut_in(stock_replies.abilities(self._flow.calls.tools.values()))
            case "cancel" if order.target:
                named = [call for call in running if orders.names(order.target, call)]
                if not named:
                    return False
                self._cancel_one_of(named)
            case "cancel" | "cancel_all":
                self._cancel_latest(running, everything=order.intent == "cancel_all")
            case "pause" | "step" | "resume" as action:
                return self._steer(running, action, order.target)
            case _:
                return False
        return True

    def _repeat(self) -> None:
        """Say the last speech again, unless an approval or a cut-off result is due again anyway."""
        self._cut_in()
        if self._flow.approvals.call:
            self._flow.approvals.ask()
        elif not any(item.tries for item in self._agenda.waiting("result")):
            self._agenda.remarks.append(self._flow.replies.last_text or stock_replies.NOTHING_SAID)

    def _steer(self, running: list[Call], action: JobAction, target: str) -> bool:
        jobs = [call for call in running if call.job_id and orders.names(target, call)]
        if action != "step":  # prefer a job that the order would change
            jobs.sort(key=lambda job: (job.waiting == "paused") == (action == "resume"))
        if jobs:
            self._cut_in(stock_replies.STEERED[action])
            self._flow.steer(jobs[-1].id, action)
        return bool(jobs)

    def _is_thanks_for_speech(self) -> bool:
        speech = self._flow.replies.current
        if speech is None or self._request_is_unanswered:
            return False
        if isinstance(speech.request, Answer) and not speech.generated:
            return False  # its calls may be still to come, and dismissing it would lose them
        return speech.started or any(item.tries for item in speech.items)

    def _cancel_one_of(self, named: list[Call]) -> None:
        if len(named) > 1:
            self._cut_in(stock_replies.which_to_cancel([_described(call) for call in named]))
        else:
            self._cut_in()
            self._flow.cancel(named[0].id)

    def _cancel_latest(self, running: list[Call], *, everything: bool) -> None:
        """The user may mean a request which is not yet a call, or merely what is being said."""
        unanswered, speech = self._request_is_unanswered, self._flow.replies.current
        was_speaking = speech is not None and speech.started
        doomed = running if everything else [] if unanswered else running[-1:]
        if speech and was_speaking and not everything:
            if speech.items:
                doomed = [item.call for item in speech.items if item.call in running][-1:]
            elif isinstance(speech.request, Answer) and not speech.made_calls:
                doomed = []
        self.stop()
        for call in doomed:
            self._flow.cancel(call.id)
        if not (doomed or unanswered or everything) and self._request_is_done:
            self._agenda.remarks.append(stock_replies.TOO_LATE)
        elif not doomed and not was_speaking:
            self._agenda.remarks.append(
                stock_replies.NOT_STARTED if unanswered else stock_replies.NOTHING_RUNNING
            )

    def _cut_in(self, *remarks: str) -> None:
        """Stop speaking, but keep a request that has had no answer yet."""
        self._agenda.answer_due = self._request_is_unanswered
        self._flow.end_speech(Ending.USER_SPOKE)
        self._agenda.remarks[:] = remarks


def _described(call: Call) -> str:
    return stock_replies.describe(call.spec.name, call.arguments)


def _with_progress(call: Call) -> str:
    if call.waiting in ("paused", "approval"):
        return f"{_described(call)}, {'paused' if call.waiting == 'paused' else 'waiting for you'}"
    share = call.progress
    return _described(call) + ("" if share is None else f", {share * 100:.0f} percent done")
