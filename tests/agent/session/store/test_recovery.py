"""What the next start is told. The events are the conductor's own."""

import pytest

from meanwhile.core import prompts
from meanwhile.core.conductor import facts
from meanwhile.core.events import ToolCallStarted
from meanwhile.engines.local.engine import LocalEngine
from meanwhile.session.store.recorder import Recorder
from meanwhile.session.store.store import Store
from tests.agent.core.conductor.world import World
from tests.conformance.rig import Rig, call, calling
from tests.fakes.local_parts import FakeParts
from tests.fakes.scripted_model import ScriptedModel
from tests.support.promises import check_ends_once
from tests.support.stores import record, run_on
from tests.support.trace import of_type, trace


@pytest.fixture
def world():
    return World()


def finish(world, name="add", status="done", message="3", misuse=False):
    call_id = world.start(name, {"a": 1})
    world.feed(facts.CallEnded(call_id, status, message, misuse))
    return call_id


async def restart(path, world=None):
    if world:
        await record(path, *world.events)
    async with run_on(path) as run:
        return await run.recorder.recover()


def told(results):
    return [(result.name, result.status, result.message) for result in results]


def cut_in_twice(world):
    for _ in range(2):
        world.speak_through(0.3)
        world.user_says("What is the capital of Peru?")
        world.speak_through()


def read_with_no_speaker(world):
    world.speak_through(0)
    world.feed(facts.PlaybackEnded(world.speech.id, audible=False))


def stop_after(share):
    def stop(world):
        world.speak_through(share)
        world.feed(facts.StopPressed())

    return stop


def replay_after_missing_it(world):
    cut_in_twice(world)
    world.feed(facts.ReplayPressed(of_type(world.events, ToolCallStarted)[0].call_id))
    world.speak_through()


ENDINGS = {
    "not begun": (lambda world: None, True),
    "half played": (lambda world: world.speak_through(0.5), True),
    "cut off twice": (cut_in_twice, True),
    "stopped before a sound": (stop_after(0), True),
    "heard": (lambda world: world.speak_through(), False),
    "dismissed": (stop_after(0.3), False),
    "read": (read_with_no_speaker, False),
    "replayed": (replay_after_missing_it, False),
}


@pytest.mark.parametrize("quits", [True, False], ids=["quit", "crash"])
@pytest.mark.parametrize("ending", ENDINGS)
async def test_only_a_result_that_was_never_heard_comes_back(path, world, ending, quits):
    finish(world)
    act, comes_back = ENDINGS[ending]
    act(world)
    if quits:
        world.feed(facts.ShuttingDown())
    assert told(await restart(path, world)) == [("add", "done", "3")] * comes_back
    async with Store(path) as store:
        (conversation,) = await store.conversations.find()
        stored = await store.conversations.events(conversation.id)
    check_ends_once(stored)
    assert not quits or trace(stored) == world.trace


async def test_hearing_the_holding_phrase_is_not_hearing_the_result(path, world):
    call_id = world.start("back_up", {"folder": "photos"})
    world.speak_through()
    world.feed(facts.CallEnded(call_id, "error", "Disk gone"))
    (result,) = await restart(path, world)
    assert (result.status, result.arguments) == ("error", {"folder": "photos"})
    assert result.call_id != call_id


async def test_a_misuse_that_the_model_corrected_stays_away(path, world):
    finish(world, status="error", message="b is required", misuse=True)
    corrected = world.model_calls("add", {"a": 1, "b": 2}).call_id
    world.model_finishes()
    world.feed(facts.CallEnded(corrected, "done", "3"))
    assert told(await restart(path, world)) == [("add", "done", "3")]


async def test_so_does_one_that_shared_its_reply_with_a_true_result(path, world):
    world.user_says("Add both")
    wrong, right = (world.model_calls("add", {"a": a}).call_id for a in ("x", 1))
    world.model_finishes()
    world.feed(facts.CallEnded(wrong, "error", "a cannot be x", misuse=True))
    world.feed(facts.CallEnded(right, "done", "1"))
    corrected = world.model_calls("add", {"a": 2}).call_id
    world.model_finishes()
    world.feed(facts.CallEnded(corrected, "done", "2"))
    assert [result.message for result in await restart(path, world)] == ["1", "2"]


