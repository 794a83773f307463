"""Which language model becomes the default, and which stays it."""

import pytest

from meanwhile.engines.models import catalog, install, store
from meanwhile.system.errors import MeanwhileError
from tests.agent.engines.models.test_store import obtain

MODELS = {model.name: model for model in catalog.CATALOG["language"]}
OLD_DEFAULTS = ["qwen3-4b", "qwen3-1.7b", "smollm2-1.7b"]


@pytest.fixture(autouse=True)
def _serve_everything(hub, monkeypatch):
    def convert(source, files, downloads, draft, progress):
        (draft / "converted.gguf").write_bytes(b"GGUF")
        return "converted.gguf"

    monkeypatch.setattr(install, "_convert", convert)
    for source in (source for model in MODELS.values() for source in model.sources):
        for file in source.files:
            hub.add(source.repo, file, b"GGUF")


class Check:
    """Fails each file that has one of `failing` in its name."""

    def __init__(self, *failing):
        self.failing, self.tried = failing, []

    def __call__(self, path):
        assert path.read_bytes() == b"GGUF"
        self.tried.append(path.name)
        return "it talks nonsense" if any(each in path.name for each in self.failing) else None


def test_an_untried_model_is_checked_once():
    check = Check()
    assert obtain(check=check).name == obtain(check=check, refresh=True).name == "qwen3.5-4b"
    assert len(check.tried) == 1


def test_a_model_that_fails_is_deleted_and_the_next_is_taken():
    files = obtain(check=Check("Qwen3.5"))
    assert files.name == "qwen3-4b-2507"
    assert "qwen3.5-4b failed a check on this computer (it talks nonsense)" in files.note
    assert not [p for p in store.cache_folder().glob("qwen3.5-4b*") if p.is_dir()]


def test_a_source_that_fails_gives_way_to_the_tested_one():
    check = Check("gguf")
    files = obtain(check=check)
    assert (files.name, files.path.name) == ("smollm3-3b", "converted.gguf")
    assert "converted.gguf" not in check.tried


@pytest.mark.parametrize("refresh", [False, True])
def test_a_model_that_failed_is_not_downloaded_again(hub, refresh):
    files = obtain(check=Check("Qwen3.5"))
    hub.requests.clear()
    assert obtain(check=Check(), refresh=refresh) == files
    assert hub.requests == []


def test_a_model_that_the_user_chooses_is_not_checked():
    obtain(check=Check("Qwen3.5"))
    check = Check("gguf")
    assert (obtain("qwen3.5-4b", check=check).name, check.tried) == ("qwen3.5-4b", [])


def test_with_no_model_left_a_failed_check_is_named_as_the_cause(hub):
    hub.files = {path: content for path, content in hub.files.items() if "Qwen3.5" in path}
    with pytest.raises(MeanwhileError, match="it talks nonsense"):
        obtain(check=Check("gguf"))


@pytest.mark.parametrize("name", OLD_DEFAULTS)
def test_an_installed_model_stays_until_the_user_pulls(hub, name):
    obtain(name)
    hub.requests.clear()
    assert obtain().name == store.locate("language").name == name
    assert "meanwhile models pull" in obtain().note
    assert hub.requests == []
    assert obtain(refresh=True).name == obtain().name == "qwen3.5-4b"


@pytest.mark.parametrize("refresh", [False, True])
def test_a_former_default_is_never_fetched_unasked(hub, refresh):
    hub.files = {p: content for p, content in hub.files.items() if p.startswith(("/Qwen", "/bart"))}
    with pytest.raises(MeanwhileError, match="refused"):
        obtain(refresh=refresh)
    assert hub.requests
    assert not set(hub.requests) & set(hub.files)


def test_a_pull_mends_a_damaged_former_default_on_a_small_computer(monkeypatch):
    monkeypatch.setattr(catalog, "is_fast_computer", lambda: False)
    monkeypatch.setattr(catalog, "has_room_for_3b", lambda: False)
    obtain("qwen3-1.7b").path.unlink()
    with pytest.raises(MeanwhileError, match="meanwhile models pull"):
        store.locate("language")
    assert obtain(refresh=True).path == store.locate("language").path
