"""A world that keeps its own books, and holds each of the conductor's outputs to the promises."""

from collections import Counter

from meanwhile.core.conductor import commands, facts
from meanwhile.core.events import (
    AssistantSaid,
    ToolCallStarted,
    ToolCallUpdated,
    ToolExecutionUpdated,
    ToolReplyUpdated,
)
from meanwhile.core.model_history import AssistantWords, CallAnswer, ModelCall, Note, UserWords
from tests.agent.core.conductor.world import World
from tests.support.promises import check_ends_once

DISMISSALS = ("stop", "thanks", "cancel that")
CANCELS = ("cancel that", "cancel the backup")
UNDO = "undo that"
CORRECTION = "No, I meant this"
INVENTED = '{"n": 97}'  # a prime, which no change of unit makes of another number
CHANGES = ("add", "back_up", "scan", "pay", "send", "note", "wipe")


class Referee(World):
    def __init__(self, truncates):
        self.truncates = truncates
        self.user_speaking = False
        self.transcript_due = None
        self.link_ready = False
        self.requested, self.started, self.misused = set(), set(), set()
        self.answers = Counter()
        self.model_calls_made = set()
        self.owed = set()
        """Ended calls whose result the user has yet to hear."""
        self.tries = Counter()
        self.newest_progress, self.progress_told_at = {}, {}
        self.reply = self.last_speech = None
        self.notes_due = 0
        self.steps, self.answered_steps = set(), Counter()
        self.requested_steps, self.doubtful, self.must_ask = set(), set(), set()
        self.has_outside_text = self.spoke_over = False
        self.names = {}
        self.scheduled = set()
        self.question_heard = None
        """The call that the latest speech asked about, if that was played to its end."""
        self.ended = set()
        self.requests_said, self.was_typed, self.lacks_transcript = [], False, False
        self.asked_by_typing, self.guesses, self.dropped = set(), set(), set()
        self.standing = {}
        """The changes that have begun and are not taken back, each with its way back."""
        self.undoing, self.replaces = {}, {}
        self.approved, self.typed = set(), set()
        self.asked, self.asked_ids, self.told = {}, {}, set()
        """The open questions of tools, their updates, and those that the user has heard any of."""
        self.being_asked = None
        """The call whose question is the latest speech."""
        super().__init__(truncates)

    @property
    def user_has_floor(self):
        awaited = self.transcript_due is not None and self.now < self.transcript_due
        return self.user_speaking or awaited

    def feed(self, fact):
        self._note(fact)
        undo_is_due = _words(fact) == UNDO and self._can_undo_now
        ways_back = len(self.undoing)
        could_answer = bool(self.asked.get(self.being_asked))
        super().feed(fact)
        if undo_is_due:
            assert len(self.undoing) == ways_back + 1, "13: the last change is undone"
        if isinstance(fact, facts.ShuttingDown):
            return
        assert self.notes_due == 0, "7: the model is told how far the user heard"
        if self.user_has_floor:
            assert self.gate is None, "3: nothing plays while the user speaks"
        elif self.speech:
            assert self.gate == self.speech.id, "4: speech goes on when the user is done"
        asked = isinstance(fact, facts.Transcribed) and (fact.text or "").startswith("Run")
        if asked and not could_answer and self.link_ready and not self.user_has_floor:
            request = self.speech and self.speech.request
            assert isinstance(request, commands.Answer), "4: speech never waits for a tool"
        if (
            self.gate
            and self.reply
            and self.reply.kind in ("holding", "progress")
            and not self.speech.played
        ):
            assert not self.ended & set(self.reply.call_ids), "5: nothing stale starts"

    @property
    def _last_change(self):
        going = {change for call_id, change in self.undoing.items() if call_id not in self.ended}
        cancelled = {
            call_id for call_id in self.running if commands.CancelCall(call_id) in self.outputs
        }
        standing = [call_id for call_id in self.standing if call_id not in going]
        return None if cancelled & set(standing) else next(reversed(standing), None)

    @property
    def _can_undo_now(self):
        is_calm = self.conductor.is_idle and self.ended == self.names.keys()
        return is_calm and self.standing.get(self._last_change) is not None

    def _note_request(self, request):
        answers = self.speech and isinstance(self.speech.request, commands.Answer)
        said = self.requests_said[-1:] if answers else self.requests_said
        is_named = any(request.name in words for words in said)
        invented = request.arguments == INVENTED and not self.lacks_transcript
        if answers and self.was_typed:
            self.asked_by_typing.add(request.call_id)
        if request.certainty == "doubtful":
            self.dropped.add(request.call_id)
        elif request.certainty != "exact" and request.name in CHANGES:
            if request.certainty == "unsure" or request.name == "wipe" or invented:
                self.guesses.add(request.call_id)
            if self.has_outside_text and not is_named:
                self.must_ask.add(request.call_id)

    def _note(self, fact):
        if isinstance(fact, facts.Transcribed) and fact.text is None:
            self.was_typed, self.lacks_transcript = False, True
        match fact:
            case facts.UserStarted():
                sounding = bool(self.speech and self.speech.played)
                self.spoke_over = sounding or (self.spoke_over and self.user_has_floor)
                self.user_speaking, self.transcript_due = True, None
            case facts.UserStopped():
                self.user_speaking, self.transcript_due = False, self.now + 30
            case facts.Transcribed(turn) if turn == self.turn:
                self.transcript_due = None
            case facts.CallAsked(call_id, question) if (
                commands.CancelCall(call_id) not in self.outputs
            ):
                self.asked[call_id] = question
                self.told.discard(call_id)
            case facts.PlaybackMoved() | facts.PlaybackEnded() if self.being_asked:
                self.told.add(self.being_asked)
            case facts.UserTyped(text):
                self.typed.add(text)
            case facts.LinkChanged(link):
                self.link_ready = link == "ready"
            case facts.ToolRequested(call_id=call_id) if call_id not in self.requested:
                self.requested.add(call_id)
                self._note_request(fact)
            case facts.CallOrdered(call_id=call_id):
                self.scheduled.add(call_id)
            case facts.StepRequested(call_id=call_id):
                self.requested_steps.add(call_id)
                if fact.may_have_run and fact.name != "read_page":
                    self.doubtful.add(call_id)
            case facts.ReplayPressed(call_id) if call_id not in self.owed:
                self.owed.add(call_id)
                self.tries[call_id] = 1

    def check(self, fact, output):
        match output:
            case commands.Answer() | commands.Say() | commands.Report():
                assert self.speech is None, "3: one piece of speech at a time"
                assert not self.user_has_floor, "3: no reply starts while the user speaks"
                assert self.link_ready
                self._check_merged(output)
                self.question_heard = None
                asks = (
                    self.reply
                    and self.reply.speech_id == output.speech_id
                    and self.reply.kind == "question"
                )
                self.being_asked = self.reply.call_ids[0] if asks else None
                assert not asks or self.asked.get(self.being_asked), "5: no stale question is put"
                assert self.answers.keys() == self.model_calls_made, "1: no call is left open"
            case commands.EndSpeech(speech_id):
                assert speech_id == self.speech.id
                self.last_speech = self.speech
                self.notes_due += not output.complete and not self.truncates
            case commands.StartCall():
                self._check_start(fact, output)
            case commands.AnswerCall(call_id, text):
                self._check_answer(fact, call_id, text)
            case commands.StepEnded(call_id):
                self.answered_steps[call_id] += 1
            case commands.CancelCall(call_id):
                self.asked.pop(call_id, None)
                asked = isinstance(fact, facts.CancelPressed) or _words(fact) in CANCELS
                orphaned = call_id in self.steps and isinstance(fact, facts.CallEnded)
                taken_back = _words(fact) == UNDO or isinstance(fact, facts.UndoPressed)
                corrected = CORRECTION in self.requests_said or UNDO in self.typed
                asked |= call_id == self.being_asked and _words(fact) == "no"
                assert asked or orphaned or taken_back or corrected, (
                    "4: interrupting cancels no tool"
                )
            case ToolExecutionUpdated(update=ToolCallStarted() as call):
                self._note_start(fact, call)
            case commands.Remember(entry):
                self._check_entry(fact, entry)
            case AssistantSaid(text=text):
                self._check_heard(fact, text)
            case ToolExecutionUpdated(update=ToolCallUpdated() as update):
                self._note_update(fact, update)
            case ToolExecutionUpdated(update=ToolReplyUpdated(status="scheduled") as reply):
                self._check_scheduled(fact, reply)
            case ToolExecutionUpdated(update=ToolReplyUpdated() as reply):
                self._check_ended(fact, reply)

    def _check_answer(self, fact, call_id, text):
        question = self.asked.pop(call_id)
        if text is None:
            assert self.now >= self.asked_ids[call_id][1] + 600, "a question is not lost"
        elif isinstance(fact, facts.AnswerPressed):
            assert fact.update_id == self.asked_ids[call_id][0], "a click answers its own question"
        elif call_id != self.being_asked or call_id not in self.told:
            fitting = [each for each in self.asked.values() if each and text in each.choices]
            assert text == _words(fact), "only a choice answers a question that is not being put"
            assert text in question.choices
            assert not fitting or isinstance(fact, facts.Transcribed), "answers are not mixed up"
        assert text is None or text in (question.choices or [text])
        assert _words(fact) not in ("stop", "what's running", UNDO, *CANCELS), (
            "an order is no answer"
        )

    def _note_start(self, fact, call):
        assert call.call_id not in self.dropped, "12: a doubtful call is dropped"
        self.names[call.call_id] = call.name
        if call.undoes:
            self._check_undo(fact, call)
        if call.parent_id:
            self.steps.add(call.call_id)
        by_model = call.call_id in self.requested
        risky = call.name == "send" and self.has_outside_text and not by_model
        if risky or call.name == "pay" or call.call_id in self.doubtful:
            self.must_ask.add(call.call_id)

    def _check_undo(self, fact, call):
        way_back = self.standing.get(call.undoes)
        assert way_back, "13: a change is undone once, and only by its own way back"
        assert (call.name, call.arguments) == (way_back.tool, way_back.arguments)
        if _words(fact) == UNDO:
            assert self._last_change in (call.undoes, None), "13: no older change is undone"
        self.undoing[call.call_id] = call.undoes

    def _check_start(self, fact, call):
        if call.name in CHANGES and call.call_id not in self.scheduled:
            self.standing[call.call_id] = None
        if earlier := self.replaces.get(call.call_id):
            tried = [call_id for call_id, change in self.undoing.items() if change == earlier]
            assert self.ended & set(tried), "13: a correction first undoes what it corrects"
        assert call.call_id not in self.started, "8: a replayed request runs nothing"
        self.started.add(call.call_id)
        for other in self.running.keys() - self.steps:
            by_model = self.requested >= {call.call_id, other}
            is_twin = by_model and self.running[other] == (call.name, call.arguments)
            assert not is_twin or commands.CancelCall(other) in self.outputs, "8: no repeat"
        if call.call_id in self.guesses:
            assert self._approves(fact, call.call_id), "12: a guess needs a yes"
        if call.call_id in self.must_ask:
            assert self._approves(fact, call.call_id), "11: only the user approves"

    def _approves(self, fact, call_id):
        was_asked = self.question_heard == call_id
        if call_id in self.approved:  # a correction may have waited for its turn
            return True
        only_a_guess = call_id not in self.must_ask and self.names[call_id] != "wipe"
        if fact in (facts.UserTyped("yes"), facts.UserTyped("yes", remote=only_a_guess)):
            return was_asked or (self.reply.kind, self.reply.call_ids) == ("approval", (call_id,))
        if isinstance(fact, facts.Transcribed):
            by_voice = call_id not in self.asked_by_typing | self.scheduled
            return fact.text == "yes" and was_asked and by_voice and not self.spoke_over
        return isinstance(fact, facts.ApprovalPressed) and fact == self.click(call_id)

    def _check_entry(self, fact, entry):
        match entry:
            case ModelCall(call_id):
                self.model_calls_made.add(call_id)
            case CallAnswer(call_id):
                self.answers[call_id] += 1
            case AssistantWords(text=text) if text:
                self._check_heard(fact, text)
            case UserWords(text, typed, handled=False):
                self.requests_said.append(text)
                self.was_typed = typed
            case Note(undone=None):
                self.notes_due -= 1

    def _check_heard(self, fact, text):
        speech = self.last_speech
        assert speech.text.startswith(text)
        if not isinstance(fact, facts.PlaybackEnded):
            share = speech.played / speech.seconds
            assert len(text) <= len(speech.text) * share, "7: only what was heard is kept"

    def _note_update(self, fact, update):
        came_from_tool = isinstance(fact, facts.CallProgressed | facts.CallAsked | facts.CallEnded)
        if came_from_tool and self.names[fact.call_id] == "read_page":
            self.has_outside_text = True
        needs_yes = update.call_id in self.must_ask | self.guesses
        if needs_yes and update.status == "running" and self._approves(fact, update.call_id):
            self.approved.add(update.call_id)
        if update.reason == "question":
            self.asked_ids[update.call_id] = update.id, self.now
        if update.is_terminal:
            self.asked.pop(update.call_id, None)
        if not update.is_terminal:
            self.newest_progress[update.call_id] = update.id
            return
        self.ended.add(update.call_id)
        if update.status != "done":
            self.standing.pop(update.call_id, None)
        elif update.call_id in self.undoing:
            del self.standing[self.undoing[update.call_id]]
        elif update.call_id in self.standing:
            self.standing[update.call_id] = fact.way_back
        if update.call_id not in self.steps:
            self.owed.add(update.call_id)
        unreadable = update.status == "error" and update.call_id not in self.started
        if unreadable or getattr(fact, "misuse", False):
            self.misused.add(update.call_id)

    def _check_merged(self, request):
        reply = self.reply
        if reply and reply.speech_id == request.speech_id and reply.kind in ("result", "alert"):
            due = self.owed & self.scheduled or self.owed
            assert due == set(reply.call_ids), "3 and 6: all waiting results merge"

    def _check_scheduled(self, fact, reply):
        self.reply, self.outer_reply = reply, self.reply
        if reply.kind in ("result", "alert"):
            assert self.owed >= set(reply.call_ids), "6: what was heard is not said again"
        if reply.kind == "progress":
            newest = tuple(self.newest_progress[call_id] for call_id in reply.call_ids)
            assert reply.update_ids == newest, "5: newer progress replaces older"
            for call_id in reply.call_ids:
                since = self.now - self.progress_told_at.get(call_id, 0)
                assert since >= 10, "5: progress is spoken sparingly"
                self.progress_told_at[call_id] = self.now

    def _check_ended(self, fact, reply):
        spoken = self.last_speech is not None and self.last_speech.id == reply.speech_id
        speech = self.last_speech if spoken else None
        self.reply = None if spoken else self.outer_reply
        played = speech.played if speech else 0
        assert (reply.status == "skipped") == (played == 0), "2: the status is true"
        whole = speech and speech.generated and played == speech.seconds
        assert reply.status != "completed" or whole, "2: completed means played to its end"
        heard = bool(played and speech.generated and played >= 0.8 * speech.seconds)
        assert reply.heard == heard
        if reply.kind == "approval" and isinstance(fact, facts.PlaybackEnded):
            [self.question_heard] = reply.call_ids
        if reply.kind in ("result", "alert"):
            for call_id in reply.call_ids:
                if heard or self._is_given_up(fact, reply, call_id, played):
                    self.owed.discard(call_id)
            assert reply.will_retry == bool(self.owed & set(reply.call_ids)), "6: second offers"

    def _is_given_up(self, fact, reply, call_id, played):
        if isinstance(fact, facts.ShuttingDown) or reply.reason == "no speaker":
            return True
        if reply.reason == "it was undone":
            return call_id in self.standing
        if reply.reason == "nothing to tell":
            return CORRECTION in self.requests_said or _words(fact) == CORRECTION
        if reply.reason == "dismissed":
            assert _dismisses(fact)
            return bool(played or self.tries[call_id])
        if reply.reason == "the model made another call first":
            return call_id in self.misused
        failed = reply.reason in ("the engine failed", "the model said nothing")
        self.tries[call_id] += bool(failed or (played and reply.reason != "the connection dropped"))
        return self.tries[call_id] >= 2

    def check_all_told(self):
        """Let the user fall silent and everything finish. Nothing may be left owing."""
        if self.user_speaking:
            self.feed(facts.UserStopped(self.turn))
        self.feed(facts.Transcribed(self.turn, ""))
        self.feed(facts.LinkChanged("ready"))
        for _ in range(200):
            if self.running:
                self.end(next(iter(self.running)))
            elif self.speech:
                self.speak_through()
            elif self.conductor.deadline is not None:
                self.wait(self.conductor.deadline - self.now)
            else:
                break
        assert self.conductor.is_idle
        assert not self.owed, "6: no result is lost"

    def check_shutdown(self):
        self.feed(facts.ShuttingDown())
        check_ends_once(self.events)
        assert self.answers == Counter(self.requested), "1: each call has exactly one answer"
        assert self.answered_steps == Counter(self.requested_steps), "1: and so has each step"


def _words(fact):
    return fact.text if isinstance(fact, facts.Transcribed | facts.UserTyped) else None


def _dismisses(fact):
    return isinstance(fact, facts.StopPressed) or _words(fact) in DISMISSALS
