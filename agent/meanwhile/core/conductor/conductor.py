"""The conductor: all policy of a conversation, as a state machine with no I/O.

Theory of operation
-------------------
The session feeds `handle` one fact at a time (facts.py), with the current time, and carries out
the commands (commands.py) and publishes the events that come back. Nothing here waits or reads a
clock: `deadline` says when `TimePassed` is next needed. So tests can run on virtual time.

The state is kept in small machines, which write to one `Outbox`:

    Floor      whether the user is speaking, or their transcript is awaited
    Calls      each tool call, and the one answer that the model gets to it
    Undo       the changes so far, and the ways back that are running
    Approvals  the question about a call that needs a yes
    Asking     the questions that running tools put to the user
    Agenda     what waits to be said
    Replies    the one piece of speech that is under way, and how much of it was heard

`Turns` applies the user's words to them, and `CallFlow` the news of calls. Whether a call runs,
needs a yes or is dropped is the table in policy.py.

Each fact is handled in two steps. `_take` records it, and never starts speech. `_advance` then
looks at the whole state: it ends speech that has gone stale and, if the floor is free, starts the
next. An answer to the user goes first, then remarks, results, approvals, tools' questions, holding
phrases and progress. As speech starts nowhere else, no order of facts can make two replies overlap.

Speech never waits for a tool. Before it starts, the model is told that each open call runs in the
background, and the result joins the agenda when it comes. A voice only pauses playback, by closing
the gate: the transcript then decides whether the speech ends or, after a cough, goes on.
"""

from collections.abc import Callable

from meanwhile.core.conductor import facts, stock_replies
from meanwhile.core.conductor.call_flow import CallFlow
from meanwhile.core.conductor.calls import BACKGROUND_AFTER
from meanwhile.core.conductor.commands import Answer, CloseGate, OpenGate, Say
from meanwhile.core.conductor.floor import Floor
from meanwhile.core.conductor.outbox import Outbox, Output
from meanwhile.core.conductor.replies import Ending
from meanwhile.core.conductor.speech import Speech
from meanwhile.core.conductor.turns import Turns
from meanwhile.core.conductor.wording import Wording
from meanwhile.core.events import Problem, ProblemSolved, State, StateChanged

MERGE_WINDOW = 0.3
"""A reply waits this long for a call that has just started, so that quick results merge."""
ENGINE_PATIENCE = 180.0
STALLED = "The model has stopped answering. Ask again, or choose a smaller model."
SILENT = "The model gave no reply. Ask again, or choose another model."


