import pytest

from meanwhile.audio.choices import WAKE_WORDS
from meanwhile.core.conductor import stock_replies
from meanwhile.core.conductor.facts import CallEnded
from meanwhile.core.conductor.orders import Order, recognise


@pytest.mark.parametrize(
    ("text", "order"),
    [
        ("Stop.", Order("stop")),
        ("Okay, stop talking, please!", Order("stop")),
        ("That\u2019s enough", Order("stop")),
        ("Thank you very much.", Order("thanks")),
        ("What's still running?", Order("status")),
        ("Could you cancel that?", Order("cancel")),
        ("Cancel the backup, please.", Order("cancel", "the backup")),
        ("cancel all", Order("cancel_all")),
        ("Uh-huh.", Order("filler")),
        *((f"{wake_word}, stop.", Order("stop")) for wake_word in WAKE_WORDS),
        ("Stop, Jarvis.", Order("stop")),
        ("Oh, thanks.", Order("thanks")),
        ("No.", Order("no")),
        (f"{'m' * 200} " * 4 + "what", None),
        ("Hey Jarvis, yes.", Order("yes")),
        ("Don't stop.", None),
        ("Don't cancel the backup.", None),
        ("Thanks, and what time is it?", None),
        ("Where is the bus stop?", None),
        ("", None),
    ],
)
def test_an_order_must_be_the_whole_turn(text, order):
    assert recognise(text) == order


@pytest.mark.parametrize(
    ("status", "message", "spoken"),
    [
        ("done", "Copied 42 files.", "Copied 42 files."),
        ("done", "", "Back up is done."),
        ("done", "\N{THUMBS UP SIGN}", "Back up is done."),
        ("done", "42", "The result is 42."),
        ("done", "true", "yes."),
        ("done", "[]", "none."),
        ("done", '{"file_count": 3, "names": ["a", "b"]}', "file count: 3; names: a, b."),
        ("error", "OSError: The disk is full\nmore", "Sorry, back up failed. The disk is full."),
        ("cancelled", "Cancelled.", "I cancelled back up."),
    ],
)
def test_code_words_every_kind_of_outcome(status, message, spoken):
    assert stock_replies.outcome("back_up", CallEnded("", status, message), known=True) == spoken


@pytest.mark.parametrize(
    ("message", "is_prompt", "spoken"),
    [
        ("You have no lists yet.", True, "Sorry. You have no lists yet."),
        ("You have no lists yet.", False, "Sorry, list read failed. You have no lists yet."),
        ("OSError: The disk is full.", True, "Sorry, list read failed. The disk is full."),
    ],
)
def test_a_tools_own_refusal_needs_no_name_right_after_the_request(message, is_prompt, spoken):
    ended = CallEnded("", "error", message)
    assert stock_replies.outcome("list_read", ended, known=True, is_prompt=is_prompt) == spoken


def test_a_long_result_is_cut_at_a_sentence_and_says_so():
    spoken = stock_replies.outcome("read", CallEnded("", "done", "A sentence. " * 500), known=True)
    assert spoken.endswith("A sentence. There is more on screen.")
    assert len(spoken) < 450


@pytest.mark.parametrize("text", ["Would you kindly stop?", "Well, stop right now.", "Um, stop."])
def test_an_order_takes_the_same_politeness_as_a_request(text):
    assert recognise(text) == Order("stop")


@pytest.mark.parametrize("text", ["Can I help?", "Can I cancel?", "Do you know what's running?"])
def test_a_question_about_an_order_is_left_to_the_model(text):
    assert recognise(text) is None
