import pytest
from huggingface_hub import constants

from meanwhile.engines.models import catalog
from meanwhile.engines.models import hub as hub_client
from tests.fakes.model_hub import ModelHub


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """An empty cache and a hub that refuses everything, on a fast computer."""
    server = ModelHub()
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    # huggingface_hub read the environment when it was imported.
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "ENDPOINT", server.url)
    template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(catalog, "is_fast_computer", lambda: True)
    monkeypatch.setattr(catalog, "is_small_computer", lambda: False)
    monkeypatch.setattr(catalog, "has_room_for_3b", lambda: True)
    monkeypatch.setattr(catalog, "has_room_for_kokoro", lambda: False)
    monkeypatch.setattr(hub_client, "_RETRY_SECONDS", 0)
    yield server
    server.close()
