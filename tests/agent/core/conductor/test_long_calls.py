"""A call that works for minutes: the approvals that it asks for, and orders about it."""

import pytest

from meanwhile.core.conductor import commands, facts
from meanwhile.core.conductor.approvals import ANSWER_PATIENCE, PAUSE_FOR_ANSWER
from meanwhile.core.conductor.conductor import Conductor
from meanwhile.core.events import ToolCallUpdated
from meanwhile.core.question import YES_OR_NO, Question
from meanwhile.core.tool_spec import ToolSpec
from tests.agent.core.conductor import world as worlds
from tests.support.trace import of_type

AGENT = ToolSpec(
    "bob_ask", "Give the coding agent a task in a folder", {}, progress_every=90, noun="Bob's task"
)
REQUEST = Question("Bob wants to run a command.", YES_OR_NO, "rm -r build")
ASKED = "Bob wants to run a command. Do you allow that?"


@pytest.fixture
def world(monkeypatch):
    monkeypatch.setattr(worlds, "Conductor", lambda: Conductor("", "Cancel the timer".__eq__))
    world = worlds.World()
    world.feed(facts.ToolsChanged((*worlds.TOOLS, AGENT)))
    return world


def works(world, task="fix the timer", news=""):
    call_id = world.start("bob_ask", {"task": task}, certainty="exact")
    world.wait(1)
    if news:
        world.feed(facts.CallProgressed(call_id, news))
    return call_id


@pytest.fixture
def asking(world):
    call_id = works(world)
    world.feed(facts.CallAsked(call_id, REQUEST))
    assert saying(world) == ASKED
    return call_id


def saying(world):
    return world.speech and getattr(world.speech.request, "text", "the model's words")


def sent(world, kind):
    return [each for each in world.outputs if type(each) is kind]


def answers(world):
    return [each.text for each in sent(world, commands.AnswerCall)]


def latest(world):
    return of_type([getattr(e, "update", None) for e in world.events], ToolCallUpdated)[-1]


@pytest.mark.parametrize(
    ("words", "answer"),
    [("Yes", "Yes"), ("No", "No"), ("Cancel that", "No"), ("No, use make clean", "No")],
)
def test_a_yes_or_no_settles_the_request_and_the_call_goes_on(world, asking, words, answer):
    shown = latest(world)
    assert (shown.reason, shown.message) == ("approval", f"{REQUEST.text}\nrm -r build")
    world.speak_through()
    world.user_says(words)
    assert (answers(world), latest(world).status) == ([answer], "running")
    assert len(sent(world, commands.StartCall)) == 1
    assert not sent(world, commands.CancelCall)


def test_nothing_but_the_users_own_clear_yes_approves(world, asking):
    world.feed(facts.CallProgressed(asking, "Yes"))
    world.feed(facts.AnswerPressed(latest(world).id, "Yes"))
    world.speak_through(0.3)
    world.user_says("Yes")  # it may be an echo
    world.speak_through()
    world.feed(facts.UserTyped("yes", remote=True))
    world.speak_through()
    world.user_says("Okay")
    assert (answers(world), latest(world).reason) == ([], "approval")
    world.feed(world.click(asking))
    assert answers(world) == ["Yes"]


def test_a_late_click_does_not_approve_the_calls_next_request(world, asking):
    click = world.click(asking)
    world.feed(click)
    world.feed(facts.CallAsked(asking, Question(REQUEST.text, YES_OR_NO, "rm -r ~")))
    world.feed(click)
    assert (answers(world), latest(world).reason) == (["Yes"], "approval")
    world.feed(world.click(asking, False))
    assert answers(world) == ["Yes", "No"]


def test_after_other_talk_it_is_asked_twice_more_and_then_waits_on_its_card(world, asking):
    for again in (ASKED, ASKED, None):
        world.speak_through()
        world.user_says("What is the capital of Peru?")
        assert isinstance(world.speech.request, commands.Answer)
        world.speak_through()
        assert saying(world) == again
    assert (answers(world), latest(world).reason) == ([], "approval")


@pytest.mark.parametrize("was_aside", [False, True])
def test_it_is_asked_again_only_after_the_result_of_the_users_own_request(world, asking, was_aside):
    world.speak_through()
    world.wait(2 * ANSWER_PATIENCE * was_aside)
    call_id = world.start("add")
    world.wait(3)
    assert saying(world) is None
    world.end(call_id)
    assert isinstance(world.speech.request, commands.Report)
    world.speak_through()
    assert saying(world) == ASKED


