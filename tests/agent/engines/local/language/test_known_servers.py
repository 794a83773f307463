"""What is particular to Ollama and to llama.cpp's server, and finding them."""

import asyncio
import json
import socket
from contextlib import aclosing

import pytest

from meanwhile.core import prompts
from meanwhile.core.model_history import AssistantWords, CallAnswer, ModelCall
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.language import discovery, ollama_api
from meanwhile.engines.local.language.server import ServerModel
from meanwhile.system.errors import MeanwhileError
from tests.fakes.chat_server import ChatServer
from tests.fakes.model_servers import LlamaCpp, Ollama
from tests.support.prompts import collect, prompt, report_of, tool
from tests.support.waiting import until

A = {"folder": "a"}
CALLED = ["Back up a", ModelCall("1", "back_up", json.dumps(A)), CallAnswer("1", "back_up", "Done")]
WRITTEN = prompts.written_call("back_up", json.dumps(A))


def many_tools(count):
    return [tool(f"tool_{n}", "Does a thing. " * 12, what=str, when=str) for n in range(count)]


def talk(turns):
    said = [(f"Turn {n}", AssistantWords(str(n), "answer", "Yes. " * 30)) for n in range(turns)]
    return [entry for turn in said for entry in turn]


def ask(model, *history, **options):
    return collect(model.generate(prompt(*history or ["Hello"], **options)))


@pytest.fixture
def ollama():
    with Ollama() as server:
        yield server


@pytest.fixture
async def model(ollama):
    async with aclosing(_Closing(ollama.url, "chat-model")) as model:
        yield model


class _Closing(ServerModel):
    aclose = ServerModel.close


@pytest.mark.parametrize("count", [80, 300])
async def test_ollama_cuts_nothing_and_loads_once(ollama, model, count):
    tools = many_tools(count)
    for turns in (0, 60):
        assert await ask(model, *talk(turns), "Hello", tools=tools) == ("OK.", [])
    await model.write([{"role": "user", "content": "A script"}])
    assert (ollama.cuts, ollama.loads) == (0, 1)
    request = ollama.requests[1]
    assert (len(request["tools"]), request["messages"][1]["content"]) == (count, "Turn 0")
    assert request["options"].items() >= {"temperature": 0.7, "top_p": 0.8, "top_k": 20}.items()
    assert request["think"] is False


async def test_a_model_with_a_short_context_loses_old_turns_and_never_its_tools(ollama, model):
    ollama.trained_context = 2048
    assert await ask(model, *talk(60), "Hello") == ("OK.", [])
    with pytest.raises(MeanwhileError, match="too small a context"):
        await ask(model, tools=many_tools(80))
    assert ollama.cuts == 0


@pytest.mark.parametrize(
    ("field", "value"), [("loaded_context", 65536), ("parameters", "num_ctx  65536")]
)
async def test_a_larger_context_of_the_users_own_is_kept(ollama, model, field, value):
    setattr(ollama, field, value)
    await ask(model)
    assert ollama.loaded_context == 65536


async def test_calls_go_both_ways_in_ollamas_form(ollama, model):
    ollama.reply("Sure.", ("back_up", A), ("get_time", {}))
    assert await ask(model, *CALLED) == ("Sure.", [("back_up", json.dumps(A)), ("get_time", "{}")])
    assert ollama.requests[0]["messages"][-1]["tool_name"] == "back_up"


async def test_what_ollama_would_drop_from_a_schema_is_put_in_words(ollama, model):
    properties = {"any": True, "days": {"type": "integer", "description": "Days", "maximum": 7}}
    await ask(model, tools=[ToolSpec("f", "F", {"type": "object", "properties": properties})])
    sent = ollama.requests[0]["tools"][0]["function"]["parameters"]["properties"]
    assert sent == {"any": {}, "days": {"type": "integer", "description": 'Days {"maximum": 7}'}}


async def test_the_tools_are_read_before_the_first_request_and_when_they_change(ollama, model):
    await model.start(prompt())
    model.expect(prompt("The same tools"))
    await ask(model)
    ahead, first = ollama.requests
    assert (ahead["tools"], ahead["messages"][0]) == (first["tools"], first["messages"][0])
    assert ollama.loads == 1
    model.expect(prompt(tools=many_tools(3)))
    await until(lambda: len(ollama.requests[-1]["tools"]) == 3)


