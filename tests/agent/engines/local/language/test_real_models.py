"""The plumbing, on a model too small for its judgement to be tested."""

import asyncio
import json
import subprocess
import sys

import httpx
import psutil
import pytest

from meanwhile.core.model_history import CallAnswer, ModelCall
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.language.builtin import BuiltinModel
from meanwhile.engines.local.language.grammar import call_grammar
from meanwhile.engines.local.language.llama import Llama
from meanwhile.engines.local.language.server import ServerModel
from meanwhile.engines.local.language.syntax import read_calls
from meanwhile.engines.local.language.transport import Transport
from meanwhile.system.errors import MeanwhileError
from tests.support.llama_server import llama_server, small_model  # noqa: F401
from tests.support.prompts import BACK_UP, GET_TIME, collect, prompt, report_of, tool

FRANCE = prompt("What is the capital of France?", tools=())


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
async def model(cache):
    model = BuiltinModel(small_model(), cache)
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
async def test_a_restart_and_other_tools_read_nothing_again(model, cache, tokens_read):
    await model.start(prompt())
    await model.close()
    await model.start(prompt(tools=[tool("add_note", "Save a note", text=str), GET_TIME]))
    assert tokens_read[-1] == 1
    assert len(list(cache.rglob("*.state"))) == 1


@pytest.mark.models
async def test_it_answers_reports_and_outlives_a_crash(model, capfd):
    await model.start(prompt())
    model.expect(prompt("Words that it need not finish reading. " * 100))
    text, calls = await collect(model.generate(prompt("Go", report=report_of("Copied 12 files"))))
    assert text
    assert not calls

    story = model.generate(prompt("Tell me a long story.", tools=()))
    await anext(story)
    (child,) = model_processes()
    child.kill()
    with pytest.raises(MeanwhileError, match="stopped unexpectedly"):
        await collect(story)
    assert "Paris" in (await collect(model.generate(FRANCE)))[0]
    await model.close()
    assert not model_processes()
    assert capfd.readouterr() == ("", "")


@pytest.mark.models
async def test_the_grammar_holds_for_rich_and_odd_schemas(cache):
    required = {
        "level": {"enum": ['lo"w', "hïgh\\"]},
        "place": {"type": "object", "properties": {"on": {"type": "boolean"}}, "required": ["on"]},
        "count": {"type": ["integer", "null"]},
    }
    odd = [True, {}, {"enum": []}, {"anyOf": []}, {"type": []}, {"type": "array", "items": []}]
    rich = ToolSpec("a.b", "", {"properties": required, "required": list(required)})
    strange = ToolSpec("c", "", {"properties": {f"é {n}": s for n, s in enumerate(odd)}})
    llama = Llama(small_model(), cache)
    try:
        tokens = await llama.prepare(FRANCE)
        written = "".join([p async for p in llama.complete(tokens, call_grammar([rich]))])
        strange_reply = llama.complete(tokens, call_grammar([strange]))
        assert await anext(p async for p in strange_reply if p) == "["
        await strange_reply.aclose()
        quoting = call_grammar([BACK_UP], quoting='"Zebras!"', most=1, begun=True)
        quoted = "".join([piece async for piece in llama.complete(tokens, quoting, "[back_up")])
    finally:
        await llama.close()
    assert quoted in ('(folder="Zebras")]', '(folder="")]')
    arguments = json.loads(read_calls(written)[0].arguments)
    assert arguments["level"] in required["level"]["enum"]
    assert isinstance(arguments["place"]["on"], bool)
    assert isinstance(arguments["count"], int | None)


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
