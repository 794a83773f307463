"""Promises 1 to 8 and 11 to 13 under seeded interleavings. 9 and 10 are not the conductor's."""

import os

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from meanwhile.core.conductor import facts
from meanwhile.core.conductor.commands import AnswerCall
from meanwhile.core.question import Question
from meanwhile.core.tool_spec import WayBack
from tests.agent.core.conductor.referee import (
    CANCELS,
    CORRECTION,
    DISMISSALS,
    INVENTED,
    UNDO,
    Referee,
)

INTERLEAVINGS = 1_000
WORDS = st.sampled_from(["Run along", "", None, "mm-hm", "what's running", *DISMISSALS, *CANCELS])
NAMES = st.sampled_from(
    ["back_up", "add", "scan", "unknown", "job", "pay", "read_page", "send", "note", "wipe"]
)
CERTAINTIES = st.sampled_from(["sure", "exact", "unsure", "doubtful"])
ARGUMENTS = st.sampled_from(["{}", '{"n": 1}', '{"n": 2}', '{"room": "kit', "[1]"])
SHARES = st.sampled_from([1, 0.3, 0.79, 0.8])
QUESTIONS = st.sampled_from(
    [Question("Which?", ("main", "dev")), Question("Where?", ("main", "prod")), Question("Title?")]
)
ANSWERS = st.sampled_from(
    [
        "main",
        "dev",
        "prod",
        "the first",
        "Fix it",
        "What is it?",
        "no",
        "yes",
        "stop",
        "what's running",
    ]
)
PICK = st.integers(0, 5)


def when(condition):
    return precondition(lambda machine: condition(machine.world))


def generating(world):
    return world.speech and not world.speech.generated


def may_request(world):
    """While a question is put, a request could be its answer. `user_answers` covers that."""
    return not world.user_has_floor and world.link_ready and not world.asked.get(world.being_asked)


def pick(items, index):
    return list(items)[index % len(items)]


