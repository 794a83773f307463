"""A tool's question: when it is put, and which words answer it."""

import pytest

from meanwhile.core.conductor import commands, facts, stock_replies
from meanwhile.core.conductor.asking import QUESTION_PATIENCE
from meanwhile.core.events import ToolCallUpdated
from meanwhile.core.question import YES_OR_NO, Question
from tests.agent.core.conductor.shop import Shop
from tests.agent.core.conductor.world import World
from tests.support.trace import of_type

BRANCH = Question("Which branch?", ("main", "feature/login-page", "release 2", "dev"))
HALF = Question("Do you mean 8 AM or 8 PM?", ("8 AM", "8 PM"))
TIMER = Question("Which one?", ("the pasta timer", "the 10 minute timer", "both"))
TITLE = Question("What should I call it?")
SURE = Question("Is that all?", YES_OR_NO)
MODEL, AGAIN, CANCELLED, ASIDE = "to the model", "asked again", "cancelled", "set aside"


def asks(world, question, name="ticket_search"):
    call_id = world.start(name, certainty="exact")
    world.feed(facts.CallAsked(call_id, question))
    return call_id


def answers(world):
    return [
        (each.call_id, each.text) for each in world.outputs if type(each) is commands.AnswerCall
    ]


def outcome(world):
    if answers(world):
        return answers(world)[0][1]
    if any(isinstance(each, commands.CancelCall) for each in world.outputs):
        return CANCELLED
    if world.speech is None:
        return ASIDE
    return MODEL if isinstance(world.speech.request, commands.Answer) else AGAIN


@pytest.fixture
def shop():
    return Shop()


@pytest.mark.parametrize(
    ("question", "words", "expected"),
    [
        (BRANCH, "Main.", "main"),
        (BRANCH, "The main branch, please", "main"),
        (BRANCH, "feature login page", "feature/login-page"),
        (BRANCH, "the login one", "feature/login-page"),
        (BRANCH, "Release two", "release 2"),
        (BRANCH, "The second one", "feature/login-page"),
        (BRANCH, "the last", "dev"),
        (BRANCH, "Not main", AGAIN),
        (BRANCH, "Maine", AGAIN),
        (BRANCH, "main and dev", AGAIN),
        (BRANCH, "Yes", AGAIN),
        (BRANCH, "What is on main?", MODEL),
        (BRANCH, "Is it main?", MODEL),
        (BRANCH, "Check out the git branch dev", MODEL),
        (BRANCH, "Tell me a joke", MODEL),
        (BRANCH, "Neither", CANCELLED),
        (BRANCH, "No", CANCELLED),
        (BRANCH, "Never mind", CANCELLED),
        (BRANCH, "Cancel that", CANCELLED),
        (BRANCH, "Hold on", ASIDE),
        (BRANCH, "Stop", ASIDE),
        (HALF, "P.M.", "8 PM"),
        (HALF, "AM", "8 AM"),
        (HALF, "Eight p.m.", "8 PM"),
        (HALF, "8pm", "8 PM"),
        (HALF, "In the evening", "8 PM"),
        (HALF, "Eight", AGAIN),
        (HALF, "9 PM", AGAIN),
        (HALF, "No, make it 9 PM", MODEL),
        (TIMER, "pasta", "the pasta timer"),
        (TIMER, "The ten minute one", "the 10 minute timer"),
        (TIMER, "All of them", "both"),
        (TIMER, "The last one", "the 10 minute timer"),
        (SURE, "Yeah, sure", "Yes"),
        (SURE, "Nope", "No"),
        (Question("Do you mean oat milk?", ("oat milk",)), "Yes", "oat milk"),
        (Question("And now?", ("Continue", "Stop")), "Stop", "Stop"),
        (Question("Which?", ("1.10", "11.0")), "110", AGAIN),
        (TITLE, "Fix the typo in the footer", "Fix the typo in the footer"),
        (TITLE, "Stop the leak", "Stop the leak"),
        (TITLE, "No", "No"),
        (TITLE, "What time is it?", MODEL),
        (TITLE, "Could you dim the lights", MODEL),
        (TITLE, "Start a timer for five minutes", MODEL),
        (TITLE, "Forget it", CANCELLED),
        (TITLE, "Let me think", ASIDE),
        (TITLE, "Stop", ASIDE),
    ],
)
def test_words_answer_it_or_are_about_something_else(shop, question, words, expected):
    asks(shop, question)
    shop.speak_through()
    shop.user_says(words)
    assert outcome(shop) == expected


def test_it_names_the_choices_that_the_question_does_not(shop):
    asks(shop, Question("Which branch?", ("main", "dev")))
    assert shop.saying == "Which branch? main or dev?"


