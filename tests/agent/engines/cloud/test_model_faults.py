"""Transcribers that fail, models that are silent or fill the time, and models that cannot work."""

import pytest

from meanwhile import Problem, ProblemSolved, UserSaid
from meanwhile.core.conductor import stock_replies
from meanwhile.core.conductor.conductor import SILENT
from meanwhile.engines.factory import create_engine
from meanwhile.engines.local.engine import LocalEngine
from meanwhile.system.errors import MeanwhileError
from tests.conformance.backends import CLOUD
from tests.conformance.rig import Rig, call, calling
from tests.conformance.test_calls import ADD
from tests.fakes.local_parts import FakeParts
from tests.fakes.scripted_model import Reply, ScriptedModel
from tests.fakes.stepped_audio import LOUD, QUIET
from tests.support.cloud import chat, cloud_rig, problems
from tests.support.trace import of_type


@pytest.fixture
async def rig():
    async with cloud_rig("openai") as rig:
        yield rig


async def says_untranscribed(rig, words):
    rig.model.transcripts.append(words)
    rig.audio.begin_speaking()
    rig.audio.stop_speaking()
    await rig.settles()


async def ask_to_pay(rig):
    @rig.tools.action("Pay", confirm=True)
    async def pay():
        rig.runs["pay"] += 1

    await chat(rig, "cats")
    rig.types("Pay", calling(call("pay")))
    await rig.sees("approval pay completed")


@pytest.mark.parametrize(
    ("code", "remedy"),
    [("DeploymentNotFound", "Deploy a transcription model"), ("rate_limit_exceeded", "limits")],
)
async def test_a_failing_transcriber_is_reported_once_with_its_remedy(rig, code, remedy):
    rig.server.transcription_error = code
    await says_untranscribed(rig, "Hello")
    rig.server.session.cut()
    await rig.server.until(lambda: len(rig.server.sessions) == 2)
    await says_untranscribed(rig, "Hello")
    [message] = problems(rig)
    assert all(part in message for part in (remedy, "gpt-transcribe", "_OPENAI_TRANSCRIBER"))
    assert (len(rig.said), of_type(rig.events, ProblemSolved)) == (2, [])
    rig.server.transcription_error = None
    await rig.says("Hello")
    assert [event.source for event in of_type(rig.events, ProblemSolved)] == ["recogniser"]


async def test_the_report_goes_when_another_engine_takes_over(rig):
    rig.server.transcription_error = "DeploymentNotFound"
    await says_untranscribed(rig, "Hello")
    rig.session.use_engine(LocalEngine(FakeParts(rig.model)))
    await rig.until(lambda: "recogniser" in [e.source for e in of_type(rig.events, ProblemSolved)])


@pytest.mark.parametrize("name", CLOUD)
async def test_a_yes_with_no_transcript_refuses_nothing(name):
    async with cloud_rig(name, transcript=0.05) as rig:
        await ask_to_pay(rig)
        rig.server.transcription_error = "DeploymentNotFound"
        rig.server.transcribes = name == "openai"
        await says_untranscribed(rig, "Yes.")
        await rig.sees("approval pay completed", times=2)
        assert rig.said[-1] == stock_replies.NOT_MADE_OUT
        rig.types("Yes")
        await rig.settles()
        assert (rig.runs["pay"], "cancelled pay" in rig.trace) == (1, False)


async def test_a_yes_whose_rest_has_no_transcript_approves_nothing(rig):
    await ask_to_pay(rig)
    rig.model.transcripts.extend(["Yes.", "But tomorrow."])
    rig.audio.begin_speaking()
    for sound in [QUIET] * 20:
        rig.audio.emit(sound)
    await rig.server.until(lambda: len(rig.model.transcripts) == 1)
    rig.server.transcription_error = "server_error"
    for sound in [LOUD] * 25:
        rig.audio.emit(sound)
    rig.audio.stop_speaking()
    await rig.sees("approval pay completed", times=2)
    assert (rig.runs["pay"], of_type(rig.events, UserSaid)[-1].text) == (0, "Pay")


@pytest.mark.parametrize("name", CLOUD)
async def test_a_model_with_no_reply_does_not_leave_the_user_in_silence(name):
    async with cloud_rig(name) as rig:
        rig.model.answers.extend([Reply("")] * 2)
        rig.types("Hello")
        await rig.settles()
        assert (rig.said, problems(rig)) == ([stock_replies.NO_REPLY], [SILENT])


@pytest.mark.parametrize("name", CLOUD)
async def test_nobody_hears_two_holding_phrases(name):
    async with cloud_rig(name) as rig:
        rig.server.filler_delays = (0, 0)
        rig.types("Back up", calling(call("back_up"), text="I'll start that for you."))
        await rig.sees("holding back_up skipped")
        rig.release("back_up")
        await rig.settles()
        [filler, result] = rig.said
        assert (filler, "Copied 42" in result) == ("I'll start that for you.", True)


async def test_commentary_on_a_further_call_is_not_taken_for_the_first_result(rig):
    rig.model.reports.append(calling(call("look_up"), text="Let me look that up."))
    rig.types("Add them", calling(ADD))
    await rig.sees("done look_up")
    await rig.settles()
    heard = " ".join(rig.said)
    assert (heard.count("The sum is 5."), "Let me" in heard) == (1, False)
    assert ("assistant", "Let me look that up.") not in await rig.model_knows()


@pytest.mark.parametrize(
    ("name", "model", "cause"),
    [
        ("gemini", "gemini-3.8-live-extended-thinking", "such as gemini-3.8-live."),
        ("gemini", "models/gemini-3.8-live-extended-thinking", "such as gemini-3.8-live."),
        ("openai", "gpt-live-1.2", "Live protocol"),
        ("openai", "gpt-live-transcribe", "only transcribes"),
    ],
)
async def test_a_model_that_cannot_work_is_refused_by_name(name, model, cause):
    async with CLOUD[name][1](ScriptedModel()) as server:
        rig = Rig(create_engine(name, model, server.url), server.model)
        async with rig.session:
            with pytest.raises(MeanwhileError, match=f"cannot use the model {model}: .*{cause}"):
                await rig.session.ready()
        assert (len(of_type(rig.events, Problem)), server.requests) == (1, [])


@pytest.mark.parametrize(
    ("name", "model"), [("openai", "gpt-realtime-2.1"), ("gemini", "gemini-3.8-live")]
)
async def test_a_model_that_the_server_lacks_is_named(name, model):
    async with cloud_rig(name) as rig:
        rig.server.statuses.append((404, "", {}))
        rig.types("Hello")
        await rig.settles()
        assert model in problems(rig)[0]
