import pytest

from meanwhile import UserSaid, UserSpeaking
from tests.conformance.backends import CLOUD, cloud
from tests.conformance.rig import Rig
from tests.fakes.scripted_model import Reply, ScriptedModel
from tests.support.trace import of_type


@pytest.fixture(params=CLOUD)
async def rig(request):
    model = ScriptedModel()
    async with cloud(request.param, model) as engine:
        rig = Rig(engine, model)
        async with rig.session:
            await rig.session.ready()
            yield rig


def captions(rig):
    return [event.text for event in of_type(rig.events, UserSpeaking)]


async def test_each_turns_caption_grows_and_then_ends(rig):
    for words in ("Hello there.", "Goodbye."):
        await rig.says(words, Reply("Yes."))
        await rig.settles()
    assert captions(rig) == ["Hel", "Hello there.", "", "Goo", "Goodbye.", ""]


async def test_the_caption_also_ends_when_the_words_are_no_turn(rig):
    rig.audio.begin_speaking()
    rig.model.transcripts.append("Hmm.")
    rig.model.answers.append(Reply(""))
    rig.audio.stop_speaking()
    await rig.until(lambda: captions(rig) == ["Hmm", "Hmm.", ""])
    assert not of_type(rig.events, UserSaid)
