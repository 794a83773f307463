import numpy as np
import pytest

from meanwhile.audio.resampler import Resampler
from meanwhile.audio.samples import Format, power
from tests.support.acoustics import tone


def resampled(rate, pitch):
    resample, pcm = Resampler(), tone(1, rate, pitch).pcm
    return np.concatenate(
        [resample(pcm[i : i + 666], Format(rate, 1)) for i in range(0, len(pcm), 666)]
    )


@pytest.mark.parametrize("rate", [8_000, 11_025, 44_100, 48_000, 96_000])
def test_a_tone_comes_through_whole_and_pure_with_nothing_held_back(rate):
    samples = resampled(rate, 3000)
    assert len(samples) == 16_000
    spectrum = np.abs(np.fft.rfft(samples[-8000:])) / 4000
    assert spectrum[1500] == pytest.approx(0.5, rel=0.01)
    assert np.delete(spectrum, 1500).max() < 1e-3


def test_what_is_too_high_to_keep_does_not_fold_down():
    assert power(resampled(48_000, 10_000)[100:]) < 1e-6
