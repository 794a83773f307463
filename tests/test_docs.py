"""The manual's links lead somewhere, and its examples run.

The example in scripts.md needs a scripted model, and runs in tests/agent/scripts/test_running.py.
"""

import ast
import asyncio
import json
import re
import shlex
from pathlib import Path

import pytest

from meanwhile import Tools
from meanwhile.audio import live
from meanwhile.engines import choice
from meanwhile.engines.local.engine import LocalEngine
from meanwhile.mcp_host.files import read_entries
from meanwhile.session import Session
from meanwhile.testing import Bench
from meanwhile.threads import in_thread
from meanwhile.tools.tool import Tool
from meanwhile_app.arguments import parse
from meanwhile_app.settings_file import SettingsFile
from tests.conformance.rig import Rig, call, calling
from tests.fakes.local_parts import FakeParts
from tests.fakes.scripted_model import Reply, ScriptedModel
from tests.fakes.stepped_audio import SteppedAudio

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def examples(language):
    pattern = re.compile(rf"```{language}\n(.*?)```", re.DOTALL)
    return [
        (page.name, code) for page in PAGES for code in pattern.findall(page.read_text("utf-8"))
    ]


def example(page, words):
    [code] = [code for name, code in examples("python") if name == page and words in code]
    return code


ARGUMENTS = {
    "folder": "photos",
    "ms": 1,
    "plant": "basil",
    "to": 2,
    "length": "an hour",
    "when": "tomorrow at noon",
}
PROGRAMS = ("asyncio.run(agent.run())", "infer_agent(", "remote.server", "websockets.sync")
PLUGINS = [each for each in examples("python") if not any(word in each[1] for word in PROGRAMS)]


@pytest.mark.parametrize(("page", "code"), PLUGINS, ids=[page for page, _ in PLUGINS])
async def test_each_tool_of_an_example_runs(page, code):
    names = {}
    exec(code.replace("asyncio.sleep(1)", "asyncio.sleep(0)"), names)
    tools = Tools(each for each in names.values() if isinstance(each, Tools | Tool))
    for tool in tools:
        wanted = tool.spec.parameters.get("required", ())
        result = await Bench(tools).call(tool.name, **{name: ARGUMENTS[name] for name in wanted})
        assert result.status == "done", result.text
    for name in [name for name in names if name.startswith("test_")]:
        await in_thread(names[name])


def test_the_example_of_a_program_talks(monkeypatch, tmp_path):
    model, said = ScriptedModel(), []
    model.answers.append(calling(call("count_people")))
    monkeypatch.setenv("MEANWHILE_HOME", str(tmp_path))
    monkeypatch.setattr(live, "LiveAudio", SteppedAudio)
    monkeypatch.setattr(choice, "create_engine", lambda *_: LocalEngine(FakeParts(model)))

    async def ask_and_quit(session):
        await session.started()
        session.say("Who is here?")
        await session.idle()
        said.append(session.history.entries[-1].text)
        raise asyncio.CancelledError

    monkeypatch.setattr(Session, "ready", ask_and_quit)
    with pytest.raises(asyncio.CancelledError):
        exec(example("usage.md", "agent.run()"), {})
    assert said == ["There are 3 people."]


async def test_the_examples_of_a_server_and_a_client_talk(monkeypatch):
    model, printed = ScriptedModel(), asyncio.Queue()
    model.answers.append(Reply("It is noon."))
    token = "a-token-for-this-test-only"
    monkeypatch.setenv("MEANWHILE_SERVE_TOKEN", token)
    names = {
        "session": Rig(LocalEngine(FakeParts(model)), model).session,
        "token": token,
        "Path": lambda _: ROOT / "resources" / "remote",
        "asyncio": asyncio,
        "print": printed.put_nowait,
    }
    server = example("remote.md", "remote.server").replace("8765", "0")
    serving = asyncio.create_task(
        eval(compile(server, "remote.md", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)
    )
    port = re.search(r":(\d+)", await printed.get())[1]

    def stop_at_the_answer(frame):
        if "It is noon." in json.dumps(frame):
            raise EOFError

    client = example("remote.md", "websockets.sync").replace("8765", port)
    with pytest.raises(EOFError):
        await in_thread(exec, client, {"print": stop_at_the_answer})
    serving.cancel()
    await asyncio.wait([serving])


def test_each_command_line_is_understood():
    lines = [line for _, code in examples("sh") for line in code.splitlines()]
    commands = [words for line in lines if (words := shlex.split(line, comments=True))]
    ours = [words[1:] for words in commands if words[0] == "meanwhile"]
    assert len([parse(words) for words in ours]) > 5


def test_the_examples_of_files_are_read(tmp_path):
    for code in [code for page, code in examples("toml") if page == "settings.md"]:
        (tmp_path / "settings.toml").write_text(code)
        assert SettingsFile(tmp_path).load().chosen.model
    [(_, servers)] = examples("jsonc")
    (tmp_path / "servers.json").write_text(servers)
    assert [entry.name for entry in read_entries(tmp_path / "servers.json")] == ["time", "wiki"]
