import subprocess
import sys
import wave
from pathlib import Path

import pytest

from meanwhile import MeanwhileError
from meanwhile.core.events import EVENT_ADAPTER
from meanwhile_app.cli.arguments import parse
from tests.fakes.chat_server import ChatServer
from tests.fakes.scripted_model import Reply
from tests.support.shared_data import read_rows, shared_data
from tests.support.trace import trace
from tests.support.words import same_words

PLUGIN = """
from pathlib import Path
from meanwhile import RunContext, Tools

tools = Tools()

@tools.action("Greet someone", is_long_running=True)
async def greet(name: str, ctx: RunContext) -> str:
    Path(__file__).with_suffix(".ran").touch()
    await ctx.update("Clearing my throat", progress=0.5)
    return f"Hello, {name}."
"""
GREET = Reply(calls=(("greet", '{"name": "Ada"}'),))


@pytest.fixture
def plugin(home):
    (home / "plugins").mkdir()
    (path := home / "plugins" / "greeter.py").write_text(PLUGIN)
    return path


@pytest.fixture
def recording(home):
    subprocess.run(["espeak-ng", "-w", home / "speech.wav", "Please greet Ada"], check=True)
    return home / "speech.wav"


@pytest.fixture
def silence(home):
    with wave.open(str(home / "silence.wav"), "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes(bytes(32_000))
    return home / "silence.wav"


def events(outcome):
    return [EVENT_ADAPTER.validate_python(record) for record in outcome.records]


def test_inputs_keep_their_order_among_the_options():
    options = parse(["--no-builtins", "ask", "a", "--audio", "b", "--json", "c", "--audio=d"])
    assert options.inputs == ("a", Path("b"), "c", Path("d"))
    assert (options.json, options.no_builtins) == (True, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ask"], "give some TEXT"),
        (["ask", " "], "give some TEXT"),
        (["ask", "--audio"], "needs a file"),
        (["ask", "hello", "--jsno"], "--jsno"),
        (["ask", "--engine", "other", "hello"], "invalid choice"),
        (["plugins"], "required"),
        (["plugins", "call", "greet", "{name"], "not valid JSON"),
        (["plugins", "call", "greet", "[]"], "JSON object"),
        (["doctor", "extra"], "extra"),
    ],
)
def test_wrong_usage_is_status_2(meanwhile, arguments, cause):
    outcome = meanwhile(*arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ask", "--audio", "absent.wav"], "absent.wav"),
        (["route", "--audio", __file__], "as sound"),
        (["ask", "--save-audio", "absent/out.wav", "hello"], "absent/out.wav"),
        (["plugins", "list", "--plugins", "absent"], "names no folder"),
        (["plugins", "new", "9 lives"], "cannot name a tool"),
    ],
)
def test_bad_input_is_status_1_and_names_the_cause(meanwhile, arguments, cause):
    outcome = meanwhile(*arguments)
    assert (outcome.status, outcome.out) == (1, "")
    assert cause in outcome.err


def test_ask_takes_each_turn_after_the_last_has_ended(meanwhile, parts, plugin, recording, home):
    parts.script.transcripts.append("Please greet Ada.")
    parts.script.answers.extend([GREET, Reply("Goodbye.")])
    saved = home / "out.wav"
    outcome = meanwhile("ask", "--json", "--audio", recording, "Bye", "--save-audio", saved)
    assert outcome.status == 0
    said = [r["text"] for r in outcome.records if r["type"] in ("user_said", "assistant_said")]
    assert (said[0], said[-3:]) == ("Please greet Ada.", ["Hello, Ada.", "Bye", "Goodbye."])
    assert trace(events(outcome))[-1] == "result greet completed"
    with wave.open(str(saved)) as file:
        assert file.getnframes() > file.getframerate()


def test_ask_makes_no_turn_of_silence(meanwhile, parts, silence):
    outcome = meanwhile("ask", "--audio", silence)
    assert (outcome.status, outcome.out) == (0, "")
    assert "no speech" in outcome.err


def test_ask_prints_plain_text_with_no_terminal_codes(meanwhile, parts):
    parts.script.answers.append(Reply("Hello."))
    assert meanwhile("ask", "Hi\x1b[2J").out == "You: Hi [2J\nMeanwhile: Hello.\n"


def test_ask_fails_once_if_the_engine_cannot_start(meanwhile, parts):
    parts.failures.append(MeanwhileError("The model is missing."))
    outcome = meanwhile("ask", "Hello")
    assert (outcome.status, outcome.err) == (1, "meanwhile: The model is missing.\n")


def test_ask_fails_if_a_reply_does(meanwhile, parts):
    parts.script.answers.append(Reply(fails=True))
    assert meanwhile("ask", "Hello").status == 1


