from meanwhile.engines.local.understanding.offers import Offer
from tests.support.prompts import tool

TOOLS = tuple(tool(f"tool_{n}", "Do it", text=str) for n in range(200))


def in_full(offer):
    return {each.name for each in offer.of(TOOLS) if each in TOOLS}


def test_a_few_tools_are_shown_as_they_are():
    offer = Offer(20)
    offer.want({"tool_3": 1}, ["tool_7"])
    assert offer.of(TOOLS[:20]) == TOOLS[:20]


def test_the_rest_of_many_tools_are_named_in_their_order():
    assert [each.name for each in Offer(20).of(TOOLS)] == [each.name for each in TOOLS]
    assert len(in_full(Offer(20))) == 20


def test_the_nearest_and_the_called_are_shown_in_full():
    offer = Offer(20)
    offer.want({each.name: 0 for each in TOOLS} | {"tool_150": 1}, ["tool_99"])
    assert {"tool_150", "tool_99"} <= in_full(offer)
    assert len(in_full(offer)) == 20


def test_the_offer_stays_while_it_will_do():
    offer = Offer(20)
    offer.want({"tool_150": 1}, [])
    before = offer.of(TOOLS)
    offer.want({"tool_2": 1}, ["tool_1"])
    assert offer.of(TOOLS) == before