def test_it_comes_back_after_other_talk_and_takes_words_that_the_user_insists_on(shop):
    call_id = asks(shop, TITLE)
    shop.speak_through()
    shop.user_says("Why is it slow?")
    shop.speak_through()
    assert shop.saying == "About ticket search: What should I call it?"
    shop.speak_through()
    shop.user_says("Why is it slow?")
    assert answers(shop) == [(call_id, "Why is it slow?")]


def test_it_does_not_nag_and_can_be_asked_for(shop):
    call_id = asks(shop, TITLE)
    for number in range(5):
        while shop.speech:
            shop.speak_through()
        shop.user_says(f"What is {number} squared?")
    shop.speak_through()
    assert shop.trace.count("question ticket_search completed") == 3
    shop.user_says("What was the question?")
    shop.speak_through()
    shop.user_says("Footer")
    assert answers(shop) == [(call_id, "Footer")]


def test_the_models_own_question_gets_its_answer_first(shop):
    asks(shop, TITLE)
    shop.speak_through()
    shop.user_says("What is the weather?")
    shop.model_speaks("In which city?")
    shop.model_finishes()
    shop.play(1)
    shop.user_says("Oslo")
    assert outcome(shop) == MODEL


def test_after_a_long_silence_only_a_choice_answers_and_in_the_end_nothing(shop):
    title = asks(shop, TITLE)
    shop.speak_through()
    shop.wait(61)
    branch = asks(shop, BRANCH, "list_read")
    shop.speak_through()
    shop.user_says("Stop")
    shop.wait(300)
    assert answers(shop) == []
    shop.user_says("dev")
    while shop.speech:
        shop.speak_through()
    shop.wait(QUESTION_PATIENCE + 100)
    assert answers(shop) == [(branch, "dev"), (title, None)]


def test_words_spoken_over_a_second_question_are_not_taken_if_they_fit_the_first(shop):
    other = Question("Merge into which?", ("main", "stable"))
    asks(shop, BRANCH)
    shop.speak_through()
    second = asks(shop, other, "list_read")
    shop.speak_through(0.3)
    shop.user_says("main")
    assert answers(shop) == []
    shop.speak_through()
    shop.user_says("main")
    assert answers(shop) == [(second, "main")]


def test_its_own_echo_is_no_answer(shop):
    asks(shop, TITLE)
    shop.model_speaks(TITLE.text)
    shop.play(0.5)
    shop.user_says("should I call")
    assert (answers(shop), shop.gate) == ([], shop.speech.id)


def test_a_click_answers_only_the_question_that_it_was_on(shop):
    call_id = asks(shop, BRANCH)
    first = of_type(shop.events, ToolCallUpdated)[-1]
    shop.feed(facts.CallProgressed(call_id, "Still here"))
    shop.feed(facts.AnswerPressed(first.id, "no such branch"))
    shop.feed(facts.AnswerPressed(first.id, "dev"))
    shop.feed(facts.CallAsked(call_id, TITLE))
    shop.feed(facts.AnswerPressed(first.id, "dev"))
    assert (first.reason, first.choices, answers(shop)) == (
        "question",
        BRANCH.choices,
        [(call_id, "dev")],
    )
    assert "Still here" not in [each.message for each in of_type(shop.events, ToolCallUpdated)]


def test_a_yes_for_an_approval_is_not_a_questions_answer(shop):
    asks(shop, SURE)
    shop.speak_through()
    doomed = shop.start("git_delete", {"branch": "old"}, "Delete the git branch old")
    shop.speak_through()
    shop.user_says("Yes")
    assert (doomed in shop.running, answers(shop)) == (True, [])


def test_a_correction_ends_the_call_that_asked(shop):
    first = shop.start("reminder_set", {"text": "run", "when": "8"}, "Remind me to run at 8")
    shop.feed(facts.CallAsked(first, HALF))
    shop.speak_through()
    shop.start("reminder_set", {"text": "run", "when": "9 PM"}, "No, make it 9 PM")
    assert commands.CancelCall(first) in shop.outputs
    assert shop.speech is None


def test_a_holding_phrase_that_had_not_begun_waits_for_the_answer():
    world = World()
    asks(world, BRANCH, "scan")
    assert world.speech.request.text.startswith("Which branch?")
    world.speak_through()
    world.user_says("dev")
    assert world.speech.request.text == "Scanning."


def test_no_holding_phrase_is_heard_twice_in_a_row():
    world, heard = World(), []
    for number in range(9):
        call_id = world.start("back_up")
        if number % 3:  # the others end before theirs begins
            heard.append(world.speech.request.text)
            world.speak_through()
        world.end(call_id)
        world.speak_through()
    assert heard == [*stock_replies.HOLDING, *stock_replies.HOLDING[:2]]