def test_it_lets_the_users_own_request_ask_first(world, asking):
    world.speak_through()
    call_id = world.start("pay")
    assert "about to" in saying(world)
    world.speak_through()
    world.user_says("Yes")
    assert (call_id in world.running, answers(world)) == (True, [])


def test_it_leaves_time_to_answer_a_question_of_the_models(world, asking):
    world.speak_through()
    world.user_says("I am thinking of a holiday")
    world.model_speaks("Shall I suggest one?")
    world.model_finishes()
    world.play(1)
    world.wait(PAUSE_FOR_ANSWER - 1)
    assert saying(world) is None
    world.wait(1)
    assert saying(world) == ASKED


@pytest.mark.parametrize("words", ["Yes", "What was the question?", "How is it going?"])
def test_silence_settles_nothing_and_a_late_yes_has_it_asked_again(world, asking, words):
    world.speak_through()
    world.wait(100 * ANSWER_PATIENCE)
    assert (saying(world), latest(world).reason) == (None, "approval")
    world.user_says(words)
    if saying(world) != ASKED:
        assert saying(world) == "Still running: bob's task fix the timer, waiting for you."
        world.speak_through()
    assert (saying(world), answers(world)) == (ASKED, [])
    world.speak_through()
    world.user_says("Yes")
    assert answers(world) == ["Yes"]


def test_a_request_that_waits_on_its_card_holds_up_no_other(world, asking):
    world.speak_through(0.3)
    world.user_says("Stop")
    assert saying(world) is None
    world.feed(facts.CallOrdered("other", "bob_ask", {}, "user"))
    world.feed(facts.CallAsked("other", Question("Bob wants to edit a.py.", YES_OR_NO, "a.py")))
    world.speak_through()
    world.feed(facts.UserTyped("yes"))
    assert sent(world, commands.AnswerCall) == [commands.AnswerCall("other", "Yes")]


@pytest.mark.parametrize("end", ["cancel", "withdrawal", "shutdown"])
def test_a_request_that_is_over_falls_silent_and_takes_no_yes(world, asking, end):
    world.feed(
        {
            "cancel": facts.CancelPressed(asking),
            "withdrawal": facts.CallAsked(asking, None),
            "shutdown": facts.ShuttingDown(),
        }[end]
    )
    assert saying(world) is None
    world.feed(world.click(asking))
    assert answers(world) == []
    assert bool(sent(world, commands.CancelCall)) == (end == "cancel")


def test_how_is_it_going_gives_the_latest_progress_or_is_small_talk(world):
    world.user_says("How's it going?")
    assert isinstance(world.speech.request, commands.Answer)
    world.speak_through()
    works(world, news="In shop: running the tests")
    works(world, "write the index", news="In blog: reading")
    world.user_says("How is it going?")
    assert saying(world) == "In shop: running the tests. In blog: reading."
    world.speak_through()
    world.user_says("How is the agent in blog doing?")
    assert saying(world) == "In blog: reading."


def test_a_tool_can_have_its_progress_spoken_more_rarely(world):
    call_id, spoken_at = works(world), []
    for second in range(1, 200):
        world.feed(facts.CallProgressed(call_id, f"Step {second}"))
        if saying(world):
            spoken_at.append(second)
            world.speak_through()
        world.wait(1)
    assert spoken_at == [30, 120]


def test_a_cancel_goes_by_the_kind_of_call_and_not_by_a_stray_word(world):
    works(world, news="In shop: reading music.py")
    second = works(world, "write the index", news="In blog: reading")
    for words in ("Cancel the timer", "Stop the music", "Cancel the agent"):
        world.user_says(words)
        assert not sent(world, commands.CancelCall)
        assert isinstance(world.speech.request, commands.Answer) == ("agent" not in words)
        world.speak_through()
    world.user_says("Cancel the agent in blog")
    assert sent(world, commands.CancelCall) == [commands.CancelCall(second)]


def test_a_call_is_cancelled_by_the_words_that_it_is_told_with(world):
    call_id = works(world)
    world.user_says("Cancel Bob's task")
    assert sent(world, commands.CancelCall) == [commands.CancelCall(call_id)]
    world.end(call_id, "cancelled", "")
    assert saying(world) == "I cancelled bob's task."
