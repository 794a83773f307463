import asyncio
import sqlite3
from contextlib import asynccontextmanager, closing
from dataclasses import replace
from datetime import timedelta

import pytest

from meanwhile import EventBus, Notifier, Problem, Scheduler
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.engine import LocalEngine
from meanwhile.session.scheduled_calls import YIELD_FOR, ScheduledCallRunner
from meanwhile.tools.injected import due_calls
from meanwhile.tools.injected.database import transaction
from meanwhile.tools.injected.workspace import Workspace
from tests.conformance.rig import Rig
from tests.fakes.local_parts import FakeParts
from tests.fakes.scripted_model import ScriptedModel
from tests.support.tool_bench import eventually
from tests.support.trace import of_type


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "data.sqlite3", tmp_path)


def new_run(workspace, hangs=False):
    parts = FakeParts(ScriptedModel())
    rig = Rig(LocalEngine(parts), parts.script, workspace)

    @rig.tools.action("Ring", hidden=True)
    async def ring(notifier: Notifier):
        if hangs:
            await asyncio.Event().wait()
        notifier.notify("Tea", ring=True)
        return "The tea is ready."

    return rig


async def test_a_call_missed_while_closed_rings_once_though_muted(workspace):
    Scheduler(workspace, "").call_at(timedelta(hours=-1), "ring")
    rig = new_run(workspace)
    async with rig.session:
        await rig.session.ready()
        rig.session.set_muted(True)
        await rig.sees("alert ring completed")
    assert rig.said == ["The tea is ready."]
    assert rig.audio.chimes == ["alert"]
    assert Scheduler(workspace, "").pending() == []


async def test_a_call_cut_off_by_quitting_is_due_again(workspace):
    Scheduler(workspace, "").call_at(timedelta(0), "ring", key="tea")
    rig = new_run(workspace, hangs=True)
    async with rig.session:
        await rig.sees("started ring")
    assert [call.key for call in Scheduler(workspace, "").pending()] == ["tea"]


@pytest.mark.parametrize(
    ("idempotent", "failures", "tries", "problems"),
    [(False, 1, 1, []), (True, 1, 2, []), (True, 9, 3, ["scheduled:shaky"])],
)
async def test_a_call_that_fails_is_tried_again_if_that_does_no_harm(
    workspace, monkeypatch, idempotent, failures, tries, problems
):
    monkeypatch.setattr(due_calls, "RETRY_PAUSES", (0, 0))
    Scheduler(workspace, "").call_at(timedelta(0), "shaky")
    rig, runs = new_run(workspace), []

    @rig.tools.action("Ring", hidden=True, idempotent=idempotent)
    async def shaky():
        runs.append("shaky")
        if len(runs) <= failures:
            raise OSError("Not now")

    def is_over():
        with transaction(workspace.database) as db:
            return not db.execute("SELECT id FROM scheduled").fetchall()

    async with rig.session:
        await eventually(is_over)
    assert len(runs) == tries
    assert [each.source for each in of_type(rig.events, Problem)] == problems


async def test_a_damaged_schedule_is_a_problem_and_the_session_goes_on(workspace):
    workspace.database.write_bytes(b"not a database" * 99)
    rig = new_run(workspace)
    async with rig.session:
        await rig.until(lambda: of_type(rig.events, Problem))
        await rig.session.ready()
        rig.session.call("add", {"a": 1, "b": 2})
        await rig.sees("result add completed")
    assert "data.sqlite3" in of_type(rig.events, Problem)[0].message


@asynccontextmanager
async def keeping_time(workspace, tools):
    """Yields the names of the tools that it has called."""
    called, specs = [], [ToolSpec(name, "", {}) for name in tools]
    runner = ScheduledCallRunner(
        workspace, EventBus(), lambda: specs, lambda call: called.append(call.name)
    )
    running = asyncio.create_task(runner.run())
    yield called
    runner.stop()
    await running


async def test_a_later_session_takes_only_what_the_first_has_left(workspace):
    workspace = replace(workspace, clock=lambda: 1e9)
    scheduler = Scheduler(workspace, "")
    scheduler.call_at(timedelta(0), "fresh")
    scheduler.call_at(timedelta(seconds=-YIELD_FOR), "left")
    scheduler.call_at(timedelta(0), "own")
    async with keeping_time(workspace, ["own"]) as first:
        await eventually(lambda: first)
        async with keeping_time(workspace, ["fresh", "left"]) as second:
            assert await eventually(lambda: second) == ["left"]
    async with keeping_time(workspace, ["fresh"]) as third:
        assert await eventually(lambda: third) == ["fresh"]


async def test_a_running_call_is_not_begun_again_when_our_start_time_moves(workspace):
    scheduler = Scheduler(workspace, "")
    scheduler.call_at(timedelta(0), "slow")
    async with keeping_time(workspace, ["slow", "next"]) as called:
        await eventually(lambda: called)
        with closing(sqlite3.connect(workspace.database)) as db, db:
            db.execute("UPDATE scheduled SET taken_by = taken_by || '1'")
        scheduler.call_at(timedelta(0), "next")
        await eventually(lambda: "next" in called)
    assert called == ["slow", "next"]


def test_a_call_that_was_cancelled_during_its_last_try_is_not_called_given_up(
    workspace, monkeypatch
):
    monkeypatch.setattr(due_calls, "RETRY_PAUSES", ())
    scheduler, due = Scheduler(workspace, ""), due_calls.DueCalls(workspace)
    for key in ("tea", "eggs"):
        scheduler.call_at(timedelta(0), "ring", key=key)
    tea, eggs = due.take(["ring"])
    scheduler.cancel("tea")
    assert (due.retry(tea), due.retry(eggs)) == (True, False)
