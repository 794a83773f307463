import pytest

from meanwhile.engines.local.understanding.claims import claims_action
from meanwhile.spoken.words import forbids


@pytest.mark.parametrize(
    ("words", "forbidden"),
    [
        ("Don't delete the file.", True),
        ("No, please do not call him, thanks", True),
        ("Can you not set an alarm", True),
        ("Set an alarm. No, don't.", True),
        ("Don't forget to buy milk.", False),
        ("Don't let me forget the milk.", False),
        ("Never mind the alarm.", False),
        ("Don't call Bob, call Sue.", False),
        ("Note that I don't like olives.", False),
    ],
)
def test_forbidding(words, forbidden):
    assert forbids(words) == forbidden


@pytest.mark.parametrize(
    ("sentence", "claims"),
    [
        ("Reminder set.", True),
        ("Okay, I've turned on the TV.", True),
        ("I ordered a pizza.", True),
        ("I'll back up the folder.", True),
        ("Turning on the lights.", True),
        ("Your order has been placed.", True),
        ("Your alarm is set for six.", True),
        ("The TV is turned on.", True),
        ("Coffee is already on your shopping list.", True),
        ("I have no idea.", False),
        ("I'll be here.", False),
        ("The sun set over the hill.", False),
        ("Adding a pinch of salt can help.", False),
    ],
)
def test_claims(sentence, claims):
    assert claims_action(sentence) == claims
