import pytest

from meanwhile.audio.wake_word import WakeWordDetector
from meanwhile.system.errors import MeanwhileError


def test_a_package_without_its_native_library_is_explained(monkeypatch, tmp_path):
    for folder in ("_MODULE_LIB_DIR", "_REPO_LIB_DIR"):
        monkeypatch.setattr(f"pymicro_wakeword.microwakeword.{folder}", tmp_path)
    with pytest.raises(MeanwhileError, match="Talk button, or choose push-to-talk"):
        WakeWordDetector("Alexa")
