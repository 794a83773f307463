import psutil
import pytest

from meanwhile.engines.local.voice import PiperVoice, cut
from meanwhile.system.errors import MeanwhileError
from tests.support.speech_models import real_recogniser, real_voice
from tests.support.words import has_words


def test_a_file_that_is_no_voice_is_explained(tmp_path):
    path = tmp_path / "voice.onnx"
    path.write_bytes(b"not a voice")
    with pytest.raises(MeanwhileError, match=r"voice\.onnx will not load"):
        PiperVoice(path)


@pytest.mark.models
@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("That costs $12.75 today.", "$12.75"),
        ("The temperature is 21°C today.", "21 degrees Celsius"),
        ("The backup is 50% done.", "50%"),
    ],
)
def test_a_listener_gets_the_value(text, value):
    heard = real_recogniser().transcribe(real_voice().speak(text))
    assert has_words(heard.replace("°C", " degrees Celsius"), value), heard


@pytest.mark.models
@pytest.mark.parametrize("text", ["", "..."])
def test_no_words_make_no_sound(text):
    assert real_voice().speak(text).pcm == b""


@pytest.mark.models
def test_a_higher_speed_takes_less_time():
    text = "Your table is booked for eight, by the window."
    assert real_voice(1.5).speak(text).seconds < 0.85 * real_voice().speak(text).seconds


@pytest.mark.parametrize(
    ("sentence", "pieces"),
    [
        ("this, here, fits in.", ["this, here, fits in."]),
        ("at a clause, not a word of it", ["at a clause, ", "not a word of it"]),
        ("no scrap is left at it", ["no scrap is left ", "at it"]),
        ("x" * 30, ["x" * 20, "x" * 10]),
    ],
)
def test_a_long_sentence_is_cut_where_a_speaker_would_breathe(sentence, pieces):
    assert ["".join(piece) for piece in cut(list(sentence), 20)] == pieces


@pytest.mark.models
def test_a_long_line_of_figures_is_said_whole_and_leaves_no_memory_taken():
    voice, process = real_voice.__wrapped__(), psutil.Process()
    before = process.memory_info().rss
    assert voice.speak(" plus ".join(["7,777"] * 8)).seconds > 20
    assert process.memory_info().rss - before < 200e6