async def test_a_cancel_or_a_refusal_by_the_user_stays_away(path, world):
    world.feed(world.click(world.start("pay"), False))
    call_id = world.start("back_up")
    world.feed(facts.CancelPressed(call_id))
    world.feed(facts.CallEnded(call_id, "cancelled", ""))
    assert {"cancelled pay", "cancelled back_up"} <= set(world.trace)
    assert await restart(path, world) == []


@pytest.mark.parametrize("quits", [True, False], ids=["quit", "crash"])
@pytest.mark.parametrize("job_is_stored", [True, False])
async def test_a_call_that_was_cut_off_comes_back_unless_its_job_goes_on(
    path, world, quits, job_is_stored
):
    world.start("back_up")
    world.step(world.start("job"), "add")
    if quits:
        world.feed(facts.ShuttingDown())
    if job_is_stored:
        async with Store(path) as store:
            await store.jobs.create(of_type(world.events, ToolCallStarted)[1].job_id, "job", {})
    names = ["back_up"] if job_is_stored else ["back_up", "job"]
    expected = [(name, "cancelled", prompts.CUT_OFF) for name in names]
    assert told(await restart(path, world)) == expected


async def test_a_jobs_result_comes_back_but_not_those_of_its_steps(path, world):
    job = world.start("job")
    world.feed(facts.CallEnded(world.step(job, "add"), "done", "3"))
    world.feed(facts.CallEnded(job, "done", "All three pass."))
    job_id = of_type(world.events, ToolCallStarted)[0].job_id
    async with run_on(path) as run:
        await run.store.jobs.create(job_id, "job", {})
        await run.record(*world.events)
    (result,) = await restart(path)
    assert (result.message, result.job_id) == ("All three pass.", job_id)


async def test_a_crashed_conversation_gets_its_ends_once(path, world):
    world.step(world.start("job"), "add")
    number = await record(path, *world.events)
    ends = ["holding job interrupted", "cancelled add", "cancelled job"]
    ends += ["result job scheduled", "result job skipped"]
    for _ in range(3):  # the first reading is before any recovery
        async with Store(path) as store:
            stored = await store.conversations.events(number)
        assert trace(stored) == [*world.trace, *ends]
        assert stored[-3].update.message == prompts.CUT_OFF
        await restart(path)


@pytest.mark.parametrize("cut_off", [True, False], ids=["cut off", "unheard"])
async def test_a_crash_at_any_point_of_telling_neither_loses_nor_doubles_it(
    tmp_path, world, cut_off
):
    world.start("add") if cut_off else finish(world)
    for stored_before_crash in range(4):
        path = tmp_path / str(stored_before_crash)
        await record(path, *world.events)
        async with run_on(path) as run:
            (first,) = await run.recorder.recover()
            assert await run.recorder.recover() == []
            (second_world := World()).feed(first)
            telling = [e for e in second_world.events if e.type == "tool_execution_updated"]
            assert len(telling) == 3
            await run.record(*telling[:stored_before_crash])
        async with run_on(path) as run:
            (again,) = await run.recorder.recover()
            (third_world := World()).feed(again)
            third_world.speak_through()
            await run.record(*third_world.events)
        assert told([again]) == told([first])
        assert await restart(path) == []


async def test_a_deleted_conversation_tells_nothing_more(path, world):
    finish(world)
    assert len(await restart(path, world)) == 1
    async with Store(path) as store:
        await store.conversations.delete_all()
    assert await restart(path) == []


async def test_a_real_session_is_recorded_to_its_very_end(path):
    parts = FakeParts(ScriptedModel())
    rig = Rig(LocalEngine(parts), parts.script)
    async with Store(path) as store, Recorder(store, rig.session.bus), rig.session:
        rig.types("Back up", calling(call("back_up")))
        await rig.sees("holding back_up completed")
    assert told(await restart(path)) == [("back_up", "cancelled", prompts.CUT_OFF)]
    async with Store(path) as store:
        (conversation,) = await store.conversations.find("back up")
        assert trace(await store.conversations.events(conversation.id)) == rig.trace
