"""A guess is not carried out, and a sure, ordinary request needs no question."""

import json

import pytest

from meanwhile import Problem, ProblemSolved, ToolCallUpdated, UserSaid
from meanwhile.core import prompts
from meanwhile.core.conductor import commands, facts, questions, stock_replies
from meanwhile.core.conductor.arguments import MAX_DEPTH
from meanwhile.core.conductor.call_flow import MAX_CALLS
from meanwhile.core.conductor.policy import Verdict
from meanwhile.core.controls import MAX_TYPED
from meanwhile.core.model_history import CallAnswer, void_calls
from tests.agent.core.conductor.shop import TEXT, TOOLS, Shop, tool
from tests.support.trace import of_type


@pytest.fixture
def world():
    return Shop()


@pytest.fixture
def asked(world):
    """A call about which "Close ticket 12?" has been played to its end."""
    call_id = world.start("ticket_close", {"id": 12}, "Close ticket twelve", certainty="unsure")
    assert world.saying == "Close ticket 12?"
    world.speak_through()
    return call_id


@pytest.mark.parametrize(
    ("words", "name", "arguments"),
    [
        ("Close ticket twenty-three.", "ticket_close", {"id": 23}),
        ("Close ticket one two three", "ticket_close", {"id": 123}),
        ("Close the second one", "ticket_close", {"id": 2}),
        ("Give me a couple of minutes on a timer", "timer_start", {"duration": "2 minutes"}),
        ("A timer for an hour and a half", "timer_start", {"duration": "90 minutes"}),
        ("Time half an hour for the eggs", "timer_start", {"duration": "PT30M", "name": "Egg"}),
        ("Run the oven for two minutes twenty", "oven_run", {"seconds": 140}),
        ("Run the oven for an hour with hot air", "oven_run", {"seconds": 3600, "fan": True}),
        ("Put the volume at half", "volume_set", {"percent": 50}),
        ("Turn it all the way up", "volume_set", {"percent": 100}),
        ("We're out of batteries", "list_add", {"item": "Battery", "list_name": "shopping"}),
        (
            "Put creme fraiche on my to do list",
            "list_add",
            {"item": "crème fraîche", "list_name": "todo"},
        ),
        ("Add some brocoli please", "list_add", {"item": "broccoli"}),
        (
            "The footer is broken, that's urgent",
            "ticket_create",
            {"title": "Fix the page footer layout", "priority": "high"},
        ),
        (
            "Remind me at quarter to six to ring Mum",
            "reminder_set",
            {"text": "Call Mum", "when": "2030-05-01T17:45:00"},
        ),
        (
            "Remind me of the bins at noon",
            "reminder_set",
            {"text": "Bins", "when": "today at 12 pm"},
        ),
        ("Open Wikipedia for me", "link_open", {"url": "https://en.wikipedia.org"}),
        ("Mail tom at example dot com", "mail_send", {"to": "tom@example.com"}),
        ("Stell einen Timer auf fünf Minuten", "timer_start", {"duration": "5 minutes"}),
        ("Ferme le ticket douze", "ticket_close", {"id": 12}),
        ("牛乳をリストに追加して", "list_add", {"item": "milk"}),
        ("Take the eggs off", "list_remove", {"item": "eggs"}),
        ("Start een timer voor tien minuten", "timer_start", {"duration": "10 minutes"}),
        ("Dodaj mleko do listy", "list_add", {"item": "milk"}),
        ("Add oat milk, large carton", "list_add", {"item": "Large oat milk"}),
        ("Open a new ticket for dark mode", "ticket_create", {"title": "New feature: dark mode"}),
        ("Give ticket 23 to MJ", "ticket_assign", {"id": 23, "person": "Mary Jane"}),
        ("Open a ticket, it won't boot", "ticket_create", {"title": "Boot failure"}),
    ],
)
def test_what_a_capable_model_rightly_does_needs_no_question(world, words, name, arguments):
    assert world.start(name, arguments, words) in world.running


