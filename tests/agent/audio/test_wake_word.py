import numpy as np
import pytest
from pymicro_wakeword import MicroWakeWord

from meanwhile.audio.wake_word import WakeWordDetector
from meanwhile.system.errors import MeanwhileError
from tests.support.acoustics import RATE, mixed, spoken, utterances


def test_the_model_rests_in_steady_noise_and_still_hears_the_word(monkeypatch):
    steps, process = [], MicroWakeWord.process_streaming
    monkeypatch.setattr(
        MicroWakeWord, "process_streaming", lambda *both: steps.append(1) or process(*both)
    )
    hiss = np.random.default_rng(0).normal(0, 0.003, 30 * RATE).astype("f4")
    heard = mixed(hiss, spoken("Alexa, what time is it?"), 25)
    [(noticed, _)] = utterances(heard, wake_word="Alexa")
    assert 25 < noticed < 27
    assert len(steps) < 500  # of 10 ms each


def test_a_package_without_its_native_library_is_explained(monkeypatch, tmp_path):
    for folder in ("_MODULE_LIB_DIR", "_REPO_LIB_DIR"):
        monkeypatch.setattr(f"pymicro_wakeword.microwakeword.{folder}", tmp_path)
    with pytest.raises(MeanwhileError, match="Talk button, or choose push-to-talk"):
        WakeWordDetector("Alexa")