async def test_the_model_is_kept_loaded_unless_other_work_displaced_it(ollama, model, monkeypatch):
    monkeypatch.setattr(ollama_api, "RENEW_SECONDS", 0.01)
    await model.start(prompt())
    await until(lambda: ollama.renewals > 1)
    assert ollama.loads == 1
    await model.close()

    await model.start(prompt())
    await ask(model)
    monkeypatch.setattr(ollama, "models", ["another:latest", *ollama.models])
    await asyncio.sleep(0.1)  # for a renewal that was on its way
    before, paths, answer = ollama.renewals, [], ollama.own_answer
    ollama.own_answer = lambda path, request: paths.append(path) or answer(path, request)
    await until(lambda: paths.count("/api/ps") > 3)
    assert ollama.renewals <= before + 1


@pytest.mark.parametrize("calls_first", [1, 2])
async def test_a_call_in_place_of_a_report_is_asked_again_in_words(ollama, model, calls_first):
    for _ in range(calls_first):
        ollama.reply(("back_up", A))
    ollama.reply("All twelve are safe.")
    assert await ask(model, *CALLED, report=report_of("Done")) == ("All twelve are safe.", [])
    assert [bool(each["tools"]) for each in ollama.requests] == [True, True, False][
        : calls_first + 1
    ]


async def test_a_model_that_ollama_lacks_is_named_at_the_start(ollama):
    async with aclosing(_Closing(ollama.url, "other")) as model:
        with pytest.raises(MeanwhileError, match="no model named other"):
            await model.start(prompt())


async def test_a_model_with_no_place_for_tools_reads_them_in_its_instructions(ollama, model):
    ollama.capabilities = ["completion"]
    ollama.reply(WRITTEN)
    assert await ask(model, *CALLED) == ("", [("back_up", json.dumps(A))])
    system, _, call, result = ollama.requests[0]["messages"]
    assert "Back up a folder" in system["content"]
    assert (call["content"], result["role"]) == (WRITTEN, "user")


@pytest.mark.parametrize("shown", [True, False])
async def test_calls_that_a_template_would_hide_are_written_out(shown):
    with LlamaCpp(supports_tool_calls=shown) as server:
        async with aclosing(_Closing(server.url, "chat-model")) as model:
            server.is_loading = True
            await model.start(prompt())
            server.is_loading = False
            server.answer = lambda request: server.requests.append(request) or ["OK."]
            await ask(model, *CALLED)
    call = server.requests[-1]["messages"][2]
    assert ("tool_calls" in call, call["content"]) == (shown, "" if shown else WRITTEN)


async def test_only_servers_with_chat_models_are_found(ollama, monkeypatch):
    monkeypatch.setattr(discovery, "PATIENCE_SECONDS", 1.5)
    with (
        ChatServer(["nomic-embed-text"]) as embedder,
        ChatServer(key="secret") as locked,
        socket.create_server(("127.0.0.1", 0)) as silent,
        socket.socket() as closed,
    ):
        closed.bind(("127.0.0.1", 0))
        ports = [each.url.rpartition(":")[2] for each in (embedder, locked, ollama)]
        ports += [str(each.getsockname()[1]) for each in (silent, closed)]
        monkeypatch.setenv(discovery.PORTS_VARIABLE, ", ".join(ports))
        (found,) = await discovery.find_servers()
    assert (found.url, found.models) == (ollama.url, ("chat-model:latest",))


def test_the_usual_ports_are_the_default_but_not_in_tests(monkeypatch):
    assert discovery.ports_to_try() == []
    monkeypatch.setenv(discovery.PORTS_VARIABLE, "ollama")
    with pytest.raises(MeanwhileError, match="not a list of ports"):
        discovery.ports_to_try()
    monkeypatch.delenv(discovery.PORTS_VARIABLE)
    assert discovery.ports_to_try() == [11434, 1234, 9931, 8080, 8000]
