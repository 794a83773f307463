"""The manual's links lead somewhere, and its examples run.

The script library's example needs a scripted model: tests/agent/scripts/test_running.py runs it.
Commands are only parsed here. Those that try an example plugin run in tests/app/test_manual.py.
"""

import asyncio
import json
import re
import shlex
import tomllib
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest

from meanwhile import ToolCallUpdated, ToolExecutionUpdated, Tools
from meanwhile.audio import live
from meanwhile.engines import factory
from meanwhile.engines.local.engine import LocalEngine
from meanwhile.session.remote.server import serve
from meanwhile.session.session import Session
from meanwhile.system.threads import in_thread
from meanwhile.testing import Bench
from meanwhile.tools.servers.files import read_entries
from meanwhile.tools.tool import Tool
from meanwhile_app.cli.arguments import parse
from meanwhile_app.config.settings_file import SettingsFile
from plugins import commands
from tests.conformance.rig import Rig, call, calling
from tests.fakes.local_parts import FakeParts
from tests.fakes.scripted_model import Reply, ScriptedModel
from tests.fakes.stepped_audio import SteppedAudio
from tests.support.imports import private_imports

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
SOURCES = ("agent", "app", "ui", "plugins", "packaging", "resources", "tests", ".github", ".ci")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    listed = {index.parent / file for file in re.findall(r"\]\((.*?)\)", index.read_text("utf-8"))}
    assert set(ROOT.glob("docs/**/*.md")) - listed == {index}


def test_each_page_that_the_source_names_exists():
    files = [ROOT / "run", ROOT / "pyproject.toml"]
    files += [path for folder in SOURCES for path in (ROOT / folder).rglob("*")]
    named = [
        (file, ROOT / page.decode(), anchor.decode())
        for file in files
        if file.is_file() and file.suffix != ".pyc"
        for page, anchor in re.findall(
            rb"(?<![\w/])(docs/[\w/-]+\.md)#?([\w-]*)", file.read_bytes()
        )
    ]
    assert len(named) > 5
    for file, page, anchor in named:
        assert page.exists(), f"{file} names {page}"
        assert not anchor or anchor in anchors(page), f"{file} names {page}#{anchor}"


def examples(language):
    pattern = re.compile(rf"```{language}\n(.*?)```", re.DOTALL)
    return [
        (page.name, code) for page in PAGES for code in pattern.findall(page.read_text("utf-8"))
    ]


def example(page, words):
    [code] = [code for name, code in examples("python") if name == page and words in code]
    return code


def test_no_kind_of_example_is_passed_over():
    fences = [re.findall(r"^ *```(.*)", page.read_text("utf-8"), re.MULTILINE) for page in PAGES]
    assert set().union(*fences) == {"", "python", "sh", "toml", "jsonc"}


def test_the_examples_import_only_the_public_api():
    for page, code in examples("python"):
        assert private_imports(code) == [], page


ARGUMENTS = {
    "folder": "photos",
    "ms": 1,
    "plant": "basil",
    "to": 2,
    "project": "meanwhile",
    "length": "an hour",
    "when": "tomorrow at noon",
}
ANSWERS = {"pizza_order": ["the large one", "Sam"]}
PROGRAMS = ("asyncio.run(agent.run())", "infer_agent(", ".subscribe(", "websockets.sync")
NO_PLAIN_PLUGINS = (*PROGRAMS, "await timer_start(", "GIT_FOLDER")
"""A routine is no plugin, and the git example has tests of its own, on a repository."""
PLUGINS = [x for x in examples("python") if not any(word in x[1] for word in NO_PLAIN_PLUGINS)]


@pytest.mark.parametrize(("page", "code"), PLUGINS, ids=[page for page, _ in PLUGINS])
async def test_each_tool_of_an_example_runs(page, code, tmp_path, monkeypatch):
    (tmp_path / "Projects" / "meanwhile").mkdir(parents=True)
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    names = {}
    exec(code.replace("asyncio.sleep(1)", "asyncio.sleep(0)"), names)
    tools = Tools(each for each in names.values() if isinstance(each, Tools | Tool))
    assert list(tools), "This example needs a test of its own."
    for tool in tools:
        wanted = tool.spec.parameters.get("required", ())
        running = Bench(tools).start(tool.name, **{name: ARGUMENTS[name] for name in wanted})
        for words in ANSWERS.get(tool.name, ()):
            await running.answer(words)
        result = await running
        assert result.status == "done", result.text
    for name in [name for name in names if name.startswith("test_")]:
        await in_thread(names[name])


