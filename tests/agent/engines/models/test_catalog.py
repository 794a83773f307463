from types import SimpleNamespace

import psutil
import pytest

from meanwhile.engines.models import catalog, store


@pytest.mark.parametrize(
    ("cores", "gigabytes", "recogniser", "language"),
    [
        (1, 16, "whisper-base", "smollm2-1.7b"),
        (4, 4.1, "whisper-base", "smollm2-1.7b"),
        (4, 5, "whisper-small", "smollm2-1.7b"),
        (2, 6, "whisper-small", "smollm3-3b"),
        (8, 8, "whisper-small", "smollm3-3b"),
        (4, 32, "whisper-small", "smollm3-3b"),
        (8, 16, "whisper-small", "qwen3.5-4b"),
    ],
)
def test_the_default_models_suit_the_computer(monkeypatch, cores, gigabytes, recogniser, language):
    monkeypatch.undo()  # this folder's tests are otherwise on a fast computer
    monkeypatch.setattr(catalog.platform, "machine", lambda: "x86_64")
    monkeypatch.setattr(psutil, "cpu_count", lambda logical=True: cores)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=gigabytes * 1e9))
    assert catalog.defaults("recogniser")[0].name == recogniser
    assert store.to_fetch(catalog.defaults("language"))[0].name == language
