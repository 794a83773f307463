import pytest

from meanwhile.audio.base import VoiceBegan, VoiceEnded, VoicePaused, VoiceResumed
from meanwhile.audio.segmenter import Segmenter
from meanwhile.core.sound import Sound


def segment(probabilities):
    """Each utterance that ended, as the numbers of its frames."""
    segmenter, ended, current = Segmenter(), [], None
    for number, probability in enumerate(probabilities):
        for output in segmenter.push(Sound(number.to_bytes(2), 16_000), probability):
            if isinstance(output, VoiceBegan):
                assert current is None
                current = []
            elif isinstance(output, VoiceEnded):
                ended.append(current)
                current = None
            elif isinstance(output, Sound):
                current.append(int.from_bytes(output.pcm))
    return ended


def test_an_utterance_has_pre_roll_and_closing_silence():
    assert segment([0] * 50 + [1] * 10 + [0] * 50) == [list(range(40, 78))]


def test_a_blip_or_a_doubtful_sound_is_no_utterance():
    assert segment([1, 1, 0] * 10 + [0.4] * 20 + [0] * 30) == []


def test_a_doubtful_frame_does_not_undo_an_onset():
    assert len(segment([1, 0.4, 1, 0.4, 1] + [0] * 18)) == 1


def test_a_pause_of_half_a_second_or_a_soft_ending_stays_inside():
    assert segment([1] * 5 + [0] * 16 + [0.4] * 30 + [0] * 18) == [list(range(69))]


def test_endless_speech_is_cut_with_no_frame_lost_or_repeated():
    first, second = segment([1] * 1000 + [0] * 18)
    assert len(first) * 0.032 == 28
    assert first + second == list(range(1018))


def test_long_speech_is_cut_at_a_breath():
    first, _ = segment([1] * 800 + [0] * 5 + [1] * 100 + [0] * 18)
    assert first[-1] == 803


def push(segmenter, probabilities):
    outputs = [o for p in probabilities for o in segmenter.push(Sound(b"\0\0", 16_000), p)]
    return [output for output in outputs if not isinstance(output, Sound)]


def paused():
    segmenter = Segmenter()
    _, pause = push(segmenter, [1] * 5 + [0] * 6)
    assert pause == VoicePaused()
    return segmenter, pause


def test_a_pause_is_told_after_a_tenth_of_a_second():
    segmenter = Segmenter()
    assert push(segmenter, [1] * 5 + [0] * 2) == [VoiceBegan()]
    assert push(segmenter, [0]) == [VoicePaused()]


def test_a_complete_phrase_ends_at_once():
    segmenter, pause = paused()
    assert segmenter.end_after(pause, 0) == [VoiceEnded()]


def test_an_unfinished_phrase_outlasts_a_pause_but_only_that_one():
    segmenter, pause = paused()
    assert segmenter.end_after(pause, 1.6) == []
    assert push(segmenter, [0] * 43) == []
    assert push(segmenter, [1] + [0] * 18) == [VoiceResumed(), VoicePaused(), VoiceEnded()]


def test_a_judgement_of_an_earlier_pause_is_ignored():
    segmenter, pause = paused()
    push(segmenter, [1] + [0] * 6)
    assert segmenter.end_after(pause, 0) == []


@pytest.mark.parametrize(
    ("probabilities", "suspects"),
    [([1], True), ([1, 0, 0], True), ([1] + [0] * 5, False), ([0.4] * 20, False)],
)
def test_a_suspicion_comes_at_once_and_does_not_last(probabilities, suspects):
    segmenter = Segmenter()
    push(segmenter, probabilities)
    assert segmenter.suspects_voice == suspects


@pytest.mark.parametrize(
    ("after_the_key", "frames"),
    [([0] * 30, 5), ([1] * 9 + [0] * 30, 10), ([1] * 30, 16)],
    ids=["silence", "the rest of a word", "talk that goes on"],
)
def test_a_key_that_is_let_go_early_waits_for_the_last_word_but_no_more(after_the_key, frames):
    segmenter = Segmenter()
    push(segmenter, [1] * 10)
    assert segmenter.finish() == []
    assert VoiceEnded() not in push(segmenter, after_the_key[: frames - 1])
    assert push(segmenter, [after_the_key[frames - 1]]) == [VoiceEnded()]


def test_a_short_word_that_has_only_begun_when_the_key_is_let_go_is_a_turn():
    segmenter = Segmenter()
    push(segmenter, [0] * 20 + [1])
    assert segmenter.finish()[:1] == [VoiceBegan()]
    assert push(segmenter, [1] * 6 + [0]) == [VoiceEnded()]
    assert segmenter.finish() == []
