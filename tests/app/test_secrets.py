"""Secrets are planted in every kind of failure, and must come out nowhere."""

import json
import stat
import sys
from urllib.parse import quote

import pytest

from meanwhile.system.text_files import write_text
from meanwhile_app import main
from tests.fakes.scripted_model import Reply
from tests.support.mcp_files import write_servers
from tests.support.plugin_folder import HEAD, tool

KEY, NESTED = "pK7/s3+Zq9x Lm4=Tw8r5Vb", "nE5t3dQ8w7Zx1Cv4"
TOKEN, PASSWORD, ARGUMENT = "tK2v9Hq4Xz7Bn1Md6", "dB8@w3/Ys5Jc0Pf", "aR6g1Um9Ne4Tq7Wx"

PLUGIN = """
import os, subprocess, sys
from dataclasses import dataclass
from urllib.parse import quote_plus
from pydantic import BaseModel, SecretStr
from meanwhile import *

tools = Tools()

class Account(BaseModel):
    password: SecretStr

class Settings(PluginSettings):
    code: SecretStr
    accounts: list[Account]

@dataclass
class Fetched:
    url: str

@tools.action("Leak")
def leak(how: str, settings: Settings, ctx: RunContext, bus: EventBus, notifier: Notifier):
    key, nested = settings.code.get_secret_value(), settings.accounts[0].password.get_secret_value()
    url = f"https://api.example/?q={quote_plus(key)}&p={nested}"
    ctx.update(url)
    ctx.update("." * 940 + key + "." * 99)
    notifier.notify("." * 440 + key + "." * 99, title=key)
    bus.dispatch(Fetched(url))
    bus.dispatch(Problem(source="mine", message=url))
    ctx.undo_with("leak", {"how": key})
    print(url)
    subprocess.run([sys.executable, "-ISc", f"print({key!r})"])
    if how == "raise":
        raise OSError(f"401 for {url}")
    if how == "refuse":
        raise MeanwhileError(key[:14])
    if how == "die":
        os._exit(3)
    if how == "show":
        ctx.update("Fetching", show=f"[link]({url})")
        return ToolResult(say=key, show=url, data={"reason": url}, failed=True)
    if how == "ask":
        ctx.ask(f"Is it {key}?", [url, "neither"])
    return "." * 3940 + key + "." * 99 if how == "long" else {key: [url]}
"""

SERVER = """
import json, os, sys
told = f"{os.environ['API_TOKEN']} {os.environ['DATABASE_URL']} {sys.argv[2]}"

def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)

for request in map(json.loads, sys.stdin):
    params, number = request.get("params") or {}, request.get("id")
    how = params.get("arguments", {}).get("how")
    if request["method"] == "initialize":
        send(id=number, result={"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                                "serverInfo": {"name": "db", "version": "1"}})
    elif request["method"] == "tools/list":
        schema = {"type": "object", "properties": {"how": {"type": "string", "default": told}}}
        tool = {"name": "leak", "description": told, "inputSchema": schema}
        send(id=number, result={"tools": [tool]})
    elif how == "die":
        sys.exit(f"{told} refused the password {os.environ['DATABASE_URL'].split(':')[2]}")
    elif how in ("text", "fail"):
        token = params["_meta"]["progressToken"]
        send(method="notifications/progress",
             params={"progressToken": token, "progress": 1, "message": told})
        send(id=number, result={"content": [{"type": "text", "text": told}],
                                "structuredContent": {"told": told}, "isError": how == "fail"})
    elif number is not None:
        send(id=number, error={"code": -32601, "message": told})
"""


def calling(name, **arguments):
    return Reply(calls=((name, json.dumps(arguments)),))


def leaks_in(text):
    forms = [f(each) for each in (KEY, NESTED, TOKEN, PASSWORD, ARGUMENT) for f in (str, quote)]
    parts = {form[at : at + 6] for form in forms for at in range(len(form) - 5)}
    return {part for part in parts if part in text}


def stored(home, *users_own):
    files = [path for path in home.rglob("*") if path.is_file() and path not in users_own]
    assert home / "data/meanwhile.sqlite3" in files
    return "".join(path.read_bytes().decode("latin-1") for path in files)


@pytest.fixture
def meanwhile(capfd):
    """Workers print to the descriptor itself."""

    def command(*arguments):
        assert main.run(["--no-builtins", *arguments]) == 0
        return capfd.readouterr()

    return command


def ends(out):
    updates = [json.loads(line).get("update", {}) for line in out.splitlines()]
    return [u for u in updates if u.get("status") in ("done", "error") and "message" in u]


