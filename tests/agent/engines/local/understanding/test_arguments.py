import pytest

from meanwhile.engines.local.understanding.details import find_details
from meanwhile.engines.local.understanding.finding import find
from meanwhile.engines.local.understanding.grounding import Grounds
from meanwhile.engines.local.understanding.questions import Draft
from tests.agent.engines.local.understanding.tools import COFFEE, REMIND, TEXT, TIMER, VOLUME, spec
from tests.support.prompts import BACK_UP


@pytest.mark.parametrize(
    ("tool", "text", "arguments", "unsure"),
    [
        (COFFEE, "a large capuccino", {"drink": "cappuccino", "size": "large"}, set()),
        (COFFEE, "a latte, not large", {"drink": "latte"}, set()),
        (COFFEE, "a medium latte", {"drink": "latte"}, {"size", "roast"}),
        (COFFEE, "medium dark latte", {"drink": "latte", "size": "medium", "roast": "dark"}, set()),
        (COFFEE, "a latte and a cappuccino", {}, {"drink"}),
        (TIMER, "the rice needs an hour and a half, ok", {"length": "an hour and a half"}, set()),
        (TIMER, "one of 5 minutes, then one of 2 hours", {}, {"length"}),
        (REMIND, "tomorrow I see Al at 5 pm", {"when": "tomorrow at 5 pm"}, set()),
        (REMIND, "I may need 6 eggs", {}, set()),
    ],
)
def test_what_code_finds(tool, text, arguments, unsure):
    assert find(tool, text)[:2] == (arguments, unsure)


@pytest.mark.parametrize(
    ("tool", "said", "name", "good", "invented"),
    [
        (VOLUME, "make it forty", "level", 40, 50),
        (VOLUME, "half volume", "level", 50, 10),
        (TIMER, "half an hour", "length", "30 minutes", "10 minutes"),
        (REMIND, "on Friday at 5", "when", "Friday at 5", "Friday at 6"),
        (BACK_UP, "Back up my Photos", "folder", "photos", "/home/user/photos"),
        (BACK_UP, "Back up that, tax", "folder", "tax", "that"),
        (COFFEE, "a dark one", "roast", "dark", "medium"),
    ],
)
def test_only_what_was_said_is_kept(tool, said, name, good, invented):
    grounds = Grounds(tool, said, lambda _: False)
    assert grounds.kept({name: good}) == {name: good}
    assert grounds.kept({name: invented}) == {}


@pytest.mark.parametrize(
    ("name", "schema", "question", "answer", "value"),
    [
        ("to", TEXT | {"description": "Who is it for?"}, "Who is it for?", "It's Al.", "Al"),
        ("dir", TEXT | {"description": "The folder, if any"}, "What is the folder?", "~/a", "~/a"),
        ("size", {"enum": ["small", "big"]}, "Which size: small or big?", "A big one", "big"),
        ("cups", {"type": "integer"}, "How many cups?", "Just two cups", 2),
        ("at", TEXT | {"format": "spoken-time"}, "For what time?", "Seven.", "Seven"),
    ],
)
def test_a_question_and_its_answer(name, schema, question, answer, value):
    draft = Draft(spec("f", "", [], {name: schema}), {})
    assert draft.question == question
    assert draft.answered(answer).arguments == {name: value}


@pytest.mark.parametrize(
    ("text", "details"),
    [
        ("A medium crust 12-inch pizza", {"crust": "medium crust", "size": "12-inch"}),
        ("A large pizza with pesto", {"size": "large", "sauce": "pesto"}),
        ("A pizza, any size", {}),
    ],
)
def test_details_in_free_text_are_found_by_label_list_or_size(text, details):
    optional = {"size": TEXT, "crust": TEXT, "sauce": TEXT | {"description": "Tomato or pesto"}}
    assert find_details(spec("order", "", [], {"dish": TEXT}, optional), text)[0] == details
