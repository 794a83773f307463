"""The benchmark's verdicts are only as good as its ear and its model."""

import numpy as np
import pytest
import soxr

from meanwhile.core import prompts
from tests.benchmarks.speed import tones
from tests.benchmarks.speed.model import Item, Teller
from tests.benchmarks.speed.once import judge
from tests.benchmarks.speed.probe import RATE


def part(number, start, end):
    pcm = tones.result(number)
    return pcm[int(len(pcm) * start) // 2 * 2 : int(len(pcm) * end) // 2 * 2]


GAP = bytes(4_802)


@pytest.mark.parametrize(
    ("played", "outcome"),
    [
        ([part(37, 0, 1)], "once"),
        ([part(36, 0, 1), part(37, 0, 1), part(53, 0, 1)], "once"),
        ([part(37, 0, 0.5), GAP, part(37, 0.5, 1)], "once"),
        ([part(37, 0, 0.4), tones.chatter(0.1), part(37, 0, 1)], "once"),
        ([part(37, 0, 0.4), GAP, part(37, 0, 0.4)], "lost"),
        ([part(38, 0, 1), tones.chatter(1)], "lost"),
        ([part(37, 0, 1), part(37, 0, 1)], "twice"),
        ([part(37, 0, 1), GAP, part(38, 0, 1), part(37, 0, 1)], "twice"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("shift", [0, 62, 240])
def test_a_recording_shows_how_often_a_result_was_heard(played, outcome, shift):
    samples = np.frombuffer(bytes(shift) + b"".join(played) + GAP, "<i2")
    told = tones.tellings(soxr.resample(samples, tones.RATE, RATE).tobytes(), RATE)
    assert judge(told.get(37, [])) == outcome


@pytest.mark.parametrize(
    ("share", "resumes", "instructions", "tells"),
    [
        (0, False, "", [7]),
        (0, True, prompts.RESULTS_WAIT, []),
        (0.5, False, "", []),
        (0.5, True, "", [7]),
        (1, True, "", []),
        (1, False, prompts.tell_results(["research [call_1]"], [], may_call=True, again=True), [7]),
        (1, False, "call_1. Never repeat information you have already told the user.", []),
    ],
)
def test_the_model_goes_by_its_history_and_its_instructions(share, resumes, instructions, tells):
    model = Teller()
    model.resumes = resumes
    result = Item({"call_id": "call_1", "output": "Result 7 is ready."})
    speech = Item({}, tells=[7], seconds=share * tones.RESULT_SECONDS)
    assert model.reply([result, speech], instructions, may_call=True).tells == tells
