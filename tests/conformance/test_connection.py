"""Staying connected. Both cloud engines must behave alike."""

import logging
import socket

import pytest

from meanwhile import StateChanged, ToolCallStarted, UserSaid
from meanwhile.core.events import ConnectionUpdated, TokensUsed
from meanwhile.engines.cloud.timeouts import Timeouts
from tests.conformance.backends import CLOUD
from tests.conformance.rig import call, calling
from tests.conformance.test_calls import ADD, told, tool_texts
from tests.conformance.test_speech import HELD, LONG, start_backup
from tests.fakes.key_stores import no_real_keys
from tests.fakes.scripted_model import Reply, ScriptedModel
from tests.support.cloud import TRIES, chat, cloud_rig, problems, running
from tests.support.trace import of_type

KEY = "secret-0123456789"


@pytest.fixture(params=CLOUD)
def name(request):
    return request.param


@pytest.fixture
async def rig(name):
    async with cloud_rig(name, key=KEY) as rig:
        yield rig


def connection(rig):
    return [(e.connected, e.sending_audio) for e in of_type(rig.events, ConnectionUpdated)]


async def reconnected(rig):
    await rig.until(lambda: connection(rig)[-2:] == [(False, False), (True, False)])


async def test_nothing_connects_until_it_is_needed_and_audio_leaves_only_in_a_turn(rig):
    assert rig.server.requests == []
    await chat(rig, "cats")
    await rig.says("Hello", Reply("Hello."))
    await rig.settles()
    assert connection(rig) == [(True, False), (True, True), (True, False)]
    assert [(e.input_tokens, e.output_tokens) for e in of_type(rig.events, TokensUsed)] == [
        (100, 20)
    ] * 2


async def test_an_idle_connection_closes_and_a_later_result_opens_another(name):
    async with cloud_rig(name, idle=0.01) as rig:
        await start_backup(rig)
        await rig.server.until(lambda: not rig.server.session.is_open)
        rig.release("back_up")
        await rig.settles()
        assert rig.trace == [*HELD, *told("back_up")]
        assert "Copied 42 files" in rig.said[-1]
        assert "reconnecting" not in [event.state for event in of_type(rig.events, StateChanged)]


async def test_an_expired_session_is_restored(rig, name):
    rig.types("Add", calling(ADD))
    await rig.settles()
    await chat(rig, "cats", "dogs")
    if name == "openai":
        rig.server.session.error("session_expired")
    rig.server.handles = {}  # nor can it be resumed
    rig.server.session.close(1001, "session_expired")
    await reconnected(rig)
    conversation = await rig.model_knows()
    assert "reconnecting" in [event.state for event in of_type(rig.events, StateChanged)]
    assert "Be brief." in str(rig.server.session.received[0])
    assert "back_up" in rig.model.tool_names
    assert [text for role, text in conversation if role == "user"] == ["Add", "cats", "dogs"]
    assert conversation[-1] == ("assistant", "About dogs.")
    assert (tool_texts(conversation), rig.runs["add"], problems(rig)) == (["The sum is 5."], 1, [])


@pytest.mark.parametrize("ends_while_away", [False, True])
async def test_a_tool_outlives_its_connection(rig, ends_while_away):
    async def end_the_tool(session):
        rig.release("book")
        await rig.sees("done book")

    rig.types("Book it", calling(call("book")))
    await rig.sees("started book")
    rig.server.on_connect = end_the_tool if ends_while_away else None
    rig.server.session.cut()
    await reconnected(rig)
    rig.release("book")
    await rig.settles()
    assert (rig.trace, rig.runs["book"]) == (["started book", *told("book")], 1)
    assert rig.said == ["Your table is booked for eight, by the window."]
    assert sum("is booked" in text for text in tool_texts(await rig.model_knows())) == 1


async def test_an_utterance_in_flight_is_sent_again(rig):
    await chat(rig, "cats")
    rig.audio.begin_speaking()
    rig.server.session.cut()
    await rig.finishes_saying("Hello", Reply("Hello."))
    await rig.settles()
    assert [event.text for event in of_type(rig.events, UserSaid)] == ["cats", "Hello"]
    assert rig.said[-1] == "Hello."


async def test_a_call_id_that_a_new_connection_reuses_is_no_replay(rig):
    rig.types("Add", calling(ADD))
    await rig.settles()
    rig.server.session.cut()
    await reconnected(rig)
    rig.types("Add more", calling(call("add", a=4, b=4)))
    await rig.settles()
    assert rig.said == ["The sum is 5.", "The sum is 8."]
    assert len({started.call_id for started in of_type(rig.events, ToolCallStarted)}) == 2


async def test_speech_that_has_all_arrived_plays_on_and_is_remembered(rig):
    rig.audio.limit = 0.5
    rig.types("Count", Reply(LONG))
    await rig.reaches("speaking")
    rig.server.handles = {}
    rig.server.session.cut()
    await reconnected(rig)
    rig.audio.play_on()
    await rig.settles()
    assert await rig.model_knows() == [("user", "Count"), ("assistant", LONG)]


