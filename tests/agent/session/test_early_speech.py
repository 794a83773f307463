import pytest

from meanwhile import Notification, UserSaid
from meanwhile.engines.local.engine import LocalEngine
from meanwhile.session import early_speech
from tests.conformance.rig import Rig
from tests.fakes.local_parts import FakeParts
from tests.fakes.scripted_model import Reply, ScriptedModel
from tests.support.tool_bench import eventually
from tests.support.trace import of_type


@pytest.fixture
async def loading():
    """A session whose engine has yet to start."""
    model = ScriptedModel()
    rig = Rig(LocalEngine(FakeParts(model)), model)
    rig.session.engine_may_start.clear()
    async with rig.session:
        await rig.reaches("starting")
        await eventually(lambda: hasattr(rig.audio, "emit"))
        model.transcripts.append("Hello there")
        model.answers.append(Reply("Hello."))
        rig.audio.begin_speaking()
        yield rig


@pytest.mark.parametrize("ends_first", [True, False])
async def test_what_is_said_while_the_models_load_is_answered(loading, ends_first):
    if ends_first:
        loading.audio.stop_speaking()
    loading.session.engine_may_start.set()
    await loading.session.ready()
    if not ends_first:
        loading.audio.stop_speaking()
    await loading.until(lambda: loading.said)
    assert [each.text for each in of_type(loading.events, UserSaid)] == ["Hello there"]
    assert (loading.said, of_type(loading.events, Notification)) == (["Hello."], [])


@pytest.mark.parametrize("why", ["too slow", "another engine"])
async def test_speech_that_is_not_kept_is_refused_in_words(loading, monkeypatch, why):
    monkeypatch.setattr(early_speech, "KEPT_SECONDS", 0 if why == "too slow" else 30)
    loading.audio.stop_speaking()
    if why == "another engine":
        loading.session.use_engine(LocalEngine(FakeParts(loading.model)))
    await loading.until(lambda: of_type(loading.events, Notification))
    loading.session.engine_may_start.set()
    await loading.settles()
    assert "Say it again" in of_type(loading.events, Notification)[0].text
    assert list(loading.model.transcripts) == ["Hello there"]
