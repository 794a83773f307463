from meanwhile.audio.base import VoiceBegan, VoiceEnded
from meanwhile.audio.segmenter import Segmenter
from meanwhile.sound import Sound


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
