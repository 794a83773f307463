"""Who gets in, and what the port serves without a token."""

import asyncio
import logging

import httpx
import psutil
import pytest
from websockets.exceptions import InvalidStatus

from meanwhile.session.remote.server import serve
from meanwhile.system.errors import MeanwhileError
from tests.agent.session.remote.support import BEARER, SCHEMA, TOKEN, join


async def status_of(server, path="/events", headers=BEARER):
    try:
        async with join(server, path, headers) as client:
            return client.response.status_code
    except InvalidStatus as refusal:
        return refusal.response.status_code


async def get(server, path, headers=None):
    async with httpx.AsyncClient(trust_env=False, verify=False) as http:
        return await http.get(f"http://127.0.0.1:{server.port}{path}", headers=headers)


@pytest.mark.parametrize(
    ("path", "authorization", "status"),
    [
        ("/events", f"Bearer {TOKEN}", 101),
        ("/", f"bearer {TOKEN}", 101),
        (f"/?token={TOKEN}", None, 101),
        (f"/events?token={TOKEN.replace('+', '%2B')}", None, 101),
        ("/events", None, 401),
        ("/", None, 401),
        ("/events", "Bearer", 401),
        ("/events", f"Basic {TOKEN}", 401),
        ("/events", f"Bearer {TOKEN[:-1]}", 401),
        (f"/events?token={TOKEN}x", None, 401),
        ("/events?token=", None, 401),
        ("/events?token=%FF%C3%A9", None, 401),
        ("/page.js", None, 404),
    ],
)
async def test_the_socket_needs_the_token(server, path, authorization, status):
    headers = {"Authorization": authorization} if authorization else {}
    assert await status_of(server, path, headers) == status


@pytest.mark.parametrize(
    ("origins", "status"),
    [
        (["http://127.0.0.1:{port}"], 101),
        (["http://localhost:{port}"], 101),
        (["null"], 403),
        ([""], 403),
        (["https://example.com"], 403),
        (["http://127.0.0.1"], 403),
        (["http://127.0.0.1:{port}0"], 403),
        (["http://localhost.example.com:{port}"], 403),
        (["http://127.0.0.1:{port}", "null"], 403),
    ],
)
async def test_only_its_own_origin_passes_even_with_the_token(server, origins, status):
    headers = [*BEARER.items(), *(("Origin", each.format(port=server.port)) for each in origins)]
    assert await status_of(server, headers=headers) == status


@pytest.mark.parametrize("path", ["/", "/events"])
@pytest.mark.parametrize("host", ["example.com", "localhost.example.com", "127.0.0.1.example.com"])
async def test_a_foreign_host_is_refused(server, path, host):
    response = await get(server, path, {"Host": f"{host}:{server.port}", **BEARER})
    assert (response.status_code, "Host" in response.text) == (403, True)


async def test_a_tunnel_may_change_the_port(server):
    headers = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert (await get(server, "/", headers)).status_code == 200


async def test_it_listens_on_loopback_only(server):
    addresses = [each.laddr for each in psutil.Process().net_connections("tcp")]
    assert {each.ip for each in addresses if each.port == server.port} == {"127.0.0.1"}


async def test_the_token_reaches_no_log(server, caplog):
    caplog.set_level(logging.DEBUG)
    logging.getLogger("test").debug("serving %r", server)
    for start in (f"GET /events?token={TOKEN} HTTP/1.1", f"GET /?token={TOKEN}"):
        reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
        writer.write(f"{start}\r\nAuthorization: Bearer {TOKEN}\r\n\r\n".encode())
        await reader.read()
        writer.close()
    assert "serving" in caplog.text
    assert "s3cret" not in caplog.text


@pytest.mark.parametrize("path", ["/", "/page.js", "/page.css"])
async def test_the_page_has_a_strict_policy_and_no_secret(server, path):
    response = await get(server, path)
    policy = response.headers["Content-Security-Policy"]
    assert response.status_code == 200
    assert policy.startswith("default-src 'none'")
    assert "unsafe" not in policy
    assert "s3cret" not in response.text


async def test_only_the_pages_files_are_served(server):
    assert (await get(server, "/%2e%2e/icons/done.svg")).status_code == 404


async def test_without_a_page_there_is_still_the_schema(bus, controls):
    async with serve(bus, controls, port=0, token=TOKEN) as server:
        assert (await get(server, "/events.schema.json")).text == SCHEMA
        assert (await get(server, "/page.js")).status_code == 404


async def test_what_keeps_it_from_starting_is_named(server, bus, controls, tmp_path):
    for options, words in [
        ({"port": server.port}, f"Port {server.port} is already in use"),
        ({"port": 65536}, "no port 65536"),
        ({"token": ""}, "need a token"),
        ({"page": tmp_path}, "index.html"),
    ]:
        with pytest.raises(MeanwhileError, match=words):
            async with serve(bus, controls, **{"port": 0, "token": TOKEN, **options}):
                pass