@pytest.mark.parametrize(
    ("words", "name", "arguments", "question"),
    [
        ("Close that ticket", "ticket_close", {"id": 12}, "Close ticket 12?"),
        ("Close the ticket", "ticket_close", {"id": 1}, "Close ticket 1?"),
        ("Close ticket 120", "ticket_close", {"id": 12}, "Close ticket 12?"),
        ("Schließe Ticket 13", "ticket_close", {"id": 12}, "Close ticket 12?"),
        (
            "Reassign ticket 23",
            "ticket_assign",
            {"id": 23, "person": "John"},
            "Assign ticket 23 to John?",
        ),
        (
            "Make it urgent",
            "ticket_rank",
            {"id": 7, "priority": "high"},
            "Change ticket 7's priority: high?",
        ),
        (
            "Assign login bug 23 urgently, someone senior",
            "ticket_assign",
            {"id": 23, "person": "John"},
            "Assign ticket 23 to John?",
        ),
        (
            "Need stuff for pancake batter",
            "list_add",
            {"item": "flour"},
            "Add item flour to a list?",
        ),
        (
            "I need to open a new ticket",
            "ticket_create",
            {"title": "New Feature"},
            "Create a ticket: New Feature?",
        ),
        (
            "Make a new ticket",
            "ticket_create",
            {"title": "New ticket"},
            "Create a ticket: New ticket?",
        ),
        ("Set a timer", "timer_start", {"duration": "10 minutes"}, "Start a timer: 10 minutes?"),
        ("Push it", "volume_set", {"percent": 70}, "Set the volume, with percent 70?"),
        (
            "Add it to my shopping list",
            "list_add",
            {"item": "milk", "list_name": "shopping"},
            "Add item milk to the shopping list?",
        ),
        (
            "Remind me to ring Mum",
            "reminder_set",
            {"text": "ring Mum", "when": "tomorrow at 9 am"},
            "Remind you of ring Mum: tomorrow at 9 am?",
        ),
        (
            "Send a mail to Tom",
            "mail_send",
            {"to": "tom@acme.com"},
            "Send a mail, to tom@acme.com?",
        ),
        (
            "Open the link",
            "link_open",
            {"url": "https://example.com/a?b=1"},
            "Open a web address: a link to example.com?",
        ),
        (
            "Switch the branch",
            "git_checkout",
            {"branch": "9c1e77f0aa"},
            "Check out a branch, with the branch on screen?",
        ),
    ],
)
def test_an_invented_value_is_put_to_the_user(world, words, name, arguments, question):
    world.start(name, arguments, words)
    assert (world.running, world.saying) == ({}, question)
    assert of_type(world.events, ToolCallUpdated)[-1].message == question


@pytest.mark.parametrize(
    ("words", "runs"),
    [
        ("Close that one", False),
        ("Close the old one", False),
        ("Close ticket one", True),
        ("Close the first one", True),
        ("Close the number one ticket", True),
        ("Close that one, ticket 1", True),
    ],
)
def test_the_pronoun_one_is_no_id(world, words, runs):
    assert (world.start("ticket_close", {"id": 1}, words) in world.running) == runs


def test_a_common_abbreviation_is_nobodys_initials(world):
    arguments = {"id": 23, "person": "Peter Miller"}
    assert world.start("ticket_assign", arguments, "Assign 23 by 5 PM") not in world.running


def test_a_value_may_come_from_a_result(world):
    world.does("Anything on the login?", "ticket_search", {"query": "login"}, '[{"id": 12}]')
    assert world.start("ticket_close", {"id": 12}, "Close it") in world.running


def test_a_title_may_come_from_before_the_request_for_the_tool(world):
    world.does("The export is slow", "ticket_search", {"query": "export"}, "Nothing was found.")
    title = {"title": "Make the export faster"}
    assert world.start("ticket_create", title, "Open a new ticket") in world.running


def test_a_value_may_come_from_the_instructions(world):
    world.feed(facts.EngineChanged(True, "The user's own address is ada@acme.com."))
    world.feed(facts.LinkChanged("ready"))
    assert world.start("mail_send", {"to": "ada@acme.com"}, "Mail it to me") in world.running