async def test_a_turn_with_no_transcript_is_still_answered(name):
    async with cloud_rig(name, transcript=0.01) as rig:
        rig.server.transcribes = False
        rig.model.transcripts.append("Hello")
        rig.model.answers.append(Reply("Hello."))
        rig.audio.begin_speaking()
        rig.audio.stop_speaking()
        await rig.until(lambda: rig.said == ["Hello."])
        assert rig.model.seen == [[("user", "Hello")]]


async def test_forgetting_starts_a_new_conversation(rig):
    await chat(rig, "cats")
    rig.session.history.clear()
    rig.engine.forget()
    assert await rig.model_knows() == []


async def test_an_unreachable_server_gives_one_plain_message(name):
    with no_real_keys(), socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"ws://127.0.0.1:{unheard.getsockname()[1]}"
        async with running(
            CLOUD[name][0](url=url, timeouts=Timeouts(backoff=(0,))), ScriptedModel()
        ) as rig:
            rig.types("Hello")
            await rig.settles()
    [message] = problems(rig)
    assert f"{url[5:]} cannot be reached" in message


async def test_after_giving_up_the_next_request_tries_again(rig):
    rig.server.statuses.extend([(503, "Busy", {})] * TRIES)
    rig.types("Hello")
    await rig.settles()
    assert (len(rig.server.requests), len(problems(rig))) == (TRIES, 1)
    await chat(rig, "cats")


async def test_a_server_that_accepts_and_drops_is_not_tried_for_ever(rig):
    await start_backup(rig)

    async def drop_on_request(session):
        session.in_background = lambda work: (work.close(), session.cut())

    rig.server.on_connect = drop_on_request
    rig.server.session.cut()
    rig.release("back_up")
    await rig.until(lambda: problems(rig))
    await rig.settles()
    assert (len(rig.server.sessions), len(problems(rig))) == (TRIES, 1)
    rig.server.on_connect = None
    rig.session.replay(rig.call_id("back_up"))
    await rig.settles()
    assert "Copied 42 files" in rig.said[-1]


@pytest.mark.parametrize("spoken", [False, True])
@pytest.mark.parametrize(
    ("status", "body", "words"),
    [
        (401, f"Incorrect key: {KEY}", "did not accept the key"),
        (429, '{"error": {"code": "insufficient_quota"}}', "no quota"),
        (404, "", "does not offer this model"),
    ],
)
async def test_a_refusal_gives_one_plain_message_and_no_retry(rig, spoken, status, body, words):
    rig.server.statuses.append((status, body, {}))
    if spoken:
        rig.audio.begin_speaking()
        await rig.server.until(lambda: rig.server.requests)
        rig.audio.stop_speaking()
    else:
        rig.types("Hello")
    await rig.until(lambda: problems(rig))
    await rig.settles()
    [message] = problems(rig)
    assert words in message
    assert len(rig.server.requests) == 1


async def test_the_key_goes_in_a_header_and_into_no_log_or_event(rig, name, caplog):
    async def echo_the_key(session):
        session.close(1011, f"Trouble with {KEY}")

    caplog.set_level(logging.DEBUG)
    rig.server.on_connect = echo_the_key
    rig.types("Hello")
    await rig.settles()
    header = {"openai": "Authorization", "gemini": "x-goog-api-key"}[name]
    assert rig.server.requests[0].headers[header].removeprefix("Bearer ") == KEY
    assert "Trouble with [key]" in problems(rig)[0]
    assert KEY not in caplog.text + str(rig.events) + rig.server.requests[0].path


async def test_the_key_follows_no_redirect_and_passes_no_proxy(rig, name, monkeypatch):
    async with CLOUD[name][1](rig.model) as elsewhere:
        for variable in ("ws_proxy", "http_proxy", "https_proxy"):
            monkeypatch.setenv(variable, f"http://{elsewhere.url.split('/')[2]}")
        monkeypatch.setenv("no_proxy", "")
        rig.server.statuses.append((307, "", {"Location": elsewhere.url}))
        rig.types("Hello")
        await rig.settles()
        assert elsewhere.requests == []
    assert "status 307" in problems(rig)[0]


async def test_a_turn_with_no_transcript_outlives_its_connection(name):
    async with cloud_rig(name, transcript=0.01) as rig:
        rig.server.transcribes, rig.server.stalls = False, True
        rig.model.transcripts.extend(["Hello"] * 2)
        rig.model.answers.extend([Reply("This is lost."), Reply("Hello.")])
        rig.audio.played = lambda speech_id: 0.01
        rig.audio.begin_speaking()
        rig.audio.stop_speaking()
        await rig.reaches("speaking")
        rig.server.stalls = False
        rig.server.session.cut()
        await rig.until(lambda: "Hello." in rig.said)
        assert rig.model.seen[-1] == [("user", "Hello")]