def test_route_takes_each_input_alone_and_runs_nothing(
    meanwhile, parts, plugin, recording, silence
):
    parts.script.transcripts.append("Please greet Ada.")
    parts.script.answers.extend([GREET, Reply("Hello.")])
    outcome = meanwhile("route", "--json", "--audio", recording, "Hi", "Stop", "--audio", silence)
    call = {"name": "greet", "arguments": {"name": "Ada"}}
    by_model, by_nobody = {"by": "model", "asks": None}, {"by": None, "asks": None}
    assert outcome.records == [
        {"input": str(recording), "heard": "Please greet Ada.", "calls": [call], **by_model},
        {"input": "Hi", "heard": "Hi", "calls": [], **by_model},
        {"input": "Stop", "heard": "Stop", "calls": [], **by_nobody},
        {"input": str(silence), "heard": "", "calls": [], **by_nobody},
    ]
    assert parts.script.seen[1:] == [[("user", "Hi")]]
    assert not plugin.with_suffix(".ran").exists()


def test_plugins_list_gives_schemas_and_errors(meanwhile, plugin):
    plugin.with_name("broken.py").write_text("\nimport absent_module\n")
    broken, greeter = meanwhile("plugins", "list", "--json", "--no-builtins").records
    assert (broken["plugin"], broken["tools"]) == ("broken", [])
    assert all(part in broken["error"] for part in ("broken.py", "line 2", "absent_module"))
    [tool] = greeter["tools"]
    assert (greeter["error"], tool["name"]) == (None, "greet")
    assert tool["parameters"]["properties"] == {"name": {"type": "string"}}


def test_plugins_list_notices_that_an_unchanged_plugin_no_longer_loads(meanwhile, plugin, home):
    (needed := home / "rooms.txt").touch()
    plugin.write_text(f"{PLUGIN}\nopen({str(needed)!r}).close()\n")
    assert meanwhile("plugins", "list", "--json", "--no-builtins").records[0]["error"] is None
    needed.unlink()
    [record] = meanwhile("plugins", "list", "--json", "--no-builtins").records
    assert "rooms.txt" in record["error"]


def test_a_tool_in_two_sets_is_listed_once(meanwhile, plugin):
    plugin.write_text(f"{PLUGIN}\neverything = Tools([tools])\n")
    outcome = meanwhile("plugins", "list", "--json", "--no-builtins")
    assert (len(outcome.records[0]["tools"]), outcome.err) == (1, "")


def test_route_goes_on_after_an_input_that_fails(meanwhile, parts):
    parts.script.answers.extend([Reply(fails=True), Reply("Hello.")])
    outcome = meanwhile("route", "--json", "--no-builtins", "First", "Second")
    assert (outcome.status, [record["input"] for record in outcome.records]) == (1, ["Second"])
    assert "First: The model failed." in outcome.err


def test_plugins_call_runs_a_tool_with_no_model(meanwhile, plugin):
    outcome = meanwhile("plugins", "call", "--json", "greet", '{"name": "Ada"}')
    assert (outcome.status, outcome.records[-1]["update"]["message"]) == (0, "Hello, Ada.")
    assert trace(events(outcome)) == ["started greet", "running greet", "done greet"]


@pytest.mark.parametrize("tool", ["greet", "absent"])
def test_plugins_call_fails_with_its_call(meanwhile, plugin, tool):
    outcome = meanwhile("plugins", "call", "--json", tool, "{}")
    assert (outcome.status, trace(events(outcome))) == (1, [f"started {tool}", f"error {tool}"])


def test_plugins_new_makes_a_plugin_that_loads_and_overwrites_none(meanwhile):
    path = Path(meanwhile("plugins", "new", "water-plants").out.strip())
    [plugin] = meanwhile("plugins", "list", "--json", "--no-builtins").records
    assert [tool["name"] for tool in plugin["tools"]] == ["water_plants"]
    path.write_text("mine")
    assert meanwhile("plugins", "new", "water_plants").status == 1
    assert path.read_text() == "mine"


@pytest.mark.parametrize(
    "last_line",
    [
        "import asyncio, meanwhile; asyncio.run(meanwhile.RealtimeAgent(tools=tools).run())",
        "await RealtimeAgent(tools=tools).run()",
    ],
)
def test_a_plugin_that_runs_the_agent_is_told_not_to(meanwhile, plugin, last_line):
    plugin.write_text(PLUGIN + last_line)
    [record] = meanwhile("plugins", "list", "--json", "--no-builtins").records
    assert "the app runs the assistant" in record["error"]


def test_importing_the_library_loads_no_heavy_library():
    code = "import sys, meanwhile; meanwhile.RealtimeAgent(); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"PySide6", "numpy", "sounddevice", "onnxruntime", "xllamacpp", "httpx2"}


@pytest.mark.models
@pytest.mark.timeout(600)
def test_ask_hears_the_shared_recordings(meanwhile):
    rows = [row for row in read_rows("speech/cases.jsonl") if row["transcript"]]
    inputs = [word for row in rows for word in ("--audio", shared_data("speech") / row["file"])]
    with ChatServer() as server:  # the language model has no part in hearing
        outcome = meanwhile("ask", "--json", "--url", server.url, *inputs)
    heard = [record["text"] for record in outcome.records if record["type"] == "user_said"]
    right = [row for row in rows if any(same_words(row["transcript"], text) for text in heard)]
    assert (outcome.status, len(rows)) == (0, 16)
    assert len(right) >= 14, heard
