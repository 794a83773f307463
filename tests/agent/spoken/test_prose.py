import pytest

from meanwhile.spoken.prose import Prose


def written(utterances, language="en"):
    prose = Prose(language)
    typed = "".join(map(prose.add, utterances))
    assert typed == prose.text
    return typed


@pytest.mark.parametrize(
    ("utterances", "text"),
    [
        (["Hello there.", "", "It is late."], "Hello there. It is late."),
        (["Dear Ann comma how are you question mark"], "Dear Ann, how are you?"),
        (["Dear Ann, comma, how are you? Question mark."], "Dear Ann, how are you?"),
        (["I am late full stop see you soon exclamation mark."], "I am late. See you soon!"),
        (["I am late, period. iPhones ring."], "I am late. iPhones ring."),
        (["Done.", "Full stop."], "Done."),
        (["Dear Ann, new line, thanks. New paragraph. Bob"], "Dear Ann,\nThanks.\n\nBob"),
        (["Bring, colon, tea semi-colon milk."], "Bring: tea; milk."),
        (["Call him open bracket after six close bracket today."], "Call him (after six) today."),
        (["He said, open quote, go, close quote."], "He said \u201cgo\u201d"),
        (
            ["I rang Tom and.", "We agreed to meet the...", "Smiths."],
            "I rang Tom and we agreed to meet the Smiths.",
        ),
        (["It costs 3.50 comma .5 more."], "It costs 3.50, .5 more."),
    ],
)
def test_named_marks_are_written_and_utterances_joined(utterances, text):
    assert written(utterances) == text


@pytest.mark.parametrize(
    "text",
    [
        "The trial period ended.",
        "It came to a full stop.",
        "Put a comma there.",
        "They found colon cancer.",
        "Export comma-separated values.",
        "Acme's new line of shoes.",
    ],
)
def test_the_name_of_a_mark_may_be_an_ordinary_word(text):
    assert written([text]) == text


def test_other_languages_are_left_as_they_were_recognised():
    assert (
        written(["Il est dans le comma.", "À demain."], "fr") == "Il est dans le comma. À demain."
    )
    assert written(["你好。", "再见。"], "zh") == "你好。再见。"
