"""`--serve`, through the real commands."""

import json
import logging
import re
import socket
from concurrent.futures import Future, ThreadPoolExecutor

import httpx
import pytest
from websockets.sync.client import connect

from meanwhile.core.conductor.stock_replies import APPROVE_HERE
from meanwhile_app.wiring import remote
from tests.fakes.scripted_model import Reply

PATIENCE = 30
PLUGIN = """
import asyncio
from pathlib import Path
from meanwhile import Tools

tools = Tools()

@tools.action("Wait", is_long_running=True)
async def wait() -> None:
    await asyncio.Future()

@tools.action("Erase the disk", confirm=True)
def erase() -> None:
    Path(__file__).with_suffix(".ran").touch()
"""


@pytest.fixture
def address(monkeypatch):
    """The page's address, once it has been shown."""
    shown, warn = Future(), remote.warn
    monkeypatch.setattr(remote, "warn", lambda text: (warn(text), shown.set_result(text)))
    return shown


def test_a_client_follows_and_steers_ask_but_cannot_approve(
    meanwhile, parts, home, address, caplog
):
    caplog.set_level(logging.DEBUG, "meanwhile")
    (home / "plugins").mkdir()
    (home / "plugins" / "tools.py").write_text(PLUGIN)
    parts.script.answers.append(Reply(calls=(("wait", "{}"), ("erase", "{}"))))

    def client():
        host, token = re.search(r"http://(\S+)/#token=(\S+)", address.result(PATIENCE)).groups()
        calls = []
        with connect(f"ws://{host}/events?token={token}", proxy=None) as connection:
            page = httpx.get(f"http://{host}/", trust_env=False).text
            while (event := json.loads(connection.recv(PATIENCE))).get("text") != APPROVE_HERE:
                update = event.get("update", {})
                if update.get("type") == "tool_call_started":
                    calls.append(update["call_id"])
                elif (update.get("kind"), update.get("status")) == ("approval", "completed"):
                    connection.send(json.dumps({"type": "say", "text": "Yes"}))
            for call_id in reversed(calls):
                connection.send(json.dumps({"type": "cancel", "call_id": call_id}))
            list(connection)
        return token, page, connection.close_code

    with ThreadPoolExecutor() as threads:
        visit = threads.submit(client)
        outcome = meanwhile("ask", "--json", "--no-builtins", "--serve", "0", "Wait and erase")
    token, page, close_code = visit.result()
    assert (outcome.status, close_code) == (0, 1001)
    assert "<title>Meanwhile</title>" in page
    assert not (home / "plugins" / "tools.ran").exists()
    assert token == (home / "data" / "serve-token").read_text().strip()
    assert token in outcome.err
    assert token not in outcome.out + caplog.text


def test_it_is_off_by_default(meanwhile, parts, home, address):
    assert meanwhile("ask", "--no-builtins", "Stop").status == 0
    assert not address.done()
    assert not (home / "data" / "serve-token").exists()


@pytest.mark.parametrize("command", [["ask", "Hello"], ["listen"]])
def test_a_port_in_use_is_status_1(meanwhile, parts, command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = meanwhile("--serve", port := taken.getsockname()[1], *command)
    assert (outcome.status, outcome.out) == (1, "")
    assert f"Port {port} is already in use" in outcome.err


@pytest.mark.parametrize(
    "arguments", ["listen --serve 65536", "--serve=http", "--serve 0 doctor", "route --serve 0 Hi"]
)
def test_wrong_usage_is_status_2(meanwhile, arguments):
    outcome = meanwhile(*arguments.split())
    assert outcome.status == 2
    assert "--serve" in outcome.err.splitlines()[-1]
