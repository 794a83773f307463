import numpy as np

from meanwhile.audio.aligner import Aligner
from meanwhile.audio.echo_path import STEP

BLOCK = STEP


def drive(calls):
    """Runs "s"peaker and "m"icrophone callbacks. Samples hold their own number, from 1."""
    aligner, counts, pairs = Aligner(), {"s": 1, "m": 1}, []
    for call in calls:
        samples = np.arange(counts[call], counts[call] + BLOCK, dtype=np.float32)
        counts[call] += BLOCK
        if call == "s":
            aligner.played(samples)
        else:
            pairs += aligner.heard(samples)
    return np.concatenate(pairs, axis=1)


def test_bursts_in_either_order_do_not_shift_the_pairing():
    heard, played = drive("sm" + ("mmmmssss" + "ssssmmmm" + "sm" * 8) * 20)
    assert np.array_equal(heard, played)


def test_the_speaker_does_not_stay_ahead_when_the_microphone_drops_samples():
    heard, played = drive("sm" * 10 + "s" * 20 + "sm" * 150)
    assert played[-1] - heard[-1] == 20 * BLOCK


def test_the_microphone_does_not_stay_late_when_the_speaker_drops_samples():
    heard, _ = drive("sm" * 10 + "m" * 8 + "sm" * 150)
    assert len(heard) == 168 * BLOCK


def test_the_microphone_goes_on_without_a_speaker():
    assert drive("m").shape == (2, BLOCK)
    assert drive("sm" + "m" * 20).shape == (2, 21 * BLOCK)