class Conversation(RuleBasedStateMachine):
    finished = 0

    @initialize(truncates=st.booleans(), ends_calmly=st.booleans(), name=NAMES)
    def begin(self, truncates, ends_calmly, name):
        self.world, self.ends_calmly = Referee(truncates), ends_calmly
        self.requests = []
        self.world.start(name)

    @when(lambda world: not world.user_speaking)
    @rule()
    def user_starts(self):
        self.world.user_starts()

    @when(lambda world: world.user_speaking)
    @rule()
    def user_stops(self):
        self.world.feed(facts.UserStopped(self.world.turn))

    @when(lambda world: world.transcript_due)
    @rule(text=WORDS)
    def transcript_comes(self, text):
        self.world.feed(facts.Transcribed(self.world.turn, text))

    @when(lambda world: world.user_speaking and world.turn > 1)
    @rule(text=WORDS)
    def earlier_transcript_comes_late(self, text):
        self.world.feed(facts.Transcribed(self.world.turn - 1, text))

    @rule(text=WORDS)
    def user_types(self, text):
        self.world.feed(facts.UserTyped(text or ""))

    @when(lambda world: world.must_ask | world.guesses)
    @rule(how=st.sampled_from(["voice", "keyboard", "remote", "click"]), index=PICK)
    def someone_says_yes(self, how, index):
        world = self.world
        if how == "click":
            world.feed(world.click(pick(sorted(world.must_ask | world.guesses), index), index != 1))
        elif how == "voice":
            world.user_says("yes")
        else:
            world.feed(facts.UserTyped("yes", remote=how == "remote"))

    @when(lambda world: "job" in world.names.values())
    @rule(index=PICK, name=st.sampled_from(["send", "read_page", "pay"]), again=st.booleans())
    def job_takes_a_step(self, index, name, again):
        jobs = [call_id for call_id, tool in self.world.names.items() if tool == "job"]
        self.world.step(pick(jobs, index), name, again)

    @rule(name=st.sampled_from(["add", "send"]))
    def scheduled_call_is_due(self, name):
        call_id = f"due_{len(self.world.scheduled)}"
        self.world.feed(facts.CallOrdered(call_id, name, {}, by="schedule"))

    @rule(index=PICK, button=st.sampled_from(["stop", "cancel", "replay"]))
    def user_presses(self, index, button):
        world = self.world
        ended = sorted(world.started - world.running.keys())
        if button == "cancel" and world.running:
            world.feed(facts.CancelPressed(pick(world.running, index)))
        elif button == "replay" and ended:
            world.feed(facts.ReplayPressed(pick(ended, index)))
        else:
            world.feed(facts.StopPressed())

    @when(may_request)
    @rule(name=NAMES, arguments=ARGUMENTS)
    def user_asks_for_a_call(self, name, arguments):
        self.world.start(name, arguments)

    @when(generating)
    @rule(name=NAMES, arguments=ARGUMENTS | st.just(INVENTED), certainty=CERTAINTIES)
    def model_calls(self, name, arguments, certainty):
        self.requests.append(self.world.model_calls(name, arguments, certainty=certainty))

    @when(may_request)
    @rule(name=NAMES, certainty=CERTAINTIES, typed=st.booleans(), says_yes=st.booleans())
    def model_guesses(self, name, certainty, typed, says_yes):
        world = self.world
        world.feed(facts.UserTyped("Run it")) if typed else world.user_says("Run it")
        if generating(world):
            world.model_calls(name, INVENTED if says_yes else "{}", certainty=certainty)
        if generating(world):
            world.model_finishes()
        if says_yes and world.gate:
            world.speak_through()
            world.user_says("yes")

    @when(may_request)
    @rule(then=st.sampled_from(["nothing", "undo", "correct"]), has_way_back=st.booleans())
    def user_makes_a_change(self, then, has_way_back):
        world = self.world
        earlier = world.start("note", {"n": len(world.names)}, certainty="exact")
        if earlier in world.running:
            world.end(earlier, way_back=WayBack("erase", {"n": earlier}) if has_way_back else None)
        if then == "undo":
            world.user_says(UNDO)
        elif then == "correct":
            world.user_says(CORRECTION)
            if world.standing.get(earlier):
                world.replaces["correction_of_" + earlier] = earlier
            speech_id, call_id = world.speech.id, "correction_of_" + earlier
            arguments = f'{{"for": "{earlier}"}}'
            world.feed(facts.ToolRequested(speech_id, call_id, "note", arguments, "exact"))

    @when(lambda world: world.standing)
    @rule(how=st.sampled_from(["voice", "keyboard", "click"]), index=PICK)
    def user_undoes(self, how, index):
        world = self.world
        if how == "click":
            world.feed(facts.UndoPressed(pick(sorted(world.started), index)))
        else:
            world.user_says(UNDO) if how == "voice" else world.feed(facts.UserTyped(UNDO))

    @rule(index=PICK)
    def request_comes_again_or_late(self, index):
        if self.requests and index:
            self.world.feed(pick(self.requests, index))
        else:
            self.world.model_calls("add", speech_id="speech_long_gone")

    @when(generating)
    @rule(speaks=st.booleans(), finishes=st.booleans())
    def model_goes_on(self, speaks, finishes):
        if speaks:
            self.world.model_speaks()
        if finishes and generating(self.world):
            self.world.model_finishes()

    @when(generating)
    @rule(temporary=st.booleans())
    def engine_fails(self, temporary):
        speech_id = self.world.speech.id
        if temporary:
            self.world.feed(facts.LinkChanged("reconnecting"))
        if self.world.speech and self.world.speech.id == speech_id:
            self.world.feed(facts.SpeechFailed(speech_id, "It broke.", temporary))

    @when(lambda world: not world.link_ready)
    @rule()
    def link_returns(self):
        self.world.feed(facts.LinkChanged("ready"))

    @when(lambda world: world.gate)
    @rule(share=SHARES)
    def speech_is_made_and_played(self, share):
        self.world.speak_through(share)

    @when(lambda world: world.gate and world.speech.seconds)
    @rule(share=SHARES, audible=st.booleans())
    def speaker_plays(self, share, audible):
        speech = self.world.speech
        if audible or speech.played or not speech.generated:
            self.world.play(share)
        else:
            self.world.feed(facts.PlaybackEnded(speech.id, audible=False))

    @when(lambda world: world.running)
    @rule(index=PICK, step=st.integers(0, 9), then_wait=st.sampled_from([0, 6]))
    def call_progresses(self, index, step, then_wait):
        self.world.feed(facts.CallProgressed(pick(self.world.running, index), f"Step {step}"))
        self.world.wait(then_wait)

    @when(lambda world: world.running)
    @rule(index=PICK, how=st.sampled_from(["done", "error", "cancelled", "misuse"]))
    def call_ends(self, index, how):
        status = "error" if how == "misuse" else how
        self.world.end(pick(self.world.running, index), status, misuse=how == "misuse")

    @rule(seconds=st.sampled_from([0.2, 1, 6, 31, 200]))
    def time_passes(self, seconds):
        self.world.wait(seconds)

    def teardown(self):
        if hasattr(self, "world"):
            if self.ends_calmly:
                self.world.check_all_told()
            self.world.check_shutdown()
            type(self).finished += 1


