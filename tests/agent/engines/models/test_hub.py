"""Downloads from a hub that is busy, or behind a firewall, or given a stale token."""

import os
import subprocess
import sys
import threading

import pytest
from huggingface_hub import constants

from meanwhile.engines.models import store
from meanwhile.engines.models.progress import Progress, SetupCancelledError
from meanwhile.system.errors import MeanwhileError
from tests.fakes.model_hub import ModelHub

CONTENT = b"GGUF" + bytes(1000)


def obtain(cancelled=None):
    files = store.obtain("language", "a/b/c.gguf", lambda _: None, cancelled or threading.Event())
    return files.path.read_bytes()


@pytest.fixture(autouse=True)
def _served(hub):
    hub.add("a/b", "c.gguf", CONTENT)


@pytest.fixture
def _logged_in(monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", False)
    monkeypatch.setenv("HF_TOKEN", "hf_mine")


@pytest.fixture
def storage(hub):
    other = ModelHub()
    other.files, hub.storage_url = hub.files, other.url
    yield other
    other.close()


@pytest.fixture
def waits(monkeypatch):
    seen = []
    monkeypatch.setattr(Progress, "pause", lambda _, seconds: seconds and seen.append(seconds))
    return seen


@pytest.mark.usefixtures("_logged_in")
def test_a_stale_token_does_not_stop_a_public_download(hub):
    assert obtain() == CONTENT
    assert [bool(each["Authorization"]) for each in hub.headers] == [True, False, False, False]


@pytest.mark.usefixtures("_logged_in")
def test_a_good_token_opens_a_restricted_model_and_stays_off_the_storage_host(hub, storage):
    hub.token, hub.needs_token = "hf_mine", True
    assert obtain() == CONTENT
    assert [each["Authorization"] for each in storage.headers] == [None]


@pytest.mark.usefixtures("_logged_in")
def test_a_stale_token_for_a_restricted_model_calls_for_a_login(hub):
    hub.needs_token = True
    with pytest.raises(MeanwhileError, match=r"HTTP 401.*hf auth login"):
        obtain()


@pytest.mark.parametrize("earlier", [[], [None]], ids=["asking", "downloading"])
@pytest.mark.parametrize("headers", [{"Retry-After": 7}, {"RateLimit": '"resolvers";r=0;t=7'}])
def test_a_rate_limit_is_waited_out(hub, waits, earlier, headers):
    hub.failures = [*earlier, (429, headers)]
    assert obtain() == CONTENT
    assert waits == [7]


def test_a_long_rate_limit_says_how_long(hub, waits):
    hub.failures = [(429, {"Retry-After": 240})]
    with pytest.raises(MeanwhileError, match=r"too many requests.*Wait 4 min"):
        obtain()
    assert not waits


def test_the_wait_can_be_cancelled(hub):
    hub.failures = [(429, {"Retry-After": 59})]
    cancelled = threading.Event()
    threading.Timer(0.2, cancelled.set).start()
    with pytest.raises(SetupCancelledError):
        obtain(cancelled)


@pytest.mark.parametrize("block", ["refusal", "page", "no connection"])
def test_a_blocked_storage_host_is_named_and_is_not_the_hubs_refusal(storage, block):
    storage.failures = [(403, {})] * 9 if block == "refusal" else []
    storage.shows_login_page = block == "page"
    if block == "no connection":
        storage.close()
    with pytest.raises(MeanwhileError, match=f"firewall allow 127.0.0.1:{storage.server_port}"):
        obtain()
    assert not list(store.cache_folder().glob("*.refused"))


def test_a_download_tells_the_hub_nothing_but_the_file(hub, tmp_path):
    code = (
        "import threading; from meanwhile.engines.models import store;"
        "store.obtain('language', 'a/b/c.gguf', print, threading.Event())"
    )
    env = {name: os.environ[name] for name in ("PATH", "HF_ENDPOINT", "NO_PROXY")}
    subprocess.run([sys.executable, "-c", code], env=env | {"HOME": str(tmp_path)}, check=True)
    assert {path.removeprefix("/storage") for path in hub.requests} == {"/a/b/resolve/main/c.gguf"}
    assert {each["User-Agent"] for each in hub.headers} == {"meanwhile"}
