"""The benchmark's verdicts are only as good as its ear and its model."""

import time

import numpy as np
import pytest
import soxr

from meanwhile.audio.samples import from_pcm, to_pcm
from meanwhile.core import prompts
from meanwhile.core.events import (
    AssistantSpeaking,
    CustomEvent,
    ToolCallStarted,
    ToolCallUpdated,
    ToolExecutionUpdated,
    ToolReplyUpdated,
    UserSaid,
)
from tests.benchmarks.speed import tones
from tests.benchmarks.speed.model import Item, Teller
from tests.benchmarks.speed.once import judge
from tests.benchmarks.speed.probe import RATE
from tests.benchmarks.speed.server_vad import ServerVad
from tests.benchmarks.speed.versions import NO_RESULT, account
from tests.support import acoustics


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


def server_hears(samples):
    """When its voice detector changes its mind, in seconds."""
    vad, pcm = ServerVad(), to_pcm(soxr.resample(samples, acoustics.RATE, tones.RATE))
    blocks = (pcm[at : at + 960] for at in range(0, len(pcm), 960))
    return [ms / 1000 for block in blocks for ms in vad.changes(block)]


def test_the_server_hears_a_voice_begin_and_end_but_no_beep():
    beep, voice = from_pcm(acoustics.tone(0.3, acoustics.RATE).pcm), acoustics.spoken("Hang on")
    second = acoustics.pause(1)
    assert server_hears(np.concatenate([second, beep, second])) == []
    began, ended = server_hears(np.concatenate([second, acoustics.trimmed(voice), second]))
    assert 1 < began < 1.15
    assert ended - 1 - len(acoustics.trimmed(voice)) / acoustics.RATE == pytest.approx(0.6, abs=0.1)


def local_turn(status, reply_kind, call_ends=3.0):
    """Speech ends at 0, and the reply sounds at 4."""
    began, now = time.time(), time.monotonic()
    updates = {
        2.5: ToolCallStarted(call_id="c", name="timer_start", arguments={}),
        call_ends: ToolCallUpdated(id="u", call_id="c", status=status),
        3.5: ToolReplyUpdated(speech_id="s", kind=reply_kind, call_ids=("c",), status="scheduled"),
    }
    events = [
        UserSaid(text="Time the rice.", at=began + 1),
        CustomEvent(name="model", data={}),
        *(ToolExecutionUpdated(update=update, at=began + at) for at, update in updates.items()),
        AssistantSpeaking(text="Timer set.", speech_id="s"),
    ]
    return account(events, ended=now, onset=now + 4)


def test_a_local_turn_is_split_into_its_stages():
    turn = local_turn("done", "result")
    assert (turn.kind, turn.stages) == ("model", pytest.approx([1, 1.5, 0.5, 1], abs=0.2))


@pytest.mark.parametrize(
    "turn",
    [("error", "result"), ("waiting", "approval"), ("done", "question"), ("done", "result", 5.0)],
)
def test_a_local_turn_counts_only_if_a_result_is_the_first_thing_heard(turn):
    assert local_turn(*turn).kind == NO_RESULT
