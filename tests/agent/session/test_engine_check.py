"""The conversation that `meanwhile doctor` holds, on every engine, whole and with a step broken."""

import asyncio
import time
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest

from meanwhile.core.conductor.conductor import ENGINE_PATIENCE
from meanwhile.engines.cloud.timeouts import Timeouts
from meanwhile.engines.local.engine import LocalEngine
from meanwhile.session import engine_check
from meanwhile.session.engine_check import EngineCheck
from meanwhile.system.errors import MeanwhileError
from tests.conformance.backends import BACKENDS, CLOUD
from tests.conformance.rig import call, calling
from tests.fakes.key_stores import no_real_keys
from tests.fakes.local_parts import FakeParts
from tests.fakes.scripted_model import Reply, ScriptedModel
from tests.support.checkup import STEPS, script_checkup


@asynccontextmanager
async def standing_in(name, **timeouts):
    model = ScriptedModel()
    script_checkup(model)
    if name == "local":
        parts = FakeParts(model)
        yield SimpleNamespace(engine=LocalEngine(parts), model=model, parts=parts)
        return
    engine_class, server_class = CLOUD[name]
    with no_real_keys():
        async with server_class(model) as server:
            engine = engine_class(url=server.url, timeouts=Timeouts(backoff=(0,), **timeouts))
            yield SimpleNamespace(engine=engine, model=model, server=server)


@pytest.fixture(params=BACKENDS)
async def backend(request):
    async with standing_in(request.param) as backend:
        yield backend
        backend.model.awake.set()


def steps_of(backend, language="en"):
    return EngineCheck(backend.engine, "Be brief.", language, print).run()


async def failure(backend, step):
    """Why `step` failed. Those before it must have passed, and none may follow."""
    *passed, last = [result async for result in steps_of(backend)]
    assert [(result.step, result.ok) for result in (*passed, last)] == [
        *((name, True) for name in STEPS[: STEPS.index(step)]),
        (step, False),
    ], last.detail
    return last.detail


async def test_a_working_engine_passes_every_step(backend):
    results = [result async for result in steps_of(backend)]
    assert [(result.step, result.ok) for result in results] == [(step, True) for step in STEPS]
    heard = ("Very well.", "42 books", "Chicago", "capital of France", "Still Paris.")
    assert all(words in result.detail for words, result in zip(heard, results, strict=True))
    assert set(backend.model.tool_names) - {"undo_last"} == {"count_books", "track_parcel"}


async def test_the_interruption_reaches_the_server_as_a_truncation():
    async with standing_in("openai") as backend:
        assert all([result.ok async for result in steps_of(backend)])
        [truncate] = backend.server.session.of_type("conversation.item.truncate")
        assert truncate["audio_end_ms"] == pytest.approx(300, abs=1)


async def test_an_engine_that_cannot_start():
    async with standing_in("local") as backend:
        backend.parts.failures.append(MeanwhileError("The model's file is damaged."))
        [result] = [result async for result in steps_of(backend)]
        assert (result.step, result.ok, "is damaged" in result.detail) == ("start", False, True)


@pytest.mark.parametrize("name", CLOUD)
async def test_a_wrong_key(name):
    async with standing_in(name) as backend:
        backend.server.statuses.append((401, "", {}))
        assert "Check the key" in await failure(backend, "reply")


async def test_a_model_that_says_nothing(backend):
    backend.model.answers.extendleft([Reply("")] * 2)
    assert "gave no reply" in await failure(backend, "reply")


async def test_a_model_that_calls_no_tool(backend):
    backend.model.answers[1] = Reply("I cannot see your shelf.")
    detail = await failure(backend, "call")
    assert ("I cannot see your shelf." in detail, "supports tools" in detail) == (True, True)


async def test_a_model_that_gives_wrong_arguments(backend):
    backend.model.answers[1] = calling(call("count_books", colour="red"))
    assert "arguments were wrong: {'colour': 'red'}" in await failure(backend, "call")


async def test_a_model_that_does_not_call_the_slow_tool(backend):
    backend.model.answers[2] = Reply("It is on its way.")
    assert "did not call track_parcel" in await failure(backend, "late result")


@pytest.mark.parametrize("name", CLOUD)
async def test_a_model_that_does_not_take_in_the_late_result(name):
    async with standing_in(name) as backend:
        backend.model.reports.extend([Reply("42 books."), Reply("I am still looking.")])
        assert 'said "I am still looking."' in await failure(backend, "late result")


async def test_speech_that_yields_no_words(backend):
    backend.model.transcripts[0] = ""
    assert "no transcript" in await failure(backend, "hearing")


async def test_a_missing_transcription_deployment():
    async with standing_in("openai") as backend:
        backend.server.transcription_error = "DeploymentNotFound"
        assert "MEANWHILE_OPENAI_TRANSCRIBER" in await failure(backend, "hearing")


async def test_an_interruption_that_is_taken_for_noise(backend):
    backend.model.transcripts[1] = ""
    assert "taken for noise" in await failure(backend, "interruption")


async def test_a_model_that_fails_after_an_interruption(backend):
    backend.model.answers[-1] = Reply(fails=True)
    detail = await failure(backend, "interruption")
    assert "The model failed" in detail or "response rejected" in detail


async def test_a_step_that_never_ends_is_given_up(monkeypatch):
    assert engine_check.STEP_PATIENCE > 3 * ENGINE_PATIENCE, "it must outwait a slow model"
    monkeypatch.setattr(engine_check, "STEP_PATIENCE", 0.2)
    async with standing_in("openai") as backend:
        backend.server.stalls = True
        assert "did not end in 0.2 s" in await failure(backend, "reply")


async def test_a_model_that_takes_a_minute_for_each_reply_passes(monkeypatch):
    loop, skipped = asyncio.get_running_loop(), [0.0]
    monotonic = time.monotonic
    monkeypatch.setattr(loop, "time", lambda: monotonic() + skipped[0])

    async def think():
        skipped[0] += 60
        await asyncio.sleep(0.01)  # every timer of up to a minute now goes off

    async with standing_in("local") as backend:
        backend.model.wake = think
        assert [result.ok async for result in steps_of(backend)] == [True] * len(STEPS)
    assert skipped[0] >= 360
    monkeypatch.undo()
