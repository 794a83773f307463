from collections import deque
from collections.abc import Callable
from typing import Literal

from meanwhile.core.conductor import orders, stock_replies, upcoming
from meanwhile.core.conductor.answers import Answers
from meanwhile.core.conductor.call import Call
from meanwhile.core.conductor.call_flow import CallFlow
from meanwhile.core.conductor.commands import Answer
from meanwhile.core.conductor.policy import Verdict
from meanwhile.core.conductor.replies import Ending
from meanwhile.core.conductor.wording import label
from meanwhile.core.controls import MAX_TYPED, JobAction
from meanwhile.core.events import Problem, ProblemSolved, UserSaid
from meanwhile.core.model_history import UserWords
from meanwhile.core.tool_spec import LIST_ROUTINES

Source = Literal["voice", "voice over speech", "keyboard", "remote"]
_CANCEL_ALL = orders.Order("cancel_all")


class Turns:
    """Takes the user's words as an order, as an answer, or as a model's turn."""

    def __init__(self, flow: CallFlow, is_phrase: Callable[[str], bool]) -> None:
        self.typed_ahead: deque[str] = deque()
        """Typed while an earlier request had no answer yet. Each gets its own, in order."""
        self.has_tools = False
        self._refused_text = False
        self._flow = flow
        self._is_phrase = is_phrase
        self._answers = Answers(flow, is_phrase)
        self._agenda = flow.agenda
        self._outbox = flow.outbox

    def take(self, text: str | None, source: Source) -> None:
        """`text` is None for spoken words that have no transcript."""
        self._agenda.someone_spoke(self._outbox.now)
        typed = source in ("keyboard", "remote")
        if typed and self._refuses(text or ""):
            return
        order = orders.recognise(text or "")
        intent = order.intent if order else None
        if text == "" or (intent == "filler" and not typed):
            return
        if source == "voice over speech" and self._is_in_mid_reply and orders.is_nod(text or ""):
            return
        if text is None and self._ask_question_again():
            return
        if text and self._answers.take(
            text, typed=typed, over_speech=source == "voice over speech"
        ):
            self._record(UserWords(text, typed, handled=True))
            self._outbox.send(UserSaid(text=text, at=self._outbox.now))
            return
        is_open = self._leaves_question_open(order)
        handled = not is_open and self._answer_question(intent, source, text or "")
        if text is None:
            self._flow.begin_exchange(None, by_voice=True)
            return
        is_early = typed and bool(self._request_is_unanswered or self.typed_ahead)
        # A typed "undo that" is about the line before it, and needs the tools to be loaded.
        waits = typed and intent in ("undo", "revert") and (is_early or not self.has_tools)
        handled = handled or (order is not None and not waits and self._obey(order, text))
        if not handled and (is_early or waits):
            self.typed_ahead.append(text)
        else:
            if not handled:
                self._flow.begin_exchange(text, by_voice=not typed)
            self._record(UserWords(text, typed, handled))
        self._outbox.send(UserSaid(text=text, at=self._outbox.now))

    def admit_typed(self) -> None:
        """Called when nothing is being said."""
        if self.typed_ahead and not self._agenda.answer_due:
            text = self.typed_ahead.popleft()
            order = orders.recognise(text)
            handled = (
                order is not None and order.intent in ("undo", "revert") and self._obey(order, text)
            )
            if not handled:
                self._flow.begin_exchange(text, by_voice=False)
            self._record(UserWords(text, typed=True, handled=handled))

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
        if speech is None or self._flow.approvals.call is not None or speech.kind == "question":
            return False
        return speech.started and not (speech.was_heard or "?" in speech.heard_text)

    @property
    def _request_is_done(self) -> bool:
        last = next(reversed(self._flow.calls.ended.values()), None)
        if last is None or last.result is None or not last.exchange.number:
            return False
        return last.result.status == "done" and last.exchange == self._flow.exchange

    @property
    def _has_just_changed(self) -> bool:
        call = self._flow.undo.call_of(self._flow.undo.last)
        return call is not None and call.exchange == self._flow.exchange

    def _record(self, words: UserWords) -> None:
        """Words that code took may withdraw a request, whatever else they did."""
        if words.handled and orders.calls_off(words.text):
            self._flow.call_off(everything=orders.recognise(words.text) == _CANCEL_ALL)
        self._outbox.remember(words)

    def _refuses(self, text: str) -> bool:
        now, was_refused = self._outbox.now, self._refused_text
        self._refused_text = len(text) > MAX_TYPED
        if self._refused_text:
            message = stock_replies.too_long(len(text), MAX_TYPED)
            self._outbox.send(Problem(source="typed text", message=message, at=now))
        elif was_refused:
            self._outbox.send(ProblemSolved(source="typed text", at=now))
        return self._refused_text

    def _leaves_question_open(self, order: orders.Order | None) -> bool:
        """Asking to hear it again, or an order about other calls, answers no approval."""
        if order and order.intent == "repeat":
            return True
        if order is None or order.intent not in ("status", "progress", "cancel", "pause"):
            return False
        named = [c for c in self._flow.calls.steps_of(None) if orders.names(order.target, c)]
        if order.intent == "pause":
            return any(call.job_id for call in named)
        if order.intent == "progress":
            return bool(named)
        return order.intent == "status" or bool(order.target and named)

    @property
    def _question_is_put(self) -> bool:
        approvals, speech = self._flow.approvals, self._flow.replies.current
        is_sounding = speech is not None and speech.kind == "approval" and speech.started
        return approvals.call is not None and (approvals.phase != "asking" or is_sounding)

    def _ask_question_again(self) -> bool:
        """Words with no transcript are neither a yes nor a no. False if no question is put."""
        if asked := self._answers.put:
            self._answers.ask_again(asked)
            return True
        if not self._question_is_put:
            return False
        was_heard_whole = self._flow.approvals.phase == "asked"
        self._cut_in()
        self._flow.approvals.ask(stock_replies.NOT_MADE_OUT if was_heard_whole else "")
        return True

    def _answer_question(
        self, intent: orders.Intent | None, source: Source, text: str = ""
    ) -> bool:
        """Take the words as the answer to a request for approval. True if that is all."""
        approvals, speech = self._flow.approvals, self._flow.replies.current
        if (call := approvals.call) is None:
            is_late = intent in ("yes", "no") and not self._flow.replies.last_reply.endswith("?")
            return is_late and approvals.bring_back()
        if not self._question_is_put:
            return False
        is_plain = call.verdict in (Verdict.GUESS, Verdict.FOR_GOOD)
        if intent != "yes" and not (is_plain and orders.agrees(text, call.question)):
            is_no = intent in ("no", "cancel", "undo", "revert")
            corrects = not is_no and orders.opens_with_no(text)  # "No, ticket thirteen"
            call.is_quiet |= corrects and not call.launched
            if is_no or (corrects and call.launched):
                self._flow.settle_approval(call.id, approved=False)
            else:
                self._flow.pass_over_approval(again=intent != "stop")
            return is_no
        # Another program may confirm a guess, as it could have asked for that call outright.
        typed = source == "keyboard" or (source == "remote" and call.verdict is Verdict.GUESS)
        if source == "remote" and not typed:
            self._agenda.remarks.append(stock_replies.APPROVE_HERE)
        elif source == "voice" and not call.exchange.by_voice:
            self._cut_in()
            approvals.ask(stock_replies.NOT_BY_VOICE)
        elif approvals.phase == "lapsed":
            self._cut_in()
            approvals.ask()
        elif typed or (source == "voice" and approvals.phase == "asked"):
            self._flow.settle_approval(call.id, approved=True)
        elif speech and speech.was_heard:
            self._cut_in()
            approvals.ask(stock_replies.STILL_TALKING)
        # Otherwise it may be the assistant's own echo, and the question goes on.
        return True

    def _obey(self, order: orders.Order, text: str) -> bool:
        """False if the phrase means nothing just now, and is the model's to answer."""
        running = self._flow.calls.steps_of(None)
        match order.intent:
            case "stop":
                self.stop()
            case "thanks" if self._is_thanks_for_speech():
                self._flow.end_speech(Ending.DISMISSED)
            case "status":
                later = upcoming.in_sentences(self._flow.upcoming)
                self._cut_in(stock_replies.running([_with_progress(c) for c in running], later))
            case "progress":
                return self._tell_progress([c for c in running if orders.names(order.target, c)])
            case "repeat":
                self._repeat(order.target)
            case "routines" if LIST_ROUTINES in self._flow.calls.tools:
                self._cut_in()
                self._flow.call_for_user(LIST_ROUTINES, {})
            case "abilities" if order.target:
                return self._suggest(order.target)
            case "abilities":
                self._cut_in(stock_replies.abilities(self._flow.calls.tools.values()))
            case "cancel" if order.target:
                return self._cancel_named(text, order.target, running)
            case "cancel" | "cancel_all":
                self._cancel_latest(running, everything=order.intent == "cancel_all")
            case "undo" | "revert" if order.intent == "undo" or self._has_just_changed:
                self._undo()
            case "pause" | "step" | "resume" as action:
                return self._steer(running, action, order.target)
            case _:
                return False
        return True

    def _tell_progress(self, calls: list[Call]) -> bool:
        """With nothing running, "How is it going?" is small talk."""
        for call in calls:
            self._agenda.remove("progress", call)
        if calls:
            self._cut_in(" ".join(map(_latest_news, calls)))
            self._flow.approvals.bring_back()
            self._flow.approvals.ask()
        return bool(calls)

    def _undo(self) -> None:
        """A request that has not run yet is what the user takes back, and nothing older."""
        waiting = self._flow.approvals.call
        if self._request_is_unanswered:
            self._cut_in(stock_replies.NOT_STARTED)
            self._agenda.answer_due = False
        elif waiting and not waiting.launched and waiting.exchange == self._flow.exchange:
            self._flow.settle_approval(waiting.id, approved=False)
        else:
            self._cut_in()
            self._flow.undo.take_back_last()

    def _repeat(self, target: str) -> None:
        """Say the last speech again, unless a question or a cut-off result is due again anyway."""
        latest = max(self._flow.asking.open.values(), key=lambda q: q.put_at, default=None)
        asked = self._answers.put or (latest if target else None)
        self._cut_in()
        if self._flow.approvals.call or (target and self._flow.approvals.bring_back()):
            self._flow.approvals.ask()
        elif asked:
            self._flow.asking.ask_again(asked)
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

    def _suggest(self, topic: str) -> bool:
        """Give sentences to try on the plugin or server that the user names."""
        tools = [
            tool
            for tool in self._flow.calls.tools.values()
            if not tool.hidden
            and orders.describes(topic, f"{label(tool.family or tool.name)} plugin server")
        ]
        if tools:
            self._cut_in(stock_replies.things_to_say(tools))
        return bool(tools)

    def _cancel_named(self, text: str, target: str, running: list[Call]) -> bool:
        named = {call.id: _described(call) for call in running if orders.names(target, call)}
        later = upcoming.named(target, self._flow.upcoming, self._flow.calls.tools)
        if any(call.id in named and orders.names_kind(target, call) for call in running):
            later = []
        elif later or (named and self._is_phrase(text)):
            named = {}  # "the timer" is sooner a timer than an agent whose task has that word
        if len(named) > 1:
            self._cut_in(stock_replies.which_to_cancel(list(named.values())))
        elif len(later) > 1:
            self._cut_in(stock_replies.which_of([item.label for item in later]))
        elif named or later:
            self._cut_in()
            self._flow.cancel(later[0].id if later else next(iter(named)))
        return bool(named or later)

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
            last = self._flow.undo.last if self._has_just_changed else None
            can_undo = last is not None and last.way_back is not None
            self._agenda.remarks.append(
                stock_replies.TOO_LATE_BUT_UNDOABLE if can_undo else stock_replies.TOO_LATE
            )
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
    return stock_replies.describe(call.spec.spoken_name, call.arguments)


def _latest_news(call: Call) -> str:
    name = call.spec.spoken_name
    news = "" if call.waiting else stock_replies.progress(name, call.news, call.progress)
    return news or stock_replies.running([_with_progress(call)])


def _with_progress(call: Call) -> str:
    if call.waiting in ("paused", "approval", "question"):
        return f"{_described(call)}, {'paused' if call.waiting == 'paused' else 'waiting for you'}"
    share = call.progress
    return _described(call) + ("" if share is None else f", {share * 100:.0f} percent done")