def test_the_example_of_a_program_talks(monkeypatch, tmp_path):
    model, said = ScriptedModel(), []
    model.answers.append(calling(call("count_people")))
    monkeypatch.setenv("MEANWHILE_HOME", str(tmp_path))
    monkeypatch.setattr(live, "LiveAudio", SteppedAudio)
    monkeypatch.setattr(factory, "create_engine", lambda *_: LocalEngine(FakeParts(model)))

    async def ask_and_quit(session):
        await session.started()
        session.say("Who is here?")
        await session.idle()
        said.append(session.history.entries[-1].text)
        raise asyncio.CancelledError

    monkeypatch.setattr(Session, "ready", ask_and_quit)
    with pytest.raises(asyncio.CancelledError):
        exec(example("api.md", "agent.run()"), {})
    assert said == ["There are 3 people."]


async def test_the_example_of_a_listener_hears():
    printed = asyncio.Queue()
    names = {"print": lambda *words: printed.put_nowait(words)}
    exec(example("events.md", ".subscribe("), names)
    update = ToolCallUpdated(id="u1", call_id="c1", status="done", message="Noon")
    names["agent"].event_bus.dispatch(ToolExecutionUpdated(update=update))
    assert await printed.get() == ("done", "Noon")


async def test_the_example_of_a_client_talks(monkeypatch):
    model, token = ScriptedModel(), "a-token-for-this-test-only"
    model.answers.append(Reply("It is noon."))
    monkeypatch.setenv("MEANWHILE_SERVE_TOKEN", token)
    session = Rig(LocalEngine(FakeParts(model)), model).session

    def stop_at_the_answer(frame):
        if "It is noon." in json.dumps(frame):
            raise EOFError

    async with serve(session.bus, session, port=0, token=token) as server, session:
        client = example("remote.md", "websockets.sync").replace("8765", str(server.port))
        with pytest.raises(EOFError):
            await in_thread(exec, client, {"print": stop_at_the_answer})


def quoted(pattern):
    """What the pages have between backticks, in their text and tables."""
    return {
        each for page in PAGES for each in re.findall(f"`({pattern})`", page.read_text("utf-8"))
    }


def command_lines():
    """Not the synopses, which have brackets, nor mere names of commands and options."""
    lines = [line for _, code in examples("sh") for line in code.splitlines()]
    lines += quoted(r"(?:meanwhile|python -m) [^`\[(…\n]+") - quoted("meanwhile [a-z -]+")
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def test_each_command_line_is_understood():
    ours = [
        words[words.index("meanwhile") + 1 :] for words in command_lines() if "meanwhile" in words
    ]
    assert len([parse(words) for words in ours]) > 10


def test_each_file_and_module_that_is_named_exists():
    named = quoted(r"(?:agent|app|ui|tests|packaging|resources)/[\w./-]+")
    for words in command_lines():
        if words[:2] == ["python", "-m"]:
            assert find_spec(words[2]), words
        named |= {word for word in words if word.startswith(("./", "tests/", "packaging/"))}
    assert len(named) > 10
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_the_tables_of_built_ins_name_each_tool():
    tables = (ROOT / "docs/user/builtins.md").read_text("utf-8")
    rows = "".join(re.findall(r'^\| ".*', tables, re.MULTILINE))
    plugins = [import_module(f"plugins.{path.stem}") for path in ROOT.glob("plugins/[a-z]*")]
    tools = {tool.name for plugin in plugins for tool in plugin.tools if not tool.spec.hidden}
    assert set(re.findall(r"`(\w+)`", rows)) == tools


def test_the_examples_of_files_are_read(tmp_path):
    for _, code in examples("toml"):
        if code.startswith("# plugin-settings/commands.toml"):
            settings = tomllib.loads(code)
            assert commands.Settings(**settings).model_dump() == settings
        else:
            (tmp_path / "settings.toml").write_text(code)
            SettingsFile(tmp_path).load()  # raises for an unknown setting or a wrong value
    names = []
    for _, servers in examples("jsonc"):
        (tmp_path / "servers.json").write_text(servers)
        names += [entry.name for entry in read_entries(tmp_path / "servers.json")]
    assert sorted(names) == ["qwen", "shop", "time", "wiki"]