def test_a_yes_to_the_assistants_own_offer_runs_it(world):
    world.user_says("I am making pancakes")
    world.model_speaks("Shall I add flour to your list?")
    world.model_finishes()
    world.play(1)
    assert world.start("list_add", {"item": "flour"}, "Yes, do that") in world.running


def test_a_turn_with_no_transcript_is_not_held_against_the_model(world):
    world.user_says(None)
    assert world.model_calls("ticket_close", {"id": 12}).call_id in world.running


@pytest.mark.parametrize(
    ("name", "certainty", "fate"),
    [
        ("ticket_search", "unsure", "runs"),
        ("ticket_search", "doubtful", "is dropped"),
        ("git_checkout", "exact", "runs"),
        ("git_checkout", "sure", "runs"),
        ("git_checkout", "unsure", "Check out branch main?"),
        ("git_checkout", "doubtful", "is dropped"),
        ("git_delete", "exact", "runs"),
        ("git_delete", "sure", "Delete branch main? That can't be undone."),
        ("list_remove", "sure", "runs"),
        ("list_remove", "unsure", "Remove item main from a list?"),
    ],
)
def test_risk_and_odds_decide(world, name, certainty, fate):
    arguments = dict.fromkeys(TOOLS[name].parameters["required"], "main")
    world.start(name, arguments, "That one, main", certainty=certainty)
    assert ("runs" if world.running else world.saying if world.trace else "is dropped") == fate


def test_after_a_dropped_call_the_model_answers_in_words(world):
    call_id = world.start("timer_cancel", {}, "End in the Blall", certainty="doubtful")
    [answer] = of_type(world.history.entries, CallAnswer)
    assert (answer.text, void_calls(world.history.entries)) == (prompts.TOO_UNSURE, {call_id})
    assert world.speech.request == commands.Answer(world.speech.id, allow_calls=False)
    world.model_calls("timer_cancel")
    world.model_finishes()
    assert (world.running, world.saying) == ({}, stock_replies.NOT_UNDERSTOOD)
    assert world.start("timer_cancel", {}, "Cancel the timer") in world.running


@pytest.mark.parametrize(
    ("words", "how", "runs"),
    [
        ("That was quick", {}, False),
        ("Milk on the list", {"certainty": "exact"}, True),
        ("Do that again", {}, True),
        ("Add milk", {}, True),
    ],
)
def test_a_copy_of_the_last_turns_call_is_put_to_the_user(world, words, how, runs):
    world.does("Add milk", "list_add", {"item": "milk"})
    assert (world.start("list_add", {"item": "milk"}, words, **how) in world.running) == runs


def test_a_call_that_lacks_an_argument_goes_back_to_the_model_unasked(world):
    world.start("git_delete", {}, "Delete the branch")
    assert world.trace[:2] == ["started git_delete", "error git_delete"]
    assert world.speech.request.results[0].misuse


@pytest.mark.parametrize("words", ["Yes.", "Okay.", "Yes, close it.", "That's right.", "Ja."])
def test_a_natural_yes_answers_the_question(world, asked, words):
    world.user_says(words)
    assert list(world.running) == [asked]


@pytest.mark.parametrize("words", ["No.", "Undo that.", "Cancel."])
def test_a_no_is_taken_briefly(world, asked, words):
    world.user_says(words)
    assert (world.running, world.saying) == ({}, stock_replies.NOT_STARTED)


@pytest.mark.parametrize("words", ["No, ticket thirteen.", "Yes, ticket thirteen."])
def test_other_words_decline_and_go_to_the_model(world, asked, words):
    right = world.start("ticket_close", {"id": 13}, words)
    assert list(world.running) == [right]
    assert void_calls(world.history.entries) == {asked}


def test_a_no_with_a_correction_is_not_told_back(world, asked):
    world.does("No, ticket thirteen.", "ticket_close", {"id": 13})
    assert len(of_type(world.outputs, commands.Say)) == 1
    assert world.speech is None


def test_the_question_itself_vouches_for_no_value(world):
    world.start("ticket_close", {"id": 12}, "Close the ticket")
    world.speak_through()
    world.user_says("No")
    world.speak_through()
    world.user_says("Well then")
    world.speak_through()
    assert world.start("ticket_close", {"id": 12}, "Close the ticket") not in world.running


