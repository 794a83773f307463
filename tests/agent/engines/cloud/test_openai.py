"""What only the OpenAI engine has to deal with."""

import pytest

from meanwhile import AssistantSaid, StateChanged, UserSaid
from meanwhile.engines.cloud.faults import DroppedError, handshake_fault
from meanwhile.engines.openai.engine import realtime_url
from meanwhile.engines.openai.protocol import ServerError
from meanwhile.system.errors import MeanwhileError
from tests.conformance.rig import call, calling
from tests.conformance.test_calls import ADD, told, tool_texts
from tests.conformance.test_speech import HELD, interrupt, start_backup
from tests.fakes.openai_server import OpenAIServer
from tests.fakes.scripted_model import Reply
from tests.fakes.stepped_audio import LOUD, QUIET
from tests.support.cloud import chat, cloud_rig, problems
from tests.support.trace import of_type

RATE_LIMIT = ("rate_limit_exceeded", "Add a billing method, or try again in 1ms.")


@pytest.fixture
async def rig():
    async with cloud_rig("openai") as rig:
        yield rig


def sent(rig, kind):
    return rig.server.session.of_type(kind)


async def test_a_stalled_response_is_truncated_within_what_was_received(rig):
    rig.server.stalls = True
    rig.audio.played = lambda speech_id: 3.0  # a clock that ran on through the stall
    rig.types("Go", Reply("0123456789"))
    await rig.reaches("speaking")
    rig.server.stalls = False
    await interrupt(rig, "Hello", Reply("Hello."))
    await rig.settles()
    [truncate] = sent(rig, "conversation.item.truncate")
    assert truncate["audio_end_ms"] == 600
    assert len(sent(rig, "response.cancel")) == 1


async def test_a_finished_response_is_truncated_to_what_was_played(rig):
    rig.audio.limit = 0.2
    rig.types("Count", Reply("word " * 33 + "ok"))
    await rig.reaches("speaking")
    item_id = rig.server.session.items[-1]["id"]
    await interrupt(rig, "Hello", Reply("Hello."))
    await rig.settles()
    [truncate] = sent(rig, "conversation.item.truncate")
    assert truncate["item_id"] == item_id
    assert truncate["audio_end_ms"] == pytest.approx(2004, abs=1)
    assert of_type(rig.events, AssistantSaid)[0].text.count("word") == 6
    assert sent(rig, "response.cancel") == []


async def test_speech_that_never_played_is_deleted(rig):
    rig.audio.limit = 0
    rig.types("Back up", calling(call("back_up")))
    await rig.server.until(lambda: rig.server.sessions and len(sent(rig, "response.create")) == 2)
    rig.release("back_up")
    await rig.sees("holding back_up skipped")
    rig.audio.play_on()
    await rig.settles()
    assert ("assistant", "Backing up.") not in await rig.model_knows()
    assert sent(rig, "conversation.item.truncate") == []


async def test_a_call_that_was_cut_off_never_runs_and_breaks_nothing(rig):
    rig.server.stalls = True
    rig.types("Go", calling(("add", '{"a": 2, "b')))
    await rig.model_is_asked()
    await rig.server.until(lambda: rig.server.session.response["output"])
    rig.server.stalls = False
    await rig.says("Hello", Reply("Hello."))
    await rig.settles()
    assert (rig.trace, rig.said) == ([], ["Hello."])
    assert ("call", "add") not in await rig.model_knows()


@pytest.mark.parametrize(
    ("arguments", "fault"), [('{"a": 2, "b', "not valid JSON"), ("[2, 3]", "not an object")]
)
async def test_unreadable_arguments_get_one_error_output(rig, arguments, fault):
    rig.types("Add", calling(("add", arguments)))
    await rig.settles()
    [answer] = tool_texts(await rig.model_knows())
    assert (fault in answer, rig.runs["add"]) == (True, 0)


async def test_results_that_beat_the_end_of_the_response_wait_for_it(rig):
    async def hold_back_the_end(session):
        finish = session._finish

        def later(*arguments, **more):
            session._finish, rig.finish = finish, lambda: finish(*arguments, **more)

        session._finish = later

    rig.server.on_connect = hold_back_the_end
    rig.release("book")
    rig.types("Do both", calling(ADD, call("book")))
    await rig.server.until(lambda: rig.server.sessions and len(rig.server.session.items) == 5)
    rig.finish()
    await rig.settles()
    assert rig.said == ["The sum is 5. Your table is booked for eight, by the window."]
    assert len(sent(rig, "response.create")) == 2