class Conductor:
    """The state machine that decides who speaks, what is said next, and which calls run."""

    def __init__(
        self, id_prefix: str = "", is_phrase: Callable[[str], bool] = lambda _: False
    ) -> None:
        """`is_phrase` says whether some words are an exact phrase of a tool."""
        self._outbox = Outbox(id_prefix)
        self._floor = Floor()
        self._flow = CallFlow(self._outbox)
        self._turns = Turns(self._flow, is_phrase)
        self._calls, self._agenda = self._flow.calls, self._flow.agenda
        self._replies, self._approvals = self._flow.replies, self._flow.approvals
        self._asking = self._flow.asking
        self._link = "starting"
        self._microphone_on = False
        self._quiet = False
        self._gate_open_for: str | None = None
        self._state: State | None = None
        self._failure: str | None = None
        self._closed = False

    def handle(self, fact: facts.Fact, now: float) -> list[Output]:
        """The commands to carry out and the events to publish, in order."""
        if self._closed:
            return []
        self._outbox.now = now
        self._take(fact)
        if not self._closed:
            self._advance(now)
        return self._outbox.take()

    @property
    def deadline(self) -> float | None:
        """When the conductor next needs `TimePassed`."""
        if self._closed:
            return None
        times = [self._agenda.due_at(item) for item in self._agenda.waiting("progress")]
        times += self._approvals.deadlines + self._asking.deadlines
        for call in self._calls.open:
            times += [call.started_at + MERGE_WINDOW, call.started_at + BACKGROUND_AFTER]
        if self._floor.deadline is not None:
            times.append(self._floor.deadline)
        if (speech := self._replies.current) and not speech.generated:
            times.append(speech.grew_at + ENGINE_PATIENCE)
        return min((time for time in times if time > self._outbox.now), default=None)

    @property
    def is_idle(self) -> bool:
        """Every reply has ended, and so has every call that is not waiting for the user."""
        settled = all(map(self._calls.is_parked, self._calls.steps_of(None)))
        return settled and self._floor.is_free and not self._has_speech_coming

    @property
    def is_finished(self) -> bool:
        """It is idle, and no job is about to go on by itself."""
        return self.is_idle and not self._calls.one_wakes_soon

    def _take(self, fact: facts.Fact) -> None:
        match fact:
            case _ if isinstance(fact, facts.UserFact):
                self._take_from_user(fact)
            case _ if isinstance(fact, facts.SpeechFact):
                if (speech := self._replies.current) and speech.id == fact.speech_id:
                    self._take_about_speech(fact, speech)
            case _ if isinstance(fact, facts.JobFact):
                self._flow.take_from_job(fact)
            case _ if isinstance(fact, facts.SessionFact):
                self._take_from_session(fact)
            case facts.Transcribed(turn, text):
                self._floor.transcribed(turn)
                over_speech = self._floor.spoke_over
                self._turns.take(
                    text and text.strip(), "voice over speech" if over_speech else "voice"
                )
            case facts.ToolRequested():
                self._flow.request_call(fact, floor_is_free=self._floor.is_free)
            case facts.CallProgressed():
                self._flow.progress(fact)
            case facts.CallAsked():
                self._flow.take_question(fact)
            case facts.CallEnded():
                self._flow.end_call(fact)
            case facts.ToolsChanged(tools):
                self._calls.tools = {tool.name: tool for tool in tools}
                self._turns.has_tools = True
            case facts.LinkChanged(link):
                self._link = link

    def _take_from_session(self, fact: facts.SessionFact) -> None:
        match fact:
            case facts.CallOrdered():
                self._flow.order_call(fact)
            case facts.UpcomingListed():
                self._flow.upcoming = fact
            case facts.PastRecalled(changes, marks):
                self._flow.undo.recall(changes)
                self._calls.outside_text.marks.update(marks)
            case facts.EngineChanged(truncates, instructions):
                self._calls.evidence.instructions = Wording(instructions)
                self._flow.end_speech(Ending.LINK_DROPPED)
                self._link, self._replies.engine_truncates = "starting", truncates
                self._floor = Floor(dictating=self._floor.dictating)
            case facts.DictationChanged(dictating):
                self._floor.dictating = dictating
            case facts.ShuttingDown():
                self._flow.shut_down()
                self._closed = True

    def _take_from_user(self, fact: facts.UserFact) -> None:
        match fact:
            case facts.UserStarted(turn):
                speech = self._replies.current
                self._floor.user_started(turn, over_speech=speech is not None and speech.started)
            case facts.UserStopped(seconds=seconds):
                self._floor.user_stopped(self._outbox.now, seconds)
            case facts.UserTyped(text, remote):
                self._turns.take(text.strip(), "remote" if remote else "keyboard")
            case facts.StopPressed():
                self._turns.press_stop()
            case facts.CancelPressed(call_id):
                self._flow.cancel(call_id)
            case facts.ApprovalPressed(update_id, approved):
                self._flow.approve_by_click(update_id, approved=approved)
            case facts.AnswerPressed(update_id, text):
                self._flow.answer_by_click(update_id, text)
            case facts.SteerPressed(call_id, action):
                self._flow.steer(call_id, action)
            case facts.ReplayPressed(call_id):
                self._flow.replay(call_id)
            case facts.UndoPressed(call_id):
                self._flow.undo.take_back(call_id)
            case facts.QuietChanged(quiet):
                self._quiet = quiet
            case facts.RemarkWanted(text):
                self._agenda.remarks.append(text)
            case facts.MicrophoneChanged(listening):
                self._microphone_on = listening

    def _take_about_speech(self, fact: facts.SpeechFact, speech: Speech) -> None:
        match fact:
            case facts.SpeechGrew(text=text, seconds=seconds):
                speech.text += text
                speech.seconds += seconds
                speech.grew_at = self._outbox.now
                if text:
                    self._replies.caption()
            case facts.SpeechGenerated():
                speech.generated = True
                if self._failure and not isinstance(speech.request, Say):
                    self._failure = None
                    self._outbox.send(ProblemSolved(source="reply", at=self._outbox.now))
            case facts.SpeechFailed(temporary=True):
                self._flow.end_speech(Ending.LINK_DROPPED)
            case facts.SpeechFailed(reason=reason):
                self._fail(speech, reason)
                if fact.has_voice and isinstance(speech.request, Answer):
                    self._agenda.remarks.append(stock_replies.COULD_NOT_ANSWER)
            case facts.PlaybackMoved(seconds=seconds):
                had_started, speech.played = speech.started, min(seconds, speech.seconds)
                if not had_started:
                    self._replies.caption()
            case facts.PlaybackEnded(audible=audible) if speech.seconds:
                self._flow.release_held_calls(speech)
                self._flow.end_speech(Ending.PLAYED if audible else Ending.NO_SPEAKER)

    def _fail(self, speech: Speech, reason: str, why: Ending = Ending.FAILED) -> None:
        # A user who asks again is told again; the assistant's own retries stay quiet.
        if reason != self._failure or isinstance(speech.request, Answer):
            self._outbox.send(Problem(source="reply", message=reason, at=self._outbox.now))
        self._failure = reason
        self._flow.end_speech(why)

    def _advance(self, now: float) -> None:
        self._floor.expire(now)
        self._flow.close_cancelled_questions()
        if speech := self._replies.current:
            self._review(speech, now)
        if self._approvals.call and self._approvals.is_overdue(now) and self._floor.is_free:
            self._flow.pass_over_approval(again=False)
        self._approvals.move_on(now, may_repeat=self._floor.is_free and self._request_is_dealt_with)
        self._asking.move_on(
            now, may_ask=self._approvals.call is None, floor_is_free=self._floor.is_free
        )
        for asked in self._asking.overdue(now) if self._floor.is_free else ():
            self._flow.answer(asked.call, None)
        self._calls.background(older_than=BACKGROUND_AFTER)
        if self._quiet:
            self._flow.keep_quiet()
        if self._replies.current is None and self._floor.is_free and self._link == "ready":
            self._speak_next(now)
            if speech := self._replies.current:
                self._approvals.other_speech_began()
                if speech.kind != "question":
                    self._asking.set_aside(again=True)
        self._move_gate()
        if (state := self._current_state()) != self._state:
            self._state = state
            self._outbox.send(StateChanged(state=state, at=now))

    def _review(self, speech: Speech, now: float) -> None:
        """End the speech if it has gone stale, stalled, or turned out to have no sound."""
        if self._floor.is_free:
            self._flow.release_held_calls(speech)
        paused = self._gate_open_for != speech.id
        calls = [item.call for item in speech.items if item.kind != "result"]
        if (paused or not speech.started) and any(call.result for call in calls):
            self._flow.end_speech(Ending.CALL_ENDED)
        elif paused and any(
            item.kind == "progress" and self._agenda.has("progress", item.call)
            for item in speech.items
        ):
            self._flow.end_speech(Ending.NEWER_PROGRESS)
        elif speech.is_blank_answer:
            self._fail(speech, SILENT, Ending.EMPTY)
            if not self._agenda.has_news:
                self._agenda.remarks.append(stock_replies.NO_REPLY)
        elif speech.generated and not speech.seconds and not speech.held_requests:
            self._flow.end_speech(Ending.CALLED_INSTEAD if speech.made_calls else Ending.EMPTY)
        elif not speech.generated and now >= speech.grew_at + ENGINE_PATIENCE:
            self._fail(speech, STALLED)

    def _speak_next(self, now: float) -> None:
        agenda, replies = self._agenda, self._replies
        merging = any(now < call.started_at + MERGE_WINDOW for call in self._calls.open)
        if not merging and not agenda.has_news:
            self._turns.admit_typed()
        # Some servers refuse to speak while a call is open, so each branch answers those first.
        if agenda.answer_due:
            agenda.answer_due = False
            self._calls.background(older_than=0)
            replies.begin_answer()
        elif agenda.remarks:
            self._calls.background(older_than=0)
            replies.begin_remark(agenda.remarks.pop(0))
        elif (
            not merging
            and not self._approvals.keeps_others_waiting(now)
            and not self._asking.keeps_others_waiting(now)
            and (items := agenda.take(now))
        ):
            self._calls.background(older_than=0)
            replies.begin_reply(items)

    def _move_gate(self) -> None:
        speech = self._replies.current
        wanted = speech.id if speech and self._floor.is_free else None
        if wanted and wanted != self._gate_open_for:
            self._outbox.send(OpenGate(wanted))
        elif speech and not wanted and self._gate_open_for:
            self._outbox.send(CloseGate())
        self._gate_open_for = wanted

    @property
    def _has_speech_coming(self) -> bool:
        agenda = self._agenda
        waiting = agenda.remarks or self._turns.typed_ahead or agenda.has_news
        return bool(self._replies.current or agenda.answer_due or waiting)

    @property
    def _request_is_dealt_with(self) -> bool:
        """The user's latest request has had its answer, or goes on in the background for long."""
        if self._has_speech_coming or any(q.phase != "aside" for q in self._asking.open.values()):
            return False
        own = (c for c in self._calls.running.values() if c.exchange == self._flow.exchange)
        return all(call.spec.is_long_running or call.is_aside for call in own)

    def _current_state(self) -> State:
        speech = self._replies.current
        if self._floor.dictating:
            return "dictating"
        if self._link != "ready":
            return "starting" if self._link == "starting" else "reconnecting"
        if self._floor.user_speaking:
            return "hearing"
        if speech and speech.started and self._floor.is_free:
            return "speaking"
        if self._has_speech_coming or self._calls.open or not self._floor.is_free:
            return "thinking"
        return "listening" if self._microphone_on else "muted"
