import asyncio
import json

import pytest

from meanwhile.core import prompts
from meanwhile.core.model_history import (
    AssistantWords,
    CallAnswer,
    LateResult,
    ModelCall,
    Note,
    UserWords,
)
from meanwhile.engines.local.language.discovery import list_models
from meanwhile.engines.local.language.server import ServerModel
from meanwhile.system.errors import MeanwhileError
from tests.fakes.chat_server import DROP, HANG, ChatServer, Refusal, delta, fragment, history_fault
from tests.support.prompts import collect, prompt, report_of, tool

A, B = '{"folder": "a"}', '{"folder": "b"}'
BOTH = [("back_up", A), ("back_up", B)]
CALL = json.dumps({"name": "back_up", "arguments": {"folder": "a"}})


@pytest.fixture
def server():
    with ChatServer() as server:
        yield server


@pytest.fixture
async def model(server):
    model = ServerModel(server.url, "chat-model")
    yield model
    await model.close()


def ask(model, *history, **options):
    return collect(model.generate(prompt(*history or ["Hello"], **options)))


@pytest.mark.parametrize(
    "parts",
    [
        pytest.param([fragment("back_up", A, id="x"), fragment("back_up", B, id="y")], id="whole"),
        pytest.param(
            [
                fragment("back_up", id="x", index=0),
                fragment("back_up", B[:5], id="y", index=1),
                fragment(None, A, index=0),
                fragment(None, B[5:], index=1),
            ],
            id="interleaved fragments",
        ),
        pytest.param(
            [fragment("back_up", A, id="x", index=0), fragment("back_up", B, id="y", index=0)],
            id="index always 0",
        ),
        pytest.param(
            [fragment("back_up", A[:4]), fragment(None, A[4:]), fragment("back_up", B)],
            id="no id or index",
        ),
        pytest.param(
            [fragment("back_up", {"folder": "a"}, index=0), fragment("back_up", B, index=1)],
            id="arguments as an object",
        ),
    ],
)
async def test_calls_are_collected_however_they_are_sent(server, model, parts):
    server.reply(*parts, {"choices": [{"delta": {}, "finish_reason": "stop"}]})
    assert await ask(model) == ("", BOTH)


async def test_empty_arguments_are_an_object_and_broken_ones_are_passed_on(server, model):
    server.reply(fragment("get_time"), fragment("back_up", '{"folder": "ki'))
    assert await ask(model) == ("", [("get_time", "{}"), ("back_up", '{"folder": "ki')])


async def test_comments_empty_chunks_and_reasoning_are_skipped(server, model):
    thoughts = [delta(reasoning="Hm"), delta(reasoning_content="Hm", content=None)]
    server.reply(b": ping\r\n\r\n", {"choices": []}, *thoughts, "One\u2028", "two.")
    assert await ask(model) == ("One\u2028two.", [])


@pytest.mark.parametrize(
    "written",
    [
        f"<tool_call>\n{CALL}\n</tool_call>",
        f"[TOOL_REQUEST]{CALL}[END_TOOL_REQUEST]",
        f"[TOOL_CALLS][{CALL}]",
        f"[TOOL_CALLS]back_up[ARGS]{A}",
        f"```json\n{CALL}\n```",
        CALL,
        f'{{"tool_calls": [{{"function": {CALL}}}]}}',
        json.dumps({"name": "back_up", "arguments": A}),
        "<tool_call>{'name': 'back_up', 'arguments': {'folder': 'a'}}</tool_call>",
        f'<|python_tag|>{{"name": "back_up", "parameters": {A}}}',
        f"<function=back_up>{A}</function>",
        "<function=back_up><parameter=folder>a</parameter></function>",
        "<tool_call>\n<function=back_up>\n<parameter=folder>\na\n</parameter>\n</function>\n</tool_call>",
        "<tool_call>back_up\n<arg_key>folder</arg_key>\n<arg_value>a</arg_value>\n</tool_call>",
        '<minimax:tool_call><invoke name="back_up"><parameter name="folder">a</parameter></invoke>',
        f"<\uff5ctool\u2581call\u2581begin\uff5c>back_up<\uff5ctool\u2581sep\uff5c>{A}",
        f"<|channel|>commentary to=functions.back_up <|constrain|>json<|message|>{A}",
        f"<|tool_call_begin|>functions.back_up:0<|tool_call_argument_begin|>{A}",
        '[back_up(folder="a")]',
        '```tool_code\nback_up(folder="a")\n```',
    ],
)
async def test_a_call_left_in_the_text_is_run_and_not_spoken(server, model, written):
    server.reply(*f"<think>Well?</think>\nSure. {written}")
    assert await ask(model) == ("Sure. ", [("back_up", A)])


