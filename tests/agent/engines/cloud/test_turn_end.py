"""Between the user's last word and the answer."""

import asyncio

import pytest

from meanwhile import AssistantSaid, UserSaid
from meanwhile.core.model_history import Note
from tests.conformance.rig import calling
from tests.conformance.test_calls import ADD, told
from tests.fakes.scripted_model import Reply
from tests.support.cloud import chat, cloud_rig, problems
from tests.support.trace import of_type


@pytest.fixture
async def rig():
    """Its server makes a transcript only when the test says so."""
    async with cloud_rig("openai", transcript=60) as rig:
        rig.engine._quirks.is_openais = True
        await chat(rig, "cats")
        rig.server.transcribes = False
        yield rig


def requests(rig):
    return len(rig.server.session.of_type("response.create")) - 1  # one was for the cats


async def speak_untranscribed(rig, words, *replies):
    """Returns what sends the transcript."""
    session, before = rig.server.session, requests(rig)
    rig.model.transcripts.append(words)
    rig.model.answers.extend(replies)
    rig.audio.begin_speaking()
    rig.audio.stop_speaking()
    await rig.server.until(lambda: requests(rig) > before)
    turn = [item for item in session.items if item.get("role") == "user"][-1]
    return lambda: session.transcribe(turn["id"], words)


async def test_the_model_starts_before_the_transcript_but_no_tool_does(rig):
    transcribe = await speak_untranscribed(rig, "Add them", calling(ADD))
    await rig.server.until(lambda: not rig.server.session.response)
    assert rig.trace == []
    transcribe()
    await rig.until(lambda: rig.said[1:])
    await rig.settles()
    assert (rig.trace, requests(rig)) == (["started add", *told("add")], 2)


async def test_another_makers_server_is_asked_only_once_it_has_the_words():
    async with cloud_rig("openai", transcript=0.05) as rig:
        rig.server.transcribes = False
        rig.model.transcripts.append("Hello")
        rig.audio.begin_speaking()
        rig.audio.stop_speaking()
        await rig.until(lambda: rig.said)
        [request] = rig.server.session.of_type("response.create")
        [said] = of_type(rig.events, AssistantSaid)
        assert request["response"]["metadata"] == {"speech_id": said.speech_id}


@pytest.mark.parametrize("words", ["", "Stop."])
async def test_a_head_start_on_a_cough_or_an_order_leaves_no_trace(rig, words):
    transcribe = await speak_untranscribed(rig, words, calling(ADD, text="Too soon."))
    await rig.server.until(lambda: not rig.server.session.response)
    transcribe()
    await rig.server.until(lambda: rig.server.session.items[-1]["type"] == "function_call_output")
    await chat(rig, "dogs")
    assert (rig.trace, rig.said, problems(rig)) == ([], ["About cats.", "About dogs."], [])
    assert ("assistant", "Too soon.") not in await rig.model_knows()


async def test_a_head_start_is_dropped_if_the_user_goes_on(rig):
    first = await speak_untranscribed(rig, "Add two", calling(ADD))
    await rig.server.until(lambda: not rig.server.session.response)
    second = await speak_untranscribed(rig, "no, never mind that", Reply("All right."))
    first()
    second()
    await rig.until(lambda: rig.said[1:])
    assert (rig.trace, rig.said[1:]) == ([], ["All right."])


async def test_a_head_start_is_made_again_if_the_model_has_news(rig):
    transcribe = await speak_untranscribed(rig, "Hello", Reply("Stale."), Reply("Fresh."))
    rig.engine.remember(Note("It has begun to rain."))
    transcribe()
    await rig.until(lambda: rig.said[1:])
    assert rig.said[1:] == ["Fresh."]


@pytest.mark.parametrize("how", ["refused", "failed"])
async def test_a_head_start_that_comes_to_nothing_is_not_the_users_problem(rig, how):
    session = rig.server.session

    def refuse(event):
        del session._on_response_create
        session.error("server_error", event=event)

    if how == "refused":
        session._on_response_create = refuse
    else:
        rig.server.failures.append(("server_error", "It broke."))
    (await speak_untranscribed(rig, "Hello", Reply("Hello.")))()
    await rig.until(lambda: rig.said[1:])
    assert (rig.said[1:], problems(rig)) == (["Hello."], [])


@pytest.mark.parametrize("name", ["openai", "gemini"])
async def test_a_pause_after_unfinished_words_does_not_end_the_turn(name):
    async with cloud_rig(name, afterthought=60) as rig:
        await chat(rig, "cats")
        line, judged = rig.engine._conn, asyncio.Event()
        judge = line.seems_unfinished

        def watched(words):
            if words == "Set a timer for":
                judged.set()
            return judge(words)

        line.seems_unfinished = watched
        rig.model.transcripts.append("Set a timer for ")
        if name == "gemini":
            rig.model.answers.append(Reply("For how long?"))
        rig.audio.begin_speaking()
        rig.audio.stop_speaking()
        await asyncio.wait_for(judged.wait(), 20)
        await rig.says("ten minutes.", Reply("Done."))
        await rig.settles()
        assert of_type(rig.events, UserSaid)[-1].text == "Set a timer for ten minutes."
        assert rig.said[1:] == ["Done."]
