import pytest

from meanwhile.audio.dead_microphone import DeadMicrophone
from meanwhile.audio.samples import Format

HISS, ZEROS = b"\1\0" * 160, bytes(320)  # 20 ms


def verdicts(*stretches):
    """Each change of `is_dead`, given blocks and for how many seconds each is repeated."""
    microphone = DeadMicrophone("Desk mic")
    blocks = [block for block, seconds in stretches for _ in range(round(seconds * 50))]
    return [microphone.is_dead for b in blocks if microphone.changes_with(b, Format(8_000, 1))]


@pytest.mark.parametrize(
    "before",
    [(HISS, 0), (HISS, 0.04), (HISS, 60)],
    ids=["from the start", "after a pop as it opens", "muted later"],
)
def test_zeros_are_reported_until_the_next_sound(before):
    assert verdicts(before, (ZEROS, 14)) == []
    assert verdicts(before, (ZEROS, 60), (HISS, 0.02)) == [True, False]


def test_a_headset_that_gives_zeros_between_sentences_is_not_reported():
    assert verdicts(*[(HISS, 10), (ZEROS, 0.5)] * 10, (ZEROS, 120)) == []