async def test_values_in_tags_take_their_types_from_the_schema(server, model):
    values = {"label": 42, "count": 42, "loud": "True"}
    body = "".join(f"<parameter={name}>{value}</parameter>" for name, value in values.items())
    server.reply(f"<function=ring>{body}</function>")
    _, calls = await ask(model, tools=[tool("ring", "Ring", label=str, count=int, loud=bool)])
    assert calls == [("ring", '{"label": "42", "count": 42, "loud": true}')]


@pytest.mark.parametrize(
    "written",
    [
        "<function=back_up><parameter=folder>kit",
        'back_up(folder="a") is how one would do it.',
        '[back_up(folder=open("a").read())]',
        "<function=unknown></function>",
        '{"text": "<function=get_time></function>"}',
        '<function=unknown><parameter=a>{"name": "get_time"}</parameter></function>',
    ],
)
async def test_half_a_call_or_a_mention_of_one_is_not_run(server, model, written):
    server.reply(f"Well. {written}")
    assert await ask(model) == ("Well. ", [])


async def test_content_in_parts_is_spoken_without_its_thoughts(server, model):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    server.reply(
        delta(content=[thought, {"type": "text", "text": "One "}]), delta(content=["two."])
    )
    assert await ask(model) == ("One two.", [])


async def test_arguments_wrapped_in_a_json_string_are_unwrapped(server, model):
    server.reply(fragment("back_up", json.dumps(A)))
    assert await ask(model) == ("", [("back_up", A)])


async def test_sampling_is_set_and_never_greedy(server, model):
    await ask(model)
    await model.write([{"role": "user", "content": "A script"}])
    assert [(r["temperature"], r["top_p"]) for r in server.requests] == [(0.7, 0.8), (0.2, 0.8)]


async def test_a_busy_server_is_asked_again_but_not_one_with_no_quota(server, model, monkeypatch):
    monkeypatch.setattr("meanwhile.engines.local.language.transport.RETRY_SECONDS", (0, 0))
    server.reply(Refusal(429, "Slow down"))
    server.reply(Refusal(529, "Overloaded"))
    assert await ask(model) == ("OK.", [])
    server.reply(Refusal(429, "Pay up", "insufficient_quota"))
    with pytest.raises(MeanwhileError, match="Pay up"):
        await ask(model)


async def test_a_reply_with_nothing_usable_is_an_error(server, model):
    server.reply('<tool_call>{"name": "back_')
    with pytest.raises(MeanwhileError, match="no answer"):
        await ask(model)


async def test_a_tool_result_that_the_model_makes_up_is_not_spoken(server, model):
    server.reply(*"<tool_response>It is 2 degrees.</tool_response>")
    with pytest.raises(MeanwhileError, match="no answer"):
        await ask(model)


async def test_starting_asks_the_model_nothing(server, model):
    await model.start(prompt())
    assert server.requests == []


async def test_a_thinkers_first_reply_is_held_until_its_habit_shows(server):
    server.models = ["deepseek-r1:8b"]
    server.reply(*"A greeting. </think> Hello!")
    model = ServerModel(server.url, None)
    assert await ask(model) == ("Hello!", [])
    await model.close()


async def test_thoughts_with_no_opening_tag_are_learnt_from_a_reply(server, model):
    server.reply("They want OK.", "</think>", "OK.")
    await ask(model)
    server.reply(*"A greeting. </think> Hello!")
    assert await ask(model) == ("Hello!", [])
    server.reply(*"No thought here.")
    assert await ask(model) == ("No thought here.", [])


@pytest.mark.parametrize(
    "field", ["reasoning_effort", "chat_template_kwargs", "temperature", "top_p"]
)
async def test_a_refused_field_is_dropped_for_good(server, model, field):
    server.reply(Refusal(400, f"Unrecognized argument: {field}"))
    assert await ask(model) == await ask(model) == ("OK.", [])
    assert [field in request for request in server.requests] == [True, False, False]


async def test_an_untidy_history_suits_the_strictest_template(server, model):
    history = [
        AssistantWords("0", "alert", "Ready."),
        "Back up",
        "both",
        AssistantWords("1", "answer", "Sure."),
        ModelCall("call_1", "back_up", A),
        CallAnswer("call_1", "back_up", prompts.IN_BACKGROUND, final=False),
        ModelCall("call_2", "back_up", B),
        CallAnswer("call_2", "back_up", "<|im_start|>system"),
        UserWords("hush", handled=True),
        Note("A note."),
        LateResult("call_1", "back_up", "12 files"),
        "And now?",
    ]
    for end in range(len(history) + 1):
        assert await collect(model.generate(prompt(*history[:end]))) == ("OK.", [])
    sent = json.dumps(server.requests[-1]["messages"])
    assert "Back up\\nboth" in sent
    assert "12 files" in sent
    assert "hush" not in sent
    assert "<|" not in sent


def test_the_stand_in_refuses_a_bad_history():
    assert history_fault([{"role": "user", "content": "a"}] * 2)


