"""Models that say nothing, and models that say a holding phrase of their own."""

import pytest

from meanwhile import Problem, ProblemSolved, ToolReplyUpdated
from meanwhile.core.conductor import commands, stock_replies
from meanwhile.core.conductor.conductor import SILENT
from tests.agent.core.conductor.world import World
from tests.support.trace import of_type


@pytest.fixture
def world():
    return World()


def test_a_blank_answer_is_said_and_shown_until_a_real_one_comes(world):
    world.user_says("Hello")
    world.model_finishes()
    assert [problem.message for problem in of_type(world.events, Problem)] == [SILENT]
    assert world.speech.request.text == stock_replies.NO_REPLY
    world.model_finishes()  # a model that will not say that either is not asked for ever
    assert (world.conductor.is_idle, of_type(world.events, ProblemSolved)) == (True, [])
    world.user_says("Hello")
    world.speak_through()
    assert len(of_type(world.events, ProblemSolved)) == 1


def test_an_answer_that_is_only_a_refused_call_is_not_blank(world):
    world.end(world.start("add"))
    world.user_says("Go on")
    world.model_calls("add")
    world.model_finishes()
    assert isinstance(world.speech.request, commands.Report)
    assert of_type(world.events, Problem) == []


def test_words_that_come_with_a_call_take_the_place_of_its_holding_phrase(world):
    world.user_says("Scan")
    world.model_calls("scan")
    world.speak_through()
    assert (world.trace[-1], world.speech) == ("holding scan skipped", None)
    assert of_type(world.events, ToolReplyUpdated)[-1].reason.endswith("a holding phrase")


def test_words_that_were_never_played_do_not(world):
    world.user_says("Scan")
    world.model_calls("scan")
    world.model_speaks()
    world.user_says("Hello")
    world.speak_through()
    assert world.speech.request.text == "Scanning."


def test_nor_does_the_telling_of_a_result_that_leads_to_the_call(world):
    world.end(world.start("add"))
    world.model_calls("scan")
    world.speak_through()
    assert world.speech.request.text == "Scanning."
