import pytest

from meanwhile.audio.choices import WAKE_WORDS
from meanwhile.engines.turn_end import COMPLETE, UNFINISHED, USUAL, patience
from tests.support.shared_data import read_rows

PHRASES = ("What time is it?", "Set a timer for 10 minutes.", "Pause the timer.")


def judged(text, language="en"):
    return patience(text, PHRASES.__contains__, language)


@pytest.mark.parametrize(
    "text",
    [
        *("Set a timer for", "Set a timer for.", "Set a timer for 10.", "Set a timer for, um,"),
        *("Remind me to.", "Remind me, too.", "Remind me.", "Make a note that", "Add milk to my"),
        *("Add milk and", "What's the weather in?", "What is 12 plus?", "Can you?", "Turn off."),
        *("What time is it in?", "I was thinking...", "What is?", "What is 12 times?"),
        *("Remind me to call Anna at", "What is 60 divided by?", "Set a timer 4."),
        *("Where is?", "Where's?", "How do I get to?", "How do I?"),
    ],
)
def test_an_unfinished_sentence_gets_a_long_pause(text):
    assert judged(text) == UNFINISHED


@pytest.mark.parametrize(
    "text",
    [
        *("What is glass made of?", "Where are you from?", "Turn the light on.", "Me too."),
        *("Who wrote Hamlet?", "Tell me what time it is.", "Remember that I need vitamin A."),
        *("Help me log in.", "I like that.", "What is a timer for?", "Um.", ""),
    ],
)
def test_a_whole_sentence_gets_the_usual_pause(text):
    assert judged(text) == USUAL


@pytest.mark.parametrize("text", ["What time is it?", "Pause the timer.", "Stop.", "Cancel that."])
def test_a_complete_phrase_or_order_ends_early(text):
    assert judged(text) == COMPLETE


@pytest.mark.parametrize("text", ["Set a timer for 10 minutes.", "Cancel.", "No."])
def test_what_often_goes_on_after_a_breath_does_not_end_early(text):
    assert judged(text) == USUAL


def test_english_words_mean_nothing_in_another_language():
    assert judged("Mach das Licht an.", "de") == USUAL
    assert judged("Erinnere mich daran,", "de") == UNFINISHED


def test_real_requests_are_seldom_kept_waiting():
    texts = [row["text"] for row in read_rows("requests/slurp.jsonl")]
    waiting = [text for text in texts if judged(text) == UNFINISHED]
    assert len(waiting) <= len(texts) / 50, waiting


@pytest.mark.parametrize("wake_word", WAKE_WORDS)
def test_a_wake_word_said_while_it_is_awake_waits_for_the_request(wake_word):
    assert judged(f"{wake_word}.") == judged(f"{wake_word}!", "de") == UNFINISHED
    assert judged(f"Who makes {wake_word}?") == USUAL
