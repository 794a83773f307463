import pytest

from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.understanding.grounding import Grounds

TEXT = {"type": "string"}
TIMER = ToolSpec(
    "timer_start",
    "Start a timer",
    {"properties": {"minutes": {"type": "integer"}, "name": TEXT}, "required": ["minutes"]},
)


@pytest.mark.parametrize(
    ("said", "name", "is_kept"),
    [
        ("Time the rice, forty minutes.", "rice", True),
        ("Forty minutes for the brown rice", "the brown rice", True),
        ("Rice timer, forty minutes", "Rice", True),
        ("give forty minutes to pasta", "pasta", True),
        ("forty minutes, labelled pasta", "pasta", True),
        ("Give Sam forty minutes", "Sam", True),
        ("Get me a timer going, forty minutes.", "going", False),
        ("Get me a timer going, forty minutes.", "timer going", False),
        ("I need to be told when forty minutes are up.", "be told", False),
        ("Forty minutes, time that for me.", "time", False),
        ("Forty minutes, and tell me", "tell me", False),
    ],
)
def test_an_optional_name_is_kept_only_if_it_was_said_as_one(said, name, is_kept):
    kept = Grounds(TIMER, said, lambda _: False).kept({"minutes": 40, "name": name})
    assert kept == {"minutes": 40} | ({"name": name} if is_kept else {})


def test_a_name_that_is_all_a_tool_takes_needs_no_introduction():
    greet = ToolSpec("greet", "Say hello", {"properties": {"name": TEXT}})
    assert Grounds(greet, "say hi to bob", lambda _: False).kept({"name": "bob"}) == {"name": "bob"}


@pytest.mark.parametrize(("value", "is_kept"), [("and", False), ("with the", False), ("tea", True)])
def test_a_joining_word_is_no_value(value, is_kept):
    order = ToolSpec("order", "Order it", {"properties": {"drink": TEXT}, "required": ["drink"]})
    grounds = Grounds(order, "tea with the milk and sugar", lambda _: False)
    assert bool(grounds.kept({"drink": value})) == is_kept
