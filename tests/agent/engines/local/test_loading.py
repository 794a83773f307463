import sys
from pathlib import Path

import psutil
import pytest

from meanwhile.engines.local import loading
from meanwhile.engines.models import store
from meanwhile.engines.options import SpeechChoices


@pytest.mark.skipif(sys.platform != "linux", reason="It is glibc that keeps freed memory")
async def test_what_a_model_needed_only_while_it_loaded_is_given_back(monkeypatch):
    def open_recogniser(language, path):
        copies = [b"x" * 50_000 for _ in range(4000)]
        kept = copies[::50]  # these stand between the freed ones
        peaks.append(process.memory_info().rss)
        return kept

    process, peaks = psutil.Process(), []
    monkeypatch.setattr(store, "obtain", lambda *_, **__: store.ModelFiles("whisper", Path()))
    monkeypatch.setattr(loading, "_open_recogniser", open_recogniser)
    kept = await loading.PartsLoader(None, None, SpeechChoices()).load_recogniser(lambda _: None)
    assert kept
    assert peaks[0] - process.memory_info().rss > 150e6
