"""The plumbing, on a model too small for its judgement to be tested."""

import asyncio
import json
import subprocess
import sys
from contextlib import aclosing
from dataclasses import replace

import httpx
import psutil
import pytest

from meanwhile.core.model_history import CallAnswer, ModelCall
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.language.builtin import BuiltinModel
from meanwhile.engines.local.language.llama import Llama
from meanwhile.engines.local.language.native import NativeFormat
from meanwhile.engines.local.language.server import ServerModel
from meanwhile.engines.local.language.transport import Transport
from meanwhile.engines.local.understanding.grammar import SPEECH_GRAMMAR, arguments_grammar
from meanwhile.engines.local.understanding.guided import GuidedFormat
from meanwhile.engines.local.understanding.syntax import read_arguments
from meanwhile.system.errors import MeanwhileError
from tests.support.llama_server import llama_server, small_model  # noqa: F401
from tests.support.prompts import BACK_UP, GET_TIME, collect, prompt, report_of, tool

FRANCE = prompt("What is the capital of France?")
STORY = replace(prompt("Tell me a long story."), allow_calls=False)


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
async def model(cache):
    model = BuiltinModel(small_model(), cache, GuidedFormat)
    yield model
    await model.close()


@pytest.fixture
def tokens_read(monkeypatch):
    """For each finished request, how many tokens of its prompt were not in the cache."""
    counts, stream = [], Transport.stream

    async def counting(self, path, body):
        async for event in stream(self, path, body):
            if event.get("stop"):
                counts.append(event["timings"]["prompt_n"])
            yield event

    monkeypatch.setattr(Transport, "stream", counting)
    return counts


def model_processes():
    children = psutil.Process().children()
    living = [child for child in children if child.status() != psutil.STATUS_ZOMBIE]
    return [child for child in living if child.cmdline()[-1].endswith("language.child")]


@pytest.mark.parametrize(("content", "advice"), [(None, "is missing"), (b"GGUF?", "damaged")])
async def test_a_bad_model_file(tmp_path, capfd, content, advice):
    path = tmp_path / "model.gguf"
    if content:
        path.write_bytes(content)
    model = BuiltinModel(path, tmp_path)
    for _ in range(2):
        with pytest.raises(MeanwhileError, match=advice):
            await model.start(prompt())
    await model.close()
    assert capfd.readouterr() == ("", "")
    assert not model_processes()


@pytest.mark.models
@pytest.mark.parametrize("tool_format", [GuidedFormat, NativeFormat])
async def test_it_answers_and_reports_and_a_restart_reads_nothing_again(
    tool_format, cache, tokens_read, monkeypatch
):
    monkeypatch.setattr("meanwhile.engines.local.language.server.REPLY_TEMPERATURE", 0)
    model = BuiltinModel(small_model(), cache, tool_format)
    try:
        await model.start(prompt())
        await model.close()
        first_start = len(tokens_read)
        await model.start(prompt())
        # A guided model also reads the two tokens of the "User:" that follows an opening.
        assert set(tokens_read[first_start:]) == ({1, 2} if tool_format is GuidedFormat else {1})
        answer = await collect(model.generate(replace(FRANCE, allow_calls=False)))
        text, calls = await collect(model.generate(prompt("Go", report=report_of("12 files"))))
    finally:
        await model.close()
    assert "Paris" in answer[0]
    assert text
    assert not calls


@pytest.mark.models
async def test_a_guided_model_calls_a_listed_tool_and_reads_little_for_a_new_one(
    model, tokens_read
):
    history = []
    for folder in ("music", "letters"):  # so small a model calls only by example
        history += [
            f"Back up the folder {folder}.",
            ModelCall(folder, "back_up", json.dumps({"folder": folder})),
            CallAnswer(folder, "back_up", "Copied."),
        ]
    _, calls = await collect(model.generate(prompt(*history, "Back up the folder photos.")))
    assert (calls[0][0], json.loads(calls[0][1])) == ("back_up", {"folder": "photos"})
    before = len(tokens_read)
    await model.start(prompt(tools=[BACK_UP, GET_TIME, tool("add_note", "Save a note", text=str)]))
    assert sum(tokens_read[before:]) < 150


@pytest.mark.models
async def test_it_outlives_a_crash(model, capfd, monkeypatch):
    stream = Transport.stream

    async def crashing(self, path, body):
        for child in model_processes():
            child.kill()
        async for event in stream(self, path, body):
            yield event

    await model.start(prompt())
    model.expect(prompt("Words that it need not finish reading. " * 100))
    with monkeypatch.context() as patch:
        patch.setattr(Transport, "stream", crashing)
        with pytest.raises(MeanwhileError, match="stopped unexpectedly"):
            await collect(model.generate(STORY))
    assert (await collect(model.generate(STORY)))[0]
    await model.close()
    assert not model_processes()
    assert capfd.readouterr() == ("", "")


