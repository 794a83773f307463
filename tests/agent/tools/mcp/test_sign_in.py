"""OAuth, against a server on the official SDK."""

import asyncio
import time
import webbrowser

import httpx
import pytest
from keyring.backends.fail import Keyring as NoKeyring
from mcp.client.oauth import OAuthError

from meanwhile.core.events import Problem
from meanwhile.tools.mcp import oauth
from meanwhile.tools.servers.jsonc import ServerError
from tests.fakes.key_stores import no_real_keys
from tests.fakes.mcp_oauth_server import Browser, oauth_server
from tests.support.mcp_files import plain, write_servers
from tests.support.tool_bench import eventually


@pytest.fixture(autouse=True)
def browser(monkeypatch):
    monkeypatch.setattr(webbrowser, "open", Browser())
    return webbrowser.open


@pytest.fixture
def wiki(request):
    with oauth_server(getattr(request, "param", "mcp")) as issuer:
        yield issuer


async def sign_in(bench):
    await bench.folder.sign_in("w", lambda _: None)
    await bench.folder.started()


def state(bench):
    server = bench.folder.server("w")
    return server.status, server.needs


@pytest.mark.parametrize("wiki", ["mcp", "sse"], indirect=True)
async def test_a_server_waits_for_a_sign_in_and_then_works(
    opened, wiki, browser, keyring, tmp_path
):
    async with opened(w={"url": wiki.url}) as bench:
        assert state(bench) == ("waiting", "sign_in")
        assert (browser.opened, wiki.clients) == ([], {})
        asked = [event.message for event in bench.events if isinstance(event, Problem)][-1]
        assert "`meanwhile plugins sign-in mcp:w`" in asked
        await sign_in(bench)
        assert await bench.text("w_scopes") == "read"
    (token,) = wiki.access
    assert token in "".join(keyring.passwords.values())
    assert max(map(len, keyring.passwords.values())) <= 1280  # what Windows takes
    files = (path for path in tmp_path.rglob("*") if path.is_file())
    assert not any(token[:50] in path.read_text() for path in files)


@pytest.mark.parametrize("wiki", ["mcp", "sse"], indirect=True)
async def test_an_expired_token_is_refreshed_also_after_a_restart(opened, wiki, browser):
    async with opened(w={"url": wiki.url}) as bench:
        await sign_in(bench)
        wiki.expire_access_tokens()
        assert (await bench.text("w_echo"), wiki.refreshes) == ("Got (hidden)", 1)
    async with opened() as bench:
        assert (await bench.text("w_scopes"), wiki.refreshes) == ("read", 1)
    wiki.expire_access_tokens()
    async with opened() as bench:
        assert (await bench.text("w_scopes"), wiki.refreshes) == ("read", 2)
    assert len(browser.opened) == 1


async def test_a_token_that_ran_out_overnight_is_refreshed(opened, wiki, monkeypatch):
    async with opened(w={"url": wiki.url}) as bench:
        await sign_in(bench)
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 8 * 3600)
    async with opened() as bench:
        assert (await bench.text("w_scopes"), wiki.refreshes) == ("read", 1)


@pytest.mark.parametrize("wiki", ["mcp", "sse"], indirect=True)
async def test_a_dead_refresh_token_asks_for_a_sign_in_and_opens_nothing(opened, wiki, browser):
    async with opened(w={"url": wiki.url}) as bench:
        await sign_in(bench)
        wiki.expire_access_tokens()
        wiki.refresh.clear()
        ended = await bench.call("w_scopes")
        assert (ended.status, state(bench)) == ("error", ("waiting", "sign_in"))
        assert "needs you to sign in again. Do that on the Plugins page" in ended.message
    async with opened() as bench:
        assert (state(bench), len(browser.opened)) == (("waiting", "sign_in"), 1)
        await sign_in(bench)
        assert await bench.text("w_scopes") == "read"


async def test_a_running_app_follows_a_sign_in_and_out_made_elsewhere(opened, wiki, keyring):
    async with opened(w={"url": wiki.url}) as window, opened(watch=False) as command:
        await sign_in(command)
        await eventually(lambda: state(window) == ("loaded", None))
        wiki.expire_access_tokens()
        both = await asyncio.gather(window.text("w_scopes"), command.text("w_scopes"))
        assert (both, wiki.refreshes) == (["read", "read"], 1)

        await command.folder.sign_out("w")
        assert (keyring.passwords, wiki.access, wiki.refresh) == ({}, {}, {})
        await eventually(lambda: state(window) == ("waiting", "sign_in"))
        await eventually(lambda: not window.folder.offers)