async def test_a_holding_phrase_is_said_with_no_tools_and_stays_in_the_conversation(rig):
    await start_backup(rig)
    assert sent(rig, "response.create")[1]["response"]["tool_choice"] == "none"
    rig.release("back_up")
    await rig.settles()
    assert ("assistant", "Backing up.") in await rig.model_knows()


@pytest.mark.parametrize("lack", ["detects_speech", "ends_turns"])
async def test_a_turn_that_the_server_does_not_end_is_committed(lack):
    async with cloud_rig("openai", grace=0.2) as rig:
        setattr(rig.server, lack, False)
        await rig.says("Hello", Reply("Hello."))
        await rig.settles()
        assert (rig.said, len(sent(rig, "input_audio_buffer.commit"))) == (["Hello."], 1)


async def test_an_utterance_that_the_server_splits_is_one_turn(rig):
    rig.model.transcripts.append("Add two")
    rig.audio.begin_speaking()
    for sound in [QUIET] * 20 + [LOUD] * 25:
        rig.audio.emit(sound)
    await rig.finishes_saying("and three", Reply("Five."))
    await rig.settles()
    assert [event.text for event in of_type(rig.events, UserSaid)] == ["Add two and three"]
    assert rig.said == ["Five."]


async def test_a_transcript_that_comes_after_the_reply_is_shown_and_not_answered_again():
    async with cloud_rig("openai", transcript=0.01) as rig:
        rig.server.transcribes = False
        rig.model.transcripts.append("Hello")
        rig.audio.begin_speaking()
        rig.audio.stop_speaking()
        await rig.until(lambda: rig.said)
        rig.server.session.transcribe(rig.server.session.items[0]["id"], "Hello")
        await rig.until(lambda: of_type(rig.events, UserSaid))
        await rig.settles()
        assert len(rig.said) == 1


async def answered_unasked(rig, words, reply):
    """The server makes a whole response of its own before it sends the transcript."""
    await chat(rig, "cats")
    session = rig.server.session
    rig.server.answers_unasked, rig.server.transcribes = True, False
    rig.model.transcripts.append(words)
    rig.model.answers.append(reply)
    rig.audio.begin_speaking()
    rig.audio.stop_speaking()
    await rig.server.until(lambda: session.items[-1]["type"] == "function_call")
    session.transcribe(session.items[2]["id"], words)


async def test_a_response_that_the_server_makes_unasked_serves_as_the_answer(rig):
    await answered_unasked(rig, "Add", calling(ADD))
    await rig.until(lambda: rig.trace)
    await rig.settles()
    assert (rig.trace, rig.said[1:], problems(rig)) == (
        ["started add", *told("add")],
        ["The sum is 5."],
        [],
    )
    assert len(sent(rig, "response.create")) == 2  # for the cats and for the result


@pytest.mark.parametrize("words", ["", "Stop."])
async def test_an_unasked_response_that_is_not_wanted_is_dropped_with_its_calls(rig, words):
    await answered_unasked(rig, words, calling(ADD, text="Unasked."))
    await rig.server.until(lambda: len(sent(rig, "conversation.item.create")) == 2)
    await chat(rig, "dogs")
    assert (rig.trace, rig.said, problems(rig)) == ([], ["About cats.", "About dogs."], [])
    assert ("assistant", "Unasked.") not in await rig.model_knows()


async def test_an_unasked_response_that_crosses_the_request_serves_as_the_answer(rig):
    await chat(rig, "cats")
    session = rig.server.session

    def cross(event):
        del session._on_response_create
        session._respond({})
        session.error("conversation_already_has_active_response", event=event)

    session._on_response_create = cross
    await rig.says("Hello", Reply("Hello."))
    await rig.settles()
    assert (rig.said[1:], problems(rig), sent(rig, "response.cancel")) == (["Hello."], [], [])


