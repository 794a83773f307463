import pytest

from meanwhile.engines.local.understanding.questions import Draft
from tests.support.sample_tools import TEXT, spec


@pytest.mark.parametrize(
    ("name", "schema", "question", "answer", "value"),
    [
        ("to", TEXT | {"description": "Who is it for?"}, "Who is it for?", "It's Al.", "Al"),
        ("dir", TEXT | {"description": "The folder, if any"}, "What is the folder?", "~/a", "~/a"),
        ("size", {"enum": ["small", "big"]}, "Which size: small or big?", "Big, please", "big"),
        ("cups", {"type": "integer"}, "How many cups?", "Two.", 2),
        ("at", TEXT | {"format": "spoken-time"}, "For what time?", "Seven.", "Seven"),
    ],
)
def test_a_question_and_its_answer(name, schema, question, answer, value):
    draft = Draft(spec("f", "", [], {name: schema}), {})
    assert draft.question == question
    assert draft.answered(answer).arguments == {name: value}


@pytest.mark.parametrize(
    ("schema", "answer"),
    [
        ({"enum": ["small", "big"]}, "Not big"),
        ({"type": "integer"}, "Two for me and one for Al"),
        (TEXT | {"format": "spoken-duration"}, "Ten."),
        (TEXT, "No thanks"),
        (TEXT, "..."),
    ],
)
def test_any_other_answer_is_left_to_the_model(schema, answer):
    assert Draft(spec("f", "", [], {"a": schema}), {}).answered(answer) is None