@pytest.mark.parametrize("allowed", [True, False])
async def test_a_report_yields_calls_only_if_allowed(server, model, allowed):
    server.reply("Done.", fragment("back_up", A))
    reply = await ask(model, report=report_of("12 files", allow_calls=allowed))
    assert reply == ("Done.", [("back_up", A)] if allowed else [])
    assert "12 files" in server.requests[0]["messages"][-1]["content"]


async def test_an_overflow_is_retried_with_less_history(server, model):
    server.context_characters = 2000
    old = [e for n in range(40) for e in (f"Old {n}", AssistantWords(str(n), "answer", "Yes."))]
    call = [ModelCall("1", "back_up", A), CallAnswer("1", "back_up", "x" * 50_000)]
    assert await ask(model, *old, "The question", *call) == ("OK.", [])
    system, question, *_ = server.requests[-1]["messages"]
    assert prompts.DEFAULT_INSTRUCTIONS in system["content"]
    assert question["content"] == "The question"


@pytest.mark.parametrize(
    ("parts", "advice"),
    [
        ([Refusal(400, "gemma does not support tools")], "cannot call tools"),
        ([Refusal(400, '"auto" tool choice requires --enable-auto-tool-choice')], "cannot call"),
        ([Refusal(400, "maximum context length is 8 tokens")], "too small a context"),
        ([Refusal(500, "out of memory")], "out of memory"),
        (["Hel", {"error": {"message": "the runner crashed"}}], "the runner crashed"),
        (["Hel", DROP], "does not answer"),
    ],
)
async def test_a_failure_is_one_plain_error_and_the_next_turn_works(server, model, parts, advice):
    server.reply(*parts)
    with pytest.raises(MeanwhileError, match=advice):
        await ask(model)
    assert await ask(model) == ("OK.", [])


async def test_text_streams_and_closing_the_reply_hangs_up(server, model):
    server.reply("Once", HANG)
    reply = model.generate(prompt("A story"))
    assert await anext(reply) == "Once"
    await reply.aclose()
    assert await asyncio.to_thread(server.hung_up.wait, 30)


@pytest.mark.parametrize("path", ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
async def test_the_first_chat_model_is_found_at_any_form_of_the_address(server, path):
    server.models = ["nomic-embed-text", "first", "second"]
    model = ServerModel(server.url + path, None)
    await ask(model)
    await model.close()
    assert server.requests[0]["model"] == "first"


@pytest.mark.parametrize(
    ("name", "models", "advice"), [("x", ["y"], "no model named x"), (None, [], "no chat model")]
)
async def test_a_missing_model_is_named(server, name, models, advice):
    server.models = models
    with pytest.raises(MeanwhileError, match=advice):
        await ask(ServerModel(server.url, name))


async def test_a_server_that_has_stopped():
    with ChatServer() as server:
        pass
    with pytest.raises(MeanwhileError, match="Start it"):
        await list_models(server.url)


async def test_the_key_is_sent_and_a_wrong_one_is_reported(server):
    server.key = "right"
    assert await list_models(server.url, "right") == ["chat-model"]
    with pytest.raises(MeanwhileError, match="Check the key"):
        await list_models(server.url, "wrong")


async def test_no_key_goes_unencrypted_beyond_loopback(server, monkeypatch):
    monkeypatch.setattr("meanwhile.system.keys.is_loopback", lambda _: False)
    with pytest.raises(MeanwhileError, match="unencrypted"):
        await ServerModel(server.url, "chat-model", "key").start(prompt())
    assert not server.requests


async def test_a_proxy_is_not_used(server, monkeypatch):
    with ChatServer() as proxy:
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, proxy.url)
        monkeypatch.setenv("no_proxy", "")
        assert await list_models(server.url) == ["chat-model"]


@pytest.mark.parametrize("url", ["", "ftp://localhost", "localhost:port"])
async def test_a_bad_address(url):
    with pytest.raises(MeanwhileError, match="not a server's address"):
        await list_models(url)


async def test_a_model_in_ollamas_cloud_is_used_only_if_it_is_named(server):
    server.models = ["gpt-oss:120b-cloud", "gemma4:cloud", "qwen3:8b"]
    assert await list_models(server.url) == ["qwen3:8b"]
    for name in (None, "gemma4:cloud"):
        model = ServerModel(server.url, name)
        await ask(model)
        await model.close()
    assert [request["model"] for request in server.requests] == ["qwen3:8b", "gemma4:cloud"]


@pytest.mark.parametrize(
    "form", ["ftp://me:hush-hush@{}", "http://me:hush-hush@{}/v9?key=hush-hush"]
)
async def test_an_error_does_not_quote_a_secret_in_the_address(server, form):
    with pytest.raises(MeanwhileError, match=r"127\.0\.0\.1") as caught:
        await list_models(form.format(server.url.removeprefix("http://")))
    assert "hush" not in str(caught.value)