def send_less(session, change):
    """Pass each event through `change`, which may spoil it for the SDK or return None."""
    send, session.check_outgoing = session.send, lambda event: None
    session.send = lambda event: (changed := change(event)) and send(changed)


@pytest.mark.parametrize(
    "kinds", [("stopped",), ("stopped", "committed"), ("stopped", "committed", "completed")]
)
async def test_a_turn_is_heard_though_the_server_is_late_to_name_its_item(rig, kinds):
    await chat(rig, "cats")
    send_less(
        rig.server.session, lambda e: e | {"item_id": None} if e["type"].endswith(kinds) else e
    )
    for word in ("One", "Two"):
        await rig.says(word, Reply(f"{word}."))
        await rig.settles()
    assert [event.text for event in of_type(rig.events, UserSaid)] == ["cats", "One", "Two"]
    assert rig.said[1:] == ["One.", "Two."]
    # A turn taken as over too early shows as a return to listening, and there `ask` would end.
    states = [event.state for event in of_type(rig.events, StateChanged)]
    assert states[states.index("hearing") :].count("listening") == 2


@pytest.mark.parametrize("unsent", [("transcript",), ("transcript", "output_item")])
async def test_words_that_come_only_with_the_finished_item_are_shown(rig, unsent):
    await chat(rig, "cats")
    send_less(rig.server.session, lambda e: None if any(k in e["type"] for k in unsent) else e)
    await chat(rig, "dogs")


async def test_an_error_in_place_of_a_response_gives_one_message_and_no_reconnection():
    async with cloud_rig("openai", grace=0.01) as rig:
        await chat(rig, "cats")
        session = rig.server.session
        session._on_response_create = lambda event: session.error("server_error", "Broken.")
        rig.types("Hello")
        await rig.settles()
        [message] = problems(rig)
        assert ("Broken." in message, len(rig.server.sessions)) == (True, 1)


async def test_an_error_that_a_response_follows_is_harmless(rig):
    await chat(rig, "cats")
    session = rig.server.session
    respond = session._on_response_create
    session._on_response_create = lambda event: (session.error("other"), respond(event))
    await chat(rig, "dogs")
    assert problems(rig) == []


@pytest.mark.parametrize(
    ("text", "words"),
    [("Incorrect API key", "did not accept"), ("The model `x` does not exist", "does not offer")],
)
async def test_a_refusal_that_only_the_last_error_explains_is_final(rig, text, words):
    async def refuse(session):
        session.handle = lambda event: (session.error(None, text), session.close(1000))

    rig.server.on_connect = refuse
    rig.types("Hello")
    await rig.settles()
    [message] = problems(rig)
    assert (words in message, len(rig.server.sessions)) == (True, 1)


async def test_a_refusal_that_names_no_request_is_survived():
    async with cloud_rig("openai", grace=0.01) as rig:
        await chat(rig, "cats")
        session = rig.server.session

        def refuse_once(event):
            del session._on_response_create
            session.error("conversation_already_has_active_response")

        session._on_response_create = refuse_once
        await chat(rig, "dogs")
        assert (problems(rig), len(sent(rig, "response.create"))) == ([], 3)


async def test_a_reply_that_the_server_cancels_for_a_cough_is_made_again(rig):
    rig.model.awake.clear()
    rig.types("Hello", Reply("Lost."))
    await rig.model_is_asked()
    rig.audio.begin_speaking()
    rig.server.session.cancel("turn_detected")
    rig.model.awake.set()
    await rig.finishes_saying("", Reply("Hello."))
    await rig.settles()
    assert rig.said == ["Hello."]


@pytest.mark.parametrize("names_the_event", [True, False])
async def test_a_server_that_refuses_made_up_calls_gets_the_result_as_quoted_text(
    rig, names_the_event
):
    rig.server.takes_made_up_calls = False
    await start_backup(rig)
    if not names_the_event:
        error = rig.server.session.error
        rig.server.session.error = lambda code, event: error(code)
    rig.server.session._on_response_create = lambda event: None
    rig.release("back_up")
    await rig.settles()
    assert (rig.trace[:3], rig.trace[-1]) == (HELD, "result back_up completed")
    assert sum("Copied 42" in text for text in tool_texts(await rig.model_knows())) == 1


