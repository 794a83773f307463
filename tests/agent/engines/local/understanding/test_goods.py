import pytest

from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.understanding.goods import find_goods


def tool(name, required, *optional):
    properties = {each: {"type": "string"} for each in (required, *optional)}
    return ToolSpec(name, "", {"properties": properties, "required": [required]})


PIZZA = tool("order_pizza", "pizza", "size", "crust")


@pytest.mark.parametrize(
    ("text", "found", "thing"),
    [
        ("I'd like a margherita with extra olives.", {}, "margherita"),
        ("Get me a large, thin-crust Hawaiian", {"size": "large", "crust": "thin"}, "Hawaiian"),
        ("Can I have a portion of quattro formaggi, please?", {}, "quattro formaggi"),
        ("Order a marinara, no garlic", {}, "marinara"),
        ("Order a marinara and a calzone", {}, None),
        ("Order a large one", {"size": "large", "count": "one"}, None),
        ("Order some food", {}, None),
        ("Order pepperoni", {}, None),
    ],
)
def test_the_thing_is_the_noun_phrase_without_its_details(text, found, thing):
    assert find_goods(PIZZA, text, found) == ({"pizza": thing} if thing else {})


@pytest.mark.parametrize(
    "other",
    [
        tool("order_food", "restaurant", "size", "spice"),
        tool("add_to_list", "item", "size", "colour"),
        tool("order_food", "dish"),
        tool("order_food", "dish", "note"),
    ],
)
def test_where_the_words_could_belong_elsewhere_the_model_decides(other):
    assert find_goods(other, "Order a curry with rice", {}) == {}
