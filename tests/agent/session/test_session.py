import asyncio

import pytest

from meanwhile import MeanwhileError, Problem, ProblemSolved, RealtimeAgent
from meanwhile.engines.local.engine import LocalEngine
from tests.conformance.rig import Rig, call, calling
from tests.fakes.local_parts import FakeParts
from tests.fakes.scripted_model import Reply, ScriptedModel
from tests.support.promises import check_ends_once
from tests.support.trace import of_type


@pytest.fixture
def parts():
    return FakeParts(ScriptedModel())


@pytest.fixture
def rig(parts):
    return Rig(LocalEngine(parts), parts.script)


async def test_words_typed_before_a_failed_start_are_answered_after_a_retry(rig, parts):
    parts.failures.append(MeanwhileError("No network."))
    async with rig.session:
        rig.types("Hello", Reply("Hello to you."))
        with pytest.raises(MeanwhileError, match="No network"):
            await rig.session.ready()
        rig.session.retry()
        await rig.settles()
    assert [e.type for e in of_type(rig.events, Problem | ProblemSolved)] == [
        "problem",
        "problem_solved",
    ]
    assert rig.said == ["Hello to you."]


async def test_another_engine_takes_over_the_conversation_and_its_calls(rig, parts):
    async with rig.session:
        rig.types("Back up", calling(call("back_up")))
        await rig.sees("holding back_up completed")
        rig.audio.begin_speaking()
        successor = FakeParts(rig.model)
        rig.session.use_engine(LocalEngine(successor))
        rig.audio.stop_speaking()
        rig.release("back_up")
        await rig.sees("result back_up completed")
        assert (await rig.model_knows())[0] == ("user", "Back up")
        assert (parts.closed, successor.closed) == (True, False)
    assert "42 files" in successor.sentences[0]
    check_ends_once(rig.events)


async def test_listeners_that_raise_or_hang_change_nothing(rig):
    async def hang(event):
        await asyncio.Event().wait()

    rig.session.bus.subscribe(hang)
    rig.session.bus.subscribe(lambda event: 1 / 0)
    async with rig.session:
        rig.types("Add", calling(call("add", a=1, b=2)))
        await rig.sees("result add completed")
    assert rig.said == ["The sum is 3."]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"engine": "other"}, "Choose from: local"),
        ({"engine": object(), "model": "a"}, "engine's name"),
        ({"tools": [print]}, "Tools object"),
    ],
)
def test_the_agent_refuses_bad_arguments_at_once(arguments, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        RealtimeAgent(**arguments)


async def test_waiting_for_the_start_follows_an_engine_that_takes_over(rig):
    rig.session.engine_may_start.clear()
    async with rig.session:
        waiting = asyncio.create_task(rig.session.ready())
        await rig.reaches("starting")
        rig.session.use_engine(LocalEngine(FakeParts(rig.model)))
        rig.session.engine_may_start.set()
        await waiting
        await rig.reaches("listening")


async def test_a_fault_in_taking_one_fact_does_not_stop_the_next(rig, monkeypatch):
    async with rig.session:
        await rig.session.ready()

        def queue_more_and_fail(tools):
            rig.types("Hello", Reply("Hello to you."))
            raise ValueError

        monkeypatch.setattr(rig.session._engine, "set_tools", queue_more_and_fail)
        rig.tools.action("One more", name="more")(lambda: None)
        await rig.until(lambda: rig.said == ["Hello to you."])