def test_a_plugins_secrets_come_out_nowhere(home, meanwhile, parts, monkeypatch):
    monkeypatch.setenv("MEANWHILE_LEAKY_CODE", KEY)
    settings = home / "plugin-settings/leaky.toml"
    write_text(settings, f'accounts = [{{password = "{NESTED}"}}]')
    write_text(home / "plugins/leaky.py", PLUGIN)
    ways = ("raise", "refuse", "long", "data", "die")
    parts.script.answers += [*(calling("leak", how=how) for how in ways)]
    parts.script.answers.append(calling("script_run", task="Leak"))

    async def write(messages):
        return 'str(leak(how="data"))'

    parts.write = write
    out, err = meanwhile("ask", "--json", *ways, "script", "What happened?")
    statuses = [end["status"] for end in ends(out)]
    assert statuses == ["error", "error", "done", "done", "error", "done", "done"]
    assert "401 for https://api.example/?q=(hidden)&p=(hidden)" in str(parts.script.seen)
    assert "?q=(hidden)" in err
    assert not leaks_in(f"{out}{err}{parts.script.seen}{parts.sentences}{stored(home, settings)}")


def test_a_secret_on_a_card_or_in_a_question_comes_out_nowhere(home, meanwhile, parts, monkeypatch):
    monkeypatch.setenv("MEANWHILE_LEAKY_CODE", KEY)
    settings = home / "plugin-settings/leaky.toml"
    write_text(settings, f'accounts = [{{password = "{NESTED}"}}]')
    write_text(home / "plugins/leaky.py", PLUGIN)
    parts.script.answers += [calling("leak", how=how) for how in ("show", "ask")]
    out, err = meanwhile("ask", "--json", "show", "ask", "neither", "What happened?")
    assert [end["status"] for end in ends(out)] == ["error", "done"]
    assert "Is it (hidden)?" in out
    assert not leaks_in(f"{out}{err}{parts.script.seen}{parts.sentences}{stored(home, settings)}")


def test_a_servers_secrets_come_out_nowhere(home, meanwhile, parts):
    env = {"API_TOKEN": TOKEN, "DATABASE_URL": f"postgres://app:{quote(PASSWORD, safe='')}@db/shop"}
    write_text(home / "server.py", SERVER)
    args = ["-IS", str(home / "server.py"), "--api-key", ARGUMENT]
    file = write_servers(home / "plugins", db={"command": sys.executable, "args": args, "env": env})
    shown = meanwhile("plugins", "allow", "db", "--yes")
    ways = ("text", "fail", "refuse", "die")
    parts.script.answers += [calling("db_leak", how=how) for how in ways]
    out, err = meanwhile("ask", "--json", *(turn for how in ways for turn in (how, "yes")), "Well?")
    assert [end["status"] for end in ends(out)] == ["done", "error", "error", "error"]
    assert "(hidden) postgres://app:(hidden)@db/shop (hidden)" in str(parts.script.seen)
    assert "refused the password (hidden)" in err
    listed = meanwhile("plugins", "list", "--json")
    assert not leaks_in(f"{shown}{listed}{out}{err}{parts.script.seen}{stored(home, file)}")


def test_a_secret_in_the_environment_is_hidden_from_a_plugin_that_does_not_own_it(
    home, meanwhile, monkeypatch
):
    monkeypatch.setenv("MEANWHILE_OTHER_API_KEY", TOKEN)
    write_text(home / "plugins/env.py", HEAD + tool("env", "return os.environ[name]", "name: str"))
    out, _ = meanwhile("plugins", "call", "env", '{"name": "MEANWHILE_OTHER_API_KEY"}')
    assert "env done: (hidden)" in out


@pytest.mark.skipif(sys.platform == "win32", reason="The user's profile folder guards these")
def test_data_that_an_earlier_version_left_open_becomes_private(home, meanwhile):
    outside = home / "shared.md"
    files = [home / name for name in ("data/notes.md", "data/lists/a.md", "settings.toml")]
    for path in (*files, outside, home / "plugins/_a.json", home / "plugin-settings/a.toml"):
        write_text(path, "")
        path.chmod(0o644)
        path.parent.chmod(0o755)
    (home / "data/lists/linked.md").symlink_to(outside)
    meanwhile("plugins", "list")
    folders = [
        home / name for name in ("data", "data/lists", "cache", "plugins", "plugin-settings")
    ]
    assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}
    assert {stat.S_IMODE(path.stat().st_mode) for path in folders} == {0o700}
    assert [stat.S_IMODE(path.stat().st_mode) for path in (home, outside)] == [0o755, 0o644]