async def test_tokens_do_not_follow_a_server_to_a_new_address(opened, wiki, plugins):
    async with opened(w={"url": wiki.url}) as bench:
        await sign_in(bench)
    with oauth_server() as other:
        other.access = wiki.access  # so it would know the old token, if that were sent
        for token in other.access.values():
            token.resource = other.url
        write_servers(plugins, w={"url": other.url})
        async with opened() as bench:
            assert state(bench) == ("waiting", "sign_in")
            await sign_in(bench)
            assert await bench.text("w_scopes") == "read"


async def test_a_sign_in_that_is_declined_left_or_cancelled_changes_nothing(
    opened, wiki, browser, keyring, monkeypatch
):
    def is_closed(address):
        try:
            httpx.get(address, trust_env=False)
        except httpx.TransportError:
            return True
        return False

    async with opened(w={"url": wiki.url}) as bench:
        wiki.declines = True
        with pytest.raises(ServerError, match="was declined"):
            await sign_in(bench)
        browser.idle = True
        waiting = asyncio.create_task(sign_in(bench))
        await eventually(lambda: len(browser.opened) == 2)
        assert not is_closed(browser.opened[1])
        waiting.cancel()
        await eventually(lambda: is_closed(browser.opened[1]))
        monkeypatch.setattr(oauth, "SIGN_IN_TIMEOUT", 0.01)
        with pytest.raises(ServerError, match="Timed out"):
            await sign_in(bench)
        assert (state(bench), keyring.passwords) == (("waiting", "sign_in"), {})


async def test_a_sign_in_that_cannot_work_says_why_before_a_browser_opens(opened, wiki, browser):
    with oauth_server(registers=False) as closed:
        async with opened(w={"url": closed.url}) as bench:
            with pytest.raises(ServerError, match=r'only apps that it knows.*"headers"'):
                await sign_in(bench)
    async with opened(allow=False, w={"url": wiki.url}) as bench:
        with pytest.raises(ServerError, match="Allow and enable mcp:w first"):
            await sign_in(bench)
    async with opened() as bench:
        with no_real_keys(NoKeyring()), pytest.raises(ServerError, match="keyring is missing"):
            await sign_in(bench)
    async with opened(w=plain()) as bench:
        with pytest.raises(ServerError, match="has no sign-in"):
            await sign_in(bench)
    assert browser.opened == []


async def test_a_token_given_as_an_input_is_sent_in_its_header(opened, wiki):
    async with opened(w={"url": wiki.url}) as bench:
        await sign_in(bench)
    (token,) = wiki.access
    headers = {"Authorization": "Bearer ${input:token}"}
    async with opened(v={"url": wiki.url, "headers": headers}) as bench:
        await bench.folder.save_inputs("v", {"token": token})
        await bench.folder.started()
        assert await bench.text("v_scopes") == "read"


async def test_a_wrong_token_in_the_file_is_a_failure_and_no_request_to_sign_in(opened, wiki):
    async with opened(w={"url": wiki.url, "headers": {"authorization": "Bearer old"}}) as bench:
        assert bench.folder.server("w").error.endswith('(HTTP 401). Check the token in "headers".')


async def test_an_input_does_not_follow_a_server_to_a_new_host(opened, wiki):
    headers = {"Authorization": "Bearer ${input:token}"}
    async with opened(w={"url": wiki.url, "headers": headers}) as bench:
        await bench.folder.save_inputs("w", {"token": "hush-hush"})
    async with opened(w={"url": f"{wiki.url}/new-path", "headers": headers}) as bench:
        assert await bench.folder.inputs("w") == {"token": "hush-hush"}
    with oauth_server() as other:
        async with opened(w={"url": other.url, "headers": headers}) as bench:
            assert state(bench) == ("waiting", "input")


def test_an_unencrypted_address_gets_advice_that_a_user_can_follow():
    refusal = OAuthError("Set allow_insecure_http=True", reason="insecure_server_url")
    assert oauth.explain(refusal).endswith('Use https:// in "url".')
