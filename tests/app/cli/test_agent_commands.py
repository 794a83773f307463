"""The commands, with a coding agent in the plugin folder."""

import io
import json

import pytest

from meanwhile_app.cli import doctor
from tests.app.cli.test_scripts import calling
from tests.support.agent_files import FakeAgents


@pytest.fixture
def fakes(home):
    fakes = FakeAgents(home)
    fakes.write(home / "plugins", bob=fakes.entry())
    return fakes


@pytest.fixture
def plugins(meanwhile):
    return lambda *arguments: meanwhile("--no-builtins", "plugins", *arguments)


def test_an_agent_is_listed_allowed_and_called(plugins, fakes, home, monkeypatch):
    assert "`meanwhile plugins allow agent:bob`" in plugins("list").out
    assert "agent:bob is now in use. Its tools: bob_ask" in plugins("allow", "bob", "--yes").out
    assert "bob_ask(task: string, folder?: string)" in plugins("list").out
    assert not fakes.pids

    monkeypatch.setattr("sys.stdin", io.StringIO("yes\n"))
    task = {"task": "run ls\nrun rm a", "folder": str(fakes.shop)}
    outcome = plugins("call", "bob_ask", json.dumps(task))
    assert (outcome.status, "in shop.\nrm a\n" in outcome.out) == (0, True)
    assert (fakes.permissions, fakes.alive) == (["allow_once", "reject_once"], [])

    fakes.write(home / "plugins", bob=fakes.entry("--yolo"))
    assert [each["status"] for each in plugins("list", "--json").records] == ["waiting"]


@pytest.mark.parametrize(("answers", "got"), [(["Yes"], "allow_once"), ([], "cancelled")])
def test_in_ask_the_next_input_answers_and_the_end_grants_nothing(
    meanwhile, plugins, parts, fakes, answers, got
):
    plugins("allow", "bob", "--yes")
    parts.script.answers.append(calling("bob_ask", task="fix", folder=str(fakes.shop)))
    meanwhile("--no-builtins", "ask", f"Have the agent fix in {fakes.shop}", *answers)
    assert (fakes.permissions, fakes.alive) == ([got], [])


def test_doctor_greets_each_agent(meanwhile, plugins, fakes, home, monkeypatch):
    monkeypatch.setattr(doctor, "check_devices", lambda **_: [])
    monkeypatch.setattr(doctor._Checks, "_check_models", lambda _: False)
    fakes.write(home / "plugins", bob=fakes.entry(), dud={"command": "false"}, new={"command": "x"})
    (home / "plugins" / "zed.json").write_text('{"agent_servers": {\n,,}}')
    plugins("allow", "bob", "--yes")
    plugins("allow", "dud", "--yes")
    out = meanwhile("doctor", "--no-builtins").out
    assert "ok      plugin agent:bob: bob_ask" in out
    assert 'agent:dud: The agent "dud" in agents.json failed. It ended with status 1.' in out
    assert "PROBLEM plugin agent:new: It needs your consent." in out
    assert "PROBLEM plugin agent:zed.json" in out
    assert (len(fakes.pids), fakes.alive) == (1, [])
