"""Keys, with a keyring in memory. Nothing here connects anywhere."""

import pytest
from keyring.backends import fail

from meanwhile.core.model_history import ModelHistory
from meanwhile.engines.base import EngineHost
from meanwhile.engines.cloud.faults import BAD_KEY
from meanwhile.engines.factory import create_engine
from meanwhile.system import keys
from meanwhile.system.errors import MeanwhileError
from tests.fakes.key_stores import no_real_keys

URL = "wss://one.example/v1/realtime"


@pytest.fixture(autouse=True)
def _keyring():
    with no_real_keys():
        yield


@pytest.fixture
def environment(_keyring, monkeypatch):
    return monkeypatch


async def started(name, url=None):
    engine = create_engine(name, url=url)
    await engine.start(EngineHost("", ModelHistory(), lambda output: None))
    return engine


def test_a_stored_key_belongs_to_one_host():
    keys.store_key(URL, " abc\n")
    assert keys.find_key("https://ONE.example:443/other", None) == "abc"
    for other in ("wss://two.example", "wss://one.example:8443", "wss://one.example@two.example"):
        assert keys.find_key(other, None) is None
    keys.delete_key(URL)
    keys.delete_key(URL)
    assert not keys.has_stored_key(URL)


def test_the_environment_serves_a_host_that_has_no_key_of_its_own(environment):
    environment.setenv("OPENAI_API_KEY", "general")
    environment.setenv("OPENAI_BASE_URL", "https://one.example/v1")
    assert keys.find_key(URL, "OPENAI_API_KEY") == "general"
    keys.store_key(URL, "own")
    assert keys.find_key(URL, "OPENAI_API_KEY") == "own"


@pytest.mark.parametrize(
    ("variable", "url", "is_sent"),
    [
        ("OPENAI_API_KEY", "wss://api.openai.com/v1/realtime", True),
        ("OPENAI_API_KEY", "wss://eu.api.openai.com", True),
        ("OPENAI_API_KEY", "ws://localhost:8765", True),
        ("OPENAI_API_KEY", "wss://gateway.example/realtime", True),
        ("OPENAI_API_KEY", "wss://gateway.example:8443", False),
        ("OPENAI_API_KEY", "wss://other.example", False),
        ("OPENAI_API_KEY", "wss://api.openai.com.example", False),
        ("AZURE_OPENAI_API_KEY", "wss://r.cognitiveservices.azure.us", True),
        ("AZURE_OPENAI_API_KEY", "wss://r.services.ai.azure.com", True),
        ("AZURE_OPENAI_API_KEY", "wss://anyones.westus.cloudapp.azure.com", False),
        ("GEMINI_API_KEY", "wss://gateway.example", False),
        ("ANTHROPIC_API_KEY", "https://api.anthropic.com", True),
        ("ANTHROPIC_API_KEY", "https://other.example", False),
    ],
)
def test_a_vendors_key_goes_only_where_it_is_meant_to(environment, variable, url, is_sent):
    environment.setenv(variable, "general")
    environment.setenv("OPENAI_BASE_URL", "https://gateway.example/v1")
    assert keys.find_key(url, variable) == ("general" if is_sent else None)


async def test_a_server_that_was_sent_no_key_and_wants_one_is_explained(environment):
    environment.setenv("OPENAI_API_KEY", "general")
    endpoint = (await started("openai", URL))._endpoint
    assert endpoint.key is None
    assert "OPENAI_BASE_URL=https://one.example." in endpoint.explain(BAD_KEY)


def test_a_missing_keyring_is_an_error_only_on_storing():
    with no_real_keys(fail.Keyring()):
        assert keys.find_key(URL, None) is None
        keys.delete_key(URL)
        with pytest.raises(MeanwhileError, match="keyring is missing"):
            keys.store_key(URL, "abc")


@pytest.mark.parametrize("key", ["", "two\nlines", "clé"])
def test_a_key_that_no_header_can_carry_is_refused(key):
    with pytest.raises(MeanwhileError, match="Enter it again"):
        keys.store_key(URL, key)


@pytest.mark.parametrize("name", ["openai", "gemini"])
@pytest.mark.parametrize("url", ["ws://one.example", "http://192.0.2.1", "ws://localhost.example"])
async def test_no_key_travels_unencrypted_beyond_loopback(environment, name, url):
    await started(name, url)
    with pytest.raises(MeanwhileError, match="unencrypted"):
        await started(name, f"{url}/live?key=abc")
    environment.setenv(f"{name.upper()}_API_KEY", "abc")
    await started(name, url)
    environment.setenv({"openai": "OPENAI_BASE_URL", "gemini": "GOOGLE_GEMINI_BASE_URL"}[name], url)
    with pytest.raises(MeanwhileError, match="unencrypted"):
        await started(name, url)
    await started(name, "ws://[::1]:9")


@pytest.mark.parametrize(
    ("name", "url", "variable", "header"),
    [
        ("openai", None, "OPENAI_API_KEY", "Authorization"),
        ("openai", "https://r.openai.azure.com", "AZURE_OPENAI_API_KEY", "api-key"),
        ("gemini", None, "GEMINI_API_KEY", "x-goog-api-key"),
    ],
)
async def test_each_vendor_needs_its_own_key(environment, name, url, variable, header):
    for other in set(keys.KEY_VARIABLES) - {variable}:
        environment.setenv(other, "another")
    with pytest.raises(MeanwhileError, match=f"set {variable}"):
        await started(name, url)
    environment.setenv(variable, "abc")
    engine = await started(name, url)
    assert list(engine._headers("abc")) == [header]