def test_a_rate_limit_at_the_handshake_is_no_empty_quota():
    assert isinstance(handshake_fault(429, "Rate limit hit. Ask for more quota."), DroppedError)


@pytest.mark.parametrize(
    ("path", "sent_key"), [("/openai/v1/realtime", "k"), ("/v1/realtime", None)]
)
async def test_a_gateway_with_azures_path_gets_azures_header_too(path, sent_key, monkeypatch):
    monkeypatch.setattr(OpenAIServer, "path", path)
    async with cloud_rig("openai", key="k") as rig:
        await chat(rig, "cats")
        headers = rig.server.requests[0].headers
        assert (headers.get("api-key"), headers["Authorization"]) == (sent_key, "Bearer k")


async def test_a_rate_limit_is_waited_out(rig):
    rig.server.failures.extend([RATE_LIMIT] * 2)
    await chat(rig, "cats")
    assert problems(rig) == []


@pytest.mark.parametrize(
    ("failure", "requests", "words"),
    [
        (RATE_LIMIT, 4, "limiting the rate"),
        (("rate_limit_exceeded", "Try again in 1m26.4s."), 1, "limiting the rate"),
        (("insufficient_quota", "Pay."), 1, "no quota"),
    ],
)
async def test_failing_responses_end_in_one_plain_message(rig, failure, requests, words):
    rig.server.failures.extend([failure] * 10)
    rig.types("Hello")
    await rig.settles()
    [message] = problems(rig)
    assert words in message
    assert (len(rig.server.sessions), len(sent(rig, "response.create"))) == (1, requests)


@pytest.mark.parametrize(
    ("code", "close", "words"),
    [
        ("invalid_api_key", 3000, "did not accept the key"),
        (None, 3000, "did not accept the key"),
        (None, 1013, "no quota"),
        ("model_not_found", 4004, "does not offer this model"),
    ],
)
async def test_a_refusal_after_the_handshake_is_final(rig, code, close, words):
    async def refuse(session):
        if code:
            session.error(code, "Incorrect: sk-abc***xyz")
        session.close(close)
        return True

    rig.server.on_connect = refuse
    rig.types("Hello")
    await rig.settles()
    [message] = problems(rig)
    assert (words in message, "sk-" in message, len(rig.server.sessions)) == (True, False, 1)


async def test_a_server_that_ignores_a_request_is_replaced():
    async with cloud_rig("openai", reaction=1) as rig:
        await chat(rig, "cats")
        rig.server.session._on_response_create = lambda event: None
        await chat(rig, "dogs")
        assert len(rig.server.sessions) == 2


async def test_unknown_and_malformed_messages_are_skipped(rig):
    await chat(rig, "cats")
    for frame in ("not JSON", "[]", "{}", '{"type": "new"}', '{"type": "response.done"}'):
        await rig.server.session.socket.send(frame)
    await chat(rig, "dogs")
    assert len(rig.server.sessions) == 1


@pytest.mark.parametrize(("text", "wait"), [("8.6s.", 8.6), ("20ms", 0.02), ("1m26.4s", 86.4)])
def test_the_wait_is_read_from_the_message(text, wait):
    assert ServerError("", f"Please try again in {text} See 5m", None).wait == pytest.approx(wait)


@pytest.mark.parametrize(
    ("address", "model", "url"),
    [
        ("localhost:8765", "m", "ws://localhost:8765/v1/realtime?model=m"),
        ("https://a.example/v1/", "m", "wss://a.example/v1/realtime?model=m"),
        ("a.example/rt?model=mine", None, "wss://a.example/rt?model=mine"),
        ("wss://a.example/rt?model=mine", "m", "wss://a.example/rt?model=m"),
        ("https://r.openai.azure.com", "d", "wss://r.openai.azure.com/openai/v1/realtime?model=d"),
    ],
)
def test_addresses_are_completed(address, model, url):
    assert realtime_url(address, model) == url


@pytest.mark.parametrize(
    "address",
    ["ftp://a.example", "ws://", "ws://a:port", "wss://r.openai.azure.com/rt?deployment=d"],
)
def test_a_bad_address_is_explained(address):
    with pytest.raises(MeanwhileError, match="address"):
        realtime_url(address, None)