@pytest.mark.parametrize(("name", "runs"), [("git_checkout", True), ("git_delete", False)])
def test_another_program_may_confirm_a_guess_and_no_more(world, name, runs):
    call_id = world.start(name, {"branch": "main"}, "That branch")
    world.speak_through()
    world.feed(facts.UserTyped("yes", remote=True))
    assert (call_id in world.running) == runs


@pytest.mark.parametrize("words", ["Yes, go ahead.", "Okay."])
def test_a_voice_in_the_room_cannot_approve_what_was_typed(world, words):
    world.feed(facts.UserTyped("Delete the branch main"))
    call_id = world.model_calls("git_delete", {"branch": "main"}).call_id
    world.model_finishes()
    world.speak_through()
    world.user_says(words)
    assert (world.running, world.saying) == ({}, stock_replies.NOT_BY_VOICE)
    world.speak_through()
    world.feed(facts.UserTyped("yes"))
    assert list(world.running) == [call_id]


@pytest.mark.parametrize(
    ("description", "question"),
    [
        ("Pushes the branch. Needs a remote.", "Push the branch: the main one?"),
        ("Push a new, signed tag, such as v2", "Push a new, signed tag: the main one?"),
        ("Push a ref log", "Push a ref log: the main one?"),
        ("This tool is for pushing", "Run git push: the main one?"),
        ("", "Run git push: the main one?"),
    ],
)
def test_any_description_makes_a_question(description, question):
    spec = tool("git_push", description, {"ref": TEXT})
    assert questions.spoken(Verdict.GUESS, spec, {"ref": "the_main_one"}) == question


def test_a_chain_goes_on_in_the_speech_that_tells_a_result(world):
    world.end(world.start("ticket_search", {"query": "typo"}, "Close the typo one"), message="34")
    world.model_speaks("It is 34.")
    closing = world.model_calls("ticket_close", {"id": 34}).call_id
    world.model_finishes()
    world.end(closing)
    world.play(1)
    assert [result.call_id for result in world.speech.request.results] == [closing]
    world.speak_through()
    assert world.trace.count("result ticket_search scheduled") == 1
    assert "result ticket_search completed" in world.trace
    assert world.conductor.is_idle


def test_a_chain_does_not_make_a_change_again_after_its_result_was_heard(world):
    world.end(world.start("list_add", {"item": "milk"}, "Add milk, and read the list"))
    reading = world.model_calls("list_read").call_id
    world.speak_through()
    world.end(reading)
    world.model_calls("list_add", {"item": "milk"})
    assert world.trace.count("started list_add") == 1


def test_calls_past_the_limit_of_one_response_are_refused_and_the_user_is_told(world):
    world.user_says("Search for everything")
    for number in range(1000):
        last = world.model_calls("ticket_search", {"query": str(number)})
    world.model_finishes()
    assert len(world.running) == MAX_CALLS
    assert last.call_id in void_calls(world.history.entries)
    assert world.saying == stock_replies.too_many_calls(MAX_CALLS)


@pytest.mark.parametrize("depth", [MAX_DEPTH, MAX_DEPTH + 1, 300, 100_000])
def test_arguments_past_the_limit_of_nesting_end_the_call_at_once(world, depth):
    nested = '{"query": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}"
    world.start("ticket_search", nested, "Search")
    if depth == MAX_DEPTH:
        assert list(world.running.values()) == [("ticket_search", json.loads(nested))]
    else:
        assert world.trace[:2] == ["started ticket_search", "error ticket_search"]
        assert f"{MAX_DEPTH} levels" in of_type(world.events, ToolCallUpdated)[0].message


def test_typed_text_past_the_limit_is_refused_and_reaches_no_model(world):
    world.feed(facts.UserTyped("do this then " * 40_000))
    assert f"{MAX_TYPED:,}" in of_type(world.events, Problem)[0].message
    assert (world.speech, of_type(world.events, UserSaid)) == (None, [])
    world.feed(facts.UserTyped("x" * MAX_TYPED))
    assert isinstance(world.speech.request, commands.Answer)
    assert of_type(world.events, ProblemSolved)
