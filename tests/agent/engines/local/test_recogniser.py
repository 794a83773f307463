import ctranslate2
import numpy as np
import pytest

from meanwhile.core.sound import Sound
from meanwhile.engines.local.recogniser import WhisperRecogniser
from meanwhile.system.errors import MeanwhileError
from tests.support.shared_data import read_rows, read_sound
from tests.support.speech_models import noises, real_recogniser, real_voice
from tests.support.words import has_words, same_words


def test_a_folder_that_holds_no_model_is_explained(tmp_path):
    with pytest.raises(MeanwhileError, match="will not load"):
        WhisperRecogniser(tmp_path)


@pytest.mark.models
def test_at_least_14_of_the_16_recorded_commands_are_heard_exactly():
    rows = [row for row in read_rows("speech/cases.jsonl") if row["transcript"]]
    heard = {
        row["transcript"]: real_recogniser().transcribe(read_sound(f"speech/{row['file']}"))
        for row in rows
    }
    misheard = {said: text for said, text in heard.items() if not same_words(said, text)}
    assert len(heard) - len(misheard) >= 14, misheard


@pytest.mark.models
@pytest.mark.parametrize("name", noises())
def test_noise_never_becomes_words(name):
    assert real_recogniser().transcribe(noises()[name]) == ""


@pytest.mark.models
def test_a_kitchen_never_becomes_words():
    assert real_recogniser().transcribe(read_sound("speech/noise/kitchen.wav")) == ""


@pytest.mark.models
@pytest.mark.parametrize("pcm", [b"", b"\x01", b"\x01\x02" * 10])
def test_next_to_no_sound_is_no_words(pcm):
    assert real_recogniser().transcribe(Sound(pcm, 48_000)) == ""


@pytest.mark.models
@pytest.mark.parametrize("text", ["Thank you.", "Stop.", "Cancel that."])
def test_short_phrases_are_not_taken_for_noise(text):
    assert same_words(real_recogniser().transcribe(real_voice().speak(text)), text)


@pytest.mark.models
def test_a_quiet_microphone_is_heard():
    sound = real_voice().speak("Open the window, please.")
    quiet = Sound((np.frombuffer(sound.pcm, "<i2") // 100).tobytes(), sound.rate)
    assert same_words(real_recogniser().transcribe(quiet), "Open the window, please.")


@pytest.mark.models
def test_speech_longer_than_one_window_is_heard_to_its_end():
    parts = [real_voice().speak(text) for text in LONG_SPEECH]
    rate = parts[0].rate
    sound = Sound(bytes(2 * rate).join(part.pcm for part in parts), rate)
    heard = real_recogniser().transcribe(sound)
    assert sound.seconds > 30
    for phrase in ("this morning", "second thing", "birthday", "before the weekend"):
        assert has_words(heard, phrase), heard


@pytest.mark.models
def test_a_gpu_that_cannot_be_used_leaves_the_work_to_the_cpu(monkeypatch):
    devices = []

    def open_model(path, device, **options):
        devices.append(device)
        raise RuntimeError("Library libcublas.so.12 is not found or cannot be loaded")

    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: 1)
    monkeypatch.setattr(ctranslate2.models, "Whisper", open_model)
    recogniser = real_recogniser.__wrapped__()
    assert devices == ["cuda"]
    assert same_words(recogniser.transcribe(real_voice().speak("Good night.")), "Good night.")


@pytest.mark.models
def test_words_that_are_no_longer_wanted_are_not_decoded():
    assert real_recogniser().transcribe(real_voice().speak("Good night."), lambda: False) == ""


LONG_SPEECH = (
    "This morning I walked down to the river and watched the boats go by for a while, and then I "
    "came home and made a list of everything that we still have to do.",
    "The second thing is that the car makes a strange noise whenever it goes round a corner, so "
    "somebody should take it to be looked at.",
    "My sister has her birthday next month, and I would like to find her a book about the history "
    "of gardens, with plenty of pictures in it.",
    "Last of all, please remind me to water the flowers and to pay the bills before the weekend.",
)
