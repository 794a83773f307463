import pytest

from meanwhile.core.model_history import (
    AssistantWords,
    CallAnswer,
    LateResult,
    ModelCall,
    UserWords,
)
from meanwhile.engines.local.understanding.context import latest_turn
from meanwhile.engines.local.understanding.grounding import Grounds
from meanwhile.engines.local.understanding.recall import recalled, talk_of
from tests.agent.engines.local.understanding.tools import TEXT, spec

TALK = [UserWords("My name is Ada."), AssistantWords("1", "answer", "Hello, Ada.")]
WEATHER = [
    UserWords("Weather in Oslo?"),
    ModelCall("a", "weather", "{}"),
    CallAnswer("a", "weather", "It is 17 degrees."),
]
NEWS = [LateResult("b", "back_up", "Copied 42 photos."), AssistantWords("2", "result", "Copied.")]
HISTORY = [*WEATHER, *TALK, *NEWS]


def test_the_lasting_history_is_the_talk_alone():
    assert talk_of(HISTORY) == tuple(TALK)


@pytest.mark.parametrize(
    ("text", "brought_back"),
    [
        ("Who wrote Hamlet?", []),
        ("Note that the car is due.", []),
        ("How many degrees?", WEATHER),
        ("What did you mean?", NEWS),
        ("Do it again.", NEWS),
        ("Which photos, and what about Oslo's weather?", WEATHER + NEWS),
    ],
)
def test_an_exchange_with_a_tool_comes_back_when_it_is_referred_to(text, brought_back):
    history = [*HISTORY, UserWords(text)]
    found = recalled(history, latest_turn(history), by_words=True)
    assert found == (*TALK, *brought_back, UserWords(text))


def test_the_present_exchange_stays_whole():
    history = [*TALK, *WEATHER]
    assert recalled(history, latest_turn(history), by_words=False) == tuple(history)


@pytest.mark.parametrize(("name", "is_kept"), [("I need to be told", False), ("pasta", True)])
def test_the_rest_of_a_request_is_no_name(name, is_kept):
    timer = spec("timer", "Start a timer", [], {}, {"name": TEXT})
    grounds = Grounds(timer, "I need to be told when the pasta is done", lambda _: False)
    assert bool(grounds.kept({"name": name})) == is_kept
