"""The OpenAI engine against a Realtime server that somebody else wrote."""

import pytest

from meanwhile import UserSaid
from meanwhile.engines.factory import create_engine
from tests.conformance.test_calls import told
from tests.conformance.test_speech import HELD
from tests.fakes.key_stores import no_real_keys
from tests.fakes.scripted_model import ScriptedModel
from tests.support.cloud import problems, running
from tests.support.third_party import third_party_server
from tests.support.trace import of_type

QUICK, SLOW, OTHER = 'call add {"a": 2, "b": 3}', "call back_up", "Hello"


@pytest.fixture(scope="session")
def url():
    with third_party_server(QUICK, SLOW, OTHER) as url:
        yield url


@pytest.fixture
async def rig(url):
    with no_real_keys():
        async with running(create_engine("openai", url=url), ScriptedModel()) as rig:
            yield rig


@pytest.mark.parametrize("spoken", [False, True])
async def test_a_conversation_with_a_quick_call_and_a_long_one(rig, spoken):
    for replies, words in enumerate((QUICK, SLOW, OTHER), start=1):
        if spoken:
            await rig.says(words)
        else:
            rig.types(words)
        await rig.until(lambda replies=replies: len(rig.said) == replies)
    rig.release("back_up")
    await rig.settles()
    assert [event.text for event in of_type(rig.events, UserSaid)] == [QUICK, SLOW, OTHER]
    assert rig.trace == ["started add", *told("add"), *HELD, *told("back_up")]
    assert rig.said[:3] == ["The tool said: The sum is 5.", "Backing up.", "You said: Hello"]
    assert "Copied 42 files" in rig.said[3]
    assert problems(rig) == []


async def test_a_failure_and_an_interruption_leave_the_conversation_working(rig):
    rig.types("fail")
    await rig.settles()
    assert len(problems(rig)) == 1
    rig.audio.limit = 0.5
    rig.types("one two three four")
    await rig.reaches("speaking")
    rig.audio.begin_speaking()
    rig.audio.limit = 1
    await rig.finishes_saying(QUICK)
    await rig.settles()
    assert rig.said[-1] == "The tool said: The sum is 5."


async def test_a_new_connection_accepts_the_restored_conversation(rig, url):
    rig.types(SLOW)
    await rig.sees("holding back_up completed")
    rig.session.use_engine(create_engine("openai", url=url))
    rig.release("back_up")
    await rig.settles()
    assert rig.trace == [*HELD, *told("back_up")]
    assert rig.said[-1].startswith("The tool said: ")
    assert "Copied 42 files" in rig.said[-1]