@pytest.mark.models
async def test_the_grammars_hold_for_rich_and_odd_schemas(cache):
    rich = {
        "level": {"enum": ['lo"w', "hïgh\\"]},
        "place": {"type": "object", "properties": {"on": {"type": "boolean"}}, "required": ["on"]},
        "count": {"type": ["integer", "null"]},
    }
    odd = [True, {}, {"enum": []}, {"anyOf": []}, {"type": []}, {"type": "array", "items": []}]
    strange = ToolSpec("c", "", {"properties": {f"é {n}": s for n, s in enumerate(odd)}})
    # So small a model writes arguments only by example.
    call = 'Call: f(level="lo\\"w", place={"on": true}, count=3)\n'
    llama = Llama(small_model(), cache)
    try:
        grammar = arguments_grammar(ToolSpec("f", "", {"properties": rich}))
        written = await llama.write(f"{call * 3}Call: f", grammar)
        for grammar, first in [
            (arguments_grammar(strange), "("),
            (arguments_grammar(GET_TIME), "("),
            (arguments_grammar(BACK_UP, {"folder": ['a "b"']}, "folder"), "="),
            (arguments_grammar(strange, None, ","), " "),
            (SPEECH_GRAMMAR, " "),
        ]:
            async with aclosing(llama.complete("Call: f", grammar=grammar)) as pieces:
                assert (await anext(p async for p in pieces if p)).startswith(first)
    finally:
        await llama.close()
    found = read_arguments("".join(token.text for token in written))
    assert {name: value for name, (value, _, _) in found.items()} == {
        "level": 'lo"w',
        "place": {"on": True},
        "count": 3,
    }
    assert all(0 < token.odds <= 1 and token.rivals for token in written)


@pytest.mark.models
async def test_neither_a_question_aside_nor_a_script_makes_it_read_the_conversation_again(
    cache, tokens_read
):
    llama, talk = Llama(small_model(), cache), "<|im_start|>" + "One thing after another. " * 40
    try:
        await llama.next_tokens(talk)
        await llama.next_tokens_aside("Kinds of words:", " red")
        await llama.next_tokens_aside("Does it fit?", " blue")
        async with aclosing(llama.write_code([{"role": "user", "content": "Add"}], "")) as code:
            await anext(piece async for piece in code if piece)
        await llama.next_tokens(talk)
        await llama.next_tokens_aside("Kinds of words:", " red")
        await llama.next_tokens_aside("Does it fit?", " blue")
    finally:
        await llama.close()
    assert tokens_read[-3:] == [1, 1, 1]


@pytest.mark.models
def test_the_model_dies_with_its_parent():
    program = (
        "import asyncio, pathlib, sys\n"
        "from meanwhile.engines.local.language.process import ModelProcess\n"
        "process = ModelProcess(pathlib.Path(sys.argv[1]), None)\n"
        "print(asyncio.run(process.address()), flush=True)\n"
        "input()"
    )
    command = [sys.executable, "-c", program, small_model()]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        (child,) = psutil.Process(parent.pid).children()
        parent.kill()
    asyncio.run(asyncio.wait_for(_ended(child), 30))


async def _ended(process):
    try:
        while process.status() != psutil.STATUS_ZOMBIE:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    except psutil.NoSuchProcess:
        pass


@pytest.mark.models
async def test_a_real_llama_cpp_server(llama_server, monkeypatch):  # noqa: F811
    monkeypatch.setattr("meanwhile.engines.local.language.server.REPLY_TEMPERATURE", 0)
    async with httpx.AsyncClient(trust_env=False) as keyless:
        refused = await keyless.post(f"{llama_server.url}/completion", json={"prompt": "Hi"})
    assert refused.status_code == 401

    model = ServerModel(llama_server.url, None, llama_server.key)
    weather = tool("get_weather", "Get the weather in a city", city=str)
    history = []
    for city in ("Rome", "Oslo"):  # so small a model calls only by example
        history += [
            f"Get the weather in {city}.",
            ModelCall(city, "get_weather", json.dumps({"city": city})),
            CallAnswer(city, "get_weather", "Sunny"),
        ]
    request = prompt(*history, "Get the weather in Paris.", tools=[weather])
    _, calls = await collect(model.generate(request))
    await model.close()
    assert [(name, json.loads(arguments)) for name, arguments in calls] == [
        ("get_weather", {"city": "Paris"})
    ]
