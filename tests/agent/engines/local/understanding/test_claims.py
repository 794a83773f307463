import pytest

from meanwhile.core import prompts
from meanwhile.engines.local.understanding.claims import claims_action, without_claims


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
        ("I\u2019ve sent it.", True),
        ('You\'ve added "flour" to your list.', True),
        ("Removed the dentist from your reminders.", True),
        ("You have successfully renewed the loan.", True),
        ("All right, added butter to the shopping list.", True),
        ("Sure thing, turning off the lights.", True),
        ("Okay, timer set.", True),
        ("Okay - timer set.", True),
        ("OK timer set.", True),
        ("Compared with a trip to the moon, that is near.", False),
        ("You've worked hard on your garden.", False),
        ("So you've moved to your new flat!", False),
        ("Well done!", False),
        ("You worked hard for that.", False),
        ("I have no idea.", False),
        ("I'll be here.", False),
        ("The sun set over the hill.", False),
        ("Adding a pinch of salt can help.", False),
    ],
)
def test_claims(sentence, claims):
    assert claims_action(sentence) == claims


@pytest.mark.parametrize("size", [1, 4, 100])
@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("Well done! You worked hard for that.", "Well done! You worked hard for that."),
        ("I've sent it.", prompts.NOTHING_DONE),
        ("Sure. I've booked it. Anything else?", f"Sure. {prompts.NOTHING_DONE}"),
    ],
)
async def test_speech_ends_at_a_claim_however_it_is_split(written, spoken, size):
    async def pieces():
        for start in range(0, len(written), size):
            yield written[start : start + size]

    assert "".join([piece async for piece in without_claims(pieces())]) == spoken