class Questioning(Conversation):
    """Two calls have asked. The rules about guesses and replays make room for answers."""

    finished = answered = 0
    model_guesses = user_makes_a_change = request_comes_again_or_late = None
    earlier_transcript_comes_late = job_takes_a_step = None

    @initialize(truncates=st.booleans(), first=QUESTIONS, second=QUESTIONS, share=SHARES)
    def begin(self, truncates, first, second, share):
        world = self.world = Referee(truncates)
        self.ends_calmly, self.requests = truncates, []
        calls = [world.start(name) for name in ("back_up", "note")]
        for call_id, question in zip(calls, (first, second), strict=True):
            world.feed(facts.CallAsked(call_id, question))
        world.wait(1)
        world.speak_through(share)

    @when(lambda world: world.running)
    @rule(index=PICK, question=QUESTIONS | st.none(), share=SHARES, text=ANSWERS | st.none())
    def tool_asks_or_stops_asking(self, index, question, share, text):
        world = self.world
        world.feed(facts.CallAsked(pick(world.running, index), question))
        if text and world.gate:
            world.speak_through(share)
            world.user_says(text)

    @when(lambda world: world.asked_ids)
    @rule(how=st.sampled_from(["voice", "keyboard", "click"]), text=ANSWERS, index=PICK)
    def user_answers(self, how, text, index):
        world = self.world
        if how == "click":
            world.feed(facts.AnswerPressed(pick(world.asked_ids.values(), index)[0], text))
        else:
            world.user_says(text) if how == "voice" else world.feed(facts.UserTyped(text))

    @rule()
    def user_walks_away(self):
        self.world.wait(700)

    def teardown(self):
        super().teardown()
        if hasattr(self, "world"):
            Questioning.answered += any(
                type(o) is AnswerCall and o.text for o in self.world.outputs
            )


def run(machine, interleavings):
    phases = [Phase.generate] + ([] if "MEANWHILE_MUTANT" in os.environ else [Phase.shrink])
    run_state_machine_as_test(
        seed(2026)(machine),
        settings=settings(
            max_examples=interleavings,
            stateful_step_count=40,
            deadline=None,
            database=None,
            phases=phases,
            report_multiple_bugs=False,
            suppress_health_check=list(HealthCheck),
        ),
    )
    assert machine.finished >= interleavings


@pytest.mark.timeout(300)
def test_the_promises_hold_in_any_order_of_events():
    run(Conversation, INTERLEAVINGS)


@pytest.mark.timeout(300)
def test_questions_get_their_own_answers_in_any_order_of_events():
    run(Questioning, INTERLEAVINGS // 3)
    assert Questioning.answered >= INTERLEAVINGS // 30
