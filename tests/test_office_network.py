"""Everything that makes a TLS connection, behind a proxy with a certificate of its own."""

import asyncio
import ipaddress
import os
import platform
import ssl
import tempfile
from pathlib import Path

import pytest
import truststore
from huggingface_hub import constants

from meanwhile import AnthropicLlm, MeanwhileError, OpenAICompatibleLlm
from meanwhile.engines.cloud.faults import LinkError
from meanwhile.engines.cloud.json_socket import open_socket
from meanwhile.engines.models import hub
from meanwhile.tools.server_folder import ServerFolder
from plugins import weather
from plugins.web import fetch
from tests.agent.tools.mcp.conftest import write_servers
from tests.fakes.office_network import HOST, OfficeProxy
from tests.fakes.web_site import PUBLIC
from tests.support.tool_bench import tool_bench

URL = f"https://{HOST}"


def _describe():
    with hub.connect() as client:
        hub.describe(client, "a/b", "c", lambda _: None)


async def _open_socket():
    async with open_socket(f"wss://{HOST}", {}, 30):
        pass


async def _start_mcp_server():
    with tempfile.TemporaryDirectory() as home:
        write_servers(Path(home), k={"url": URL})
        folder = ServerFolder(Path(home), Path(home, "state"), watch=False)
        async with tool_bench(folder):
            folder.allow("k", folder.server("k").entry.launch.fingerprint)
            await folder.started()
            raise MeanwhileError(folder.server("k").error)


CLIENTS = {
    "mcp": _start_mcp_server,
    "hub": lambda: asyncio.to_thread(_describe),
    "openai scripts": lambda: OpenAICompatibleLlm(URL, "a-model", "key").complete([]),
    "anthropic scripts": lambda: AnthropicLlm("a-model", URL, "key").complete([]),
    "cloud engine": _open_socket,
    "weather": lambda: weather.ask(URL),
    "web": lambda: fetch.fetch(URL),
}
each_client = pytest.mark.parametrize("client", CLIENTS)


async def outcome(client):
    with pytest.raises((MeanwhileError, LinkError, hub.UnavailableError)) as caught:
        await CLIENTS[client]()
    return f"{caught.value} {getattr(caught.value, 'advice', '')}"


@pytest.fixture
def proxy(tmp_path, monkeypatch):
    async def resolve(host):
        return [ipaddress.ip_address(PUBLIC)]

    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith("SSL_CERT_"):
            monkeypatch.delenv(name)
    monkeypatch.setattr(fetch, "public_addresses", resolve)
    monkeypatch.setattr(constants, "ENDPOINT", URL)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", URL + "/{repo_id}/{filename}")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    with OfficeProxy(tmp_path) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", f"http://{proxy.address}")
        yield proxy
        proxy.shutdown()


@each_client
async def test_a_certificate_in_the_systems_store_is_trusted(proxy, client, monkeypatch):
    def system_store(protocol):
        return ssl.create_default_context(cafile=proxy.certificate)

    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    monkeypatch.setattr(truststore, "SSLContext", system_store)
    await outcome(client)
    assert proxy.requests
    assert set(proxy.tunnels) == {PUBLIC if client == "web" else HOST}


@each_client
async def test_a_socks_proxy_and_a_certificate_file_are_used(proxy, client, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", f"socks5h://{proxy.address}")
    monkeypatch.setenv("SSL_CERT_FILE", str(proxy.certificate))
    await outcome(client)
    assert proxy.requests


@each_client
async def test_an_untrusted_certificate_is_named_and_gets_no_request(proxy, client):
    assert "certificate" in await outcome(client)
    assert not proxy.requests


@each_client
async def test_a_proxy_that_refuses_is_named(proxy, client):
    proxy.wants_login = True
    assert "proxy" in await outcome(client)


@each_client
async def test_a_certificate_file_that_is_missing_is_named(proxy, client, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "gone.pem"))
    assert "SSL_CERT_FILE" in await outcome(client)
