import asyncio
import sqlite3
from contextlib import asynccontextmanager, closing
from dataclasses import replace
from datetime import datetime, timedelta

import pytest

from meanwhile import EventBus, Notifier, Problem, Scheduler, ToolCallUpdated, Tools
from meanwhile.core.conductor import approvals
from meanwhile.core.conductor.facts import CallOrdered
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.engine import LocalEngine
from meanwhile.session.scheduled_calls import YIELD_FOR, ScheduledCallRunner
from meanwhile.testing import Bench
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


def new_run(workspace, hangs=False, **options):
    parts = FakeParts(ScriptedModel())
    rig = Rig(LocalEngine(parts), parts.script, workspace)

    @rig.tools.action("Ring", hidden=True, **options)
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


async def cut_off(workspace, how, **options):
    Scheduler(workspace, "").call_at(timedelta(0), "ring", key="tea")
    if how == "crash":
        with transaction(workspace.database) as db:
            db.execute("UPDATE scheduled SET taken_by = '1 1'")
    else:
        rig = new_run(workspace, hangs=True, **options)
        async with rig.session:
            await rig.sees("started ring")


def rows(workspace):
    with transaction(workspace.database) as db:
        return db.execute("SELECT key FROM scheduled").fetchall()


async def question(rig, tool="ring"):
    await rig.session.ready()
    await rig.sees(f"approval {tool} completed")
    return next(each for each in of_type(rig.events, ToolCallUpdated) if each.reason == "approval")


@pytest.mark.parametrize("how", ["quit", "crash"])
async def test_an_idempotent_call_that_was_cut_off_runs_again_unasked(workspace, how):
    await cut_off(workspace, how, idempotent=True)
    rig = new_run(workspace, idempotent=True)
    async with rig.session:
        await rig.sees("alert ring completed")
    assert (rig.said, rows(workspace)) == (["The tea is ready."], [])


@pytest.mark.parametrize(("how", "approved"), [("quit", True), ("quit", False), ("crash", True)])
async def test_any_other_call_that_was_cut_off_waits_for_a_yes(workspace, how, approved):
    await cut_off(workspace, how)
    unanswered = new_run(workspace)
    async with unanswered.session:
        await question(unanswered)
    rig = new_run(workspace)
    async with rig.session:
        asked = await question(rig)
        assert "may already have run" in asked.message
        assert rig.audio.chimes == unanswered.audio.chimes == []
        rig.session.approve(asked.id, approved)
        await eventually(lambda: not rows(workspace))
    assert rig.audio.chimes == ["alert"] * approved


async def test_a_call_that_still_waited_for_approval_has_not_been_cut_off(workspace):
    Scheduler(workspace, "").call_at(timedelta(0), "ring", key="tea")
    rig = new_run(workspace, confirm=True)
    async with rig.session:
        await question(rig)
    assert [call.key for call in Scheduler(workspace, "").pending()] == ["tea"]


async def test_on_a_full_disk_what_is_idempotent_runs_once_and_the_rest_waits(workspace):
    scheduler = Scheduler(workspace, "")
    scheduler.call_at(timedelta(seconds=-1), "add", {"a": 1, "b": 2})
    scheduler.call_at(timedelta(0), "ring")
    scheduler.call_at(timedelta(seconds=0.5), "ring")
    with transaction(workspace.database) as db:
        for change in ("UPDATE", "DELETE"):
            db.execute(
                f"CREATE TRIGGER no_{change} BEFORE {change} ON scheduled "
                "BEGIN SELECT RAISE(FAIL, 'database or disk is full'); END"
            )
    rig = new_run(workspace, idempotent=True)
    async with rig.session:
        await eventually(lambda: len(rig.audio.chimes) == 2)
        assert "disk is full" in of_type(rig.events, Problem)[0].message
        assert not rig.runs["add"]
        with transaction(workspace.database) as db:
            db.execute("DROP TRIGGER no_UPDATE")
            db.execute("DROP TRIGGER no_DELETE")
        await eventually(lambda: not rows(workspace))
    assert (rig.audio.chimes, rig.runs["add"]) == (["alert"] * 2, 1)


@pytest.mark.parametrize("key", ["poll", None])
@pytest.mark.parametrize("schedules_first", [False, True])
async def test_a_series_keeps_its_pace_through_failures(key, schedules_first):
    tools, hours = Tools(), []

    @tools.action("Poll", hidden=True)
    def poll(scheduler: Scheduler):
        hours.append(scheduler.now().hour)
        fails = len(hours) in (2, 4, 5)
        if schedules_first or not fails:
            scheduler.call_at(timedelta(hours=1), poll, key=key)
        if fails:
            raise OSError("Not now")

    bench = Bench(tools, now=datetime(2026, 6, 1))
    bench.scheduler.call_at(timedelta(hours=1), poll, key=key)
    await bench.advance(timedelta(hours=7))
    assert hours == [1, 2, 3, 4, 5, 6, 7]


async def test_a_series_that_only_fails_is_given_up_in_the_end():
    tools = Tools()

    @tools.action("Poll", hidden=True)
    def poll(scheduler: Scheduler, works: bool):
        assert works
        scheduler.call_at(timedelta(hours=1), poll, {"works": False})

    bench = Bench(tools)
    bench.scheduler.call_at(timedelta(0), poll, {"works": True})
    results = await bench.advance(timedelta(days=1))
    assert [each.status for each in results] == ["done"] + ["error"] * 11


@pytest.mark.parametrize(
    ("idempotent", "failures", "tries", "problems"),
    [(True, 1, 2, []), (True, 9, 3, ["scheduled:shaky"])],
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

    async with rig.session:
        await eventually(lambda: not rows(workspace))
    assert len(runs) == tries
    assert [each.source for each in of_type(rig.events, Problem)] == problems


@pytest.mark.parametrize("approved", [True, False])
async def test_the_user_decides_whether_a_first_call_that_failed_runs_again(
    workspace, monkeypatch, approved
):
    monkeypatch.setattr(due_calls, "RETRY_PAUSES", (0,))
    Scheduler(workspace, "").call_at(timedelta(0), "poll", key="first")
    rig, runs = new_run(workspace), []

    @rig.tools.action("Poll", hidden=True)
    async def poll(scheduler: Scheduler):
        runs.append("poll")
        if len(runs) == 1:
            raise OSError("Not now")
        scheduler.call_at(timedelta(hours=1), poll, key="second")

    async with rig.session:
        asked = await question(rig, "poll")
        assert (runs, rows(workspace)) == (["poll"], [("first",)])
        rig.session.approve(asked.id, approved)
        await eventually(lambda: rows(workspace) == [("second",)] * approved)
    assert len(runs) == 1 + approved


@pytest.mark.parametrize("was_cut_off", [True, False])
async def test_a_call_whose_question_gets_no_answer_is_kept_for_later(workspace, was_cut_off):
    if was_cut_off:
        await cut_off(workspace, "crash")
    else:
        Scheduler(workspace, "").call_at(timedelta(0), "ring", key="tea")
    rig = new_run(workspace, confirm=not was_cut_off)
    async with rig.session:
        await question(rig)
        rig.advance(approvals.ANSWER_PATIENCE)
        await rig.until(lambda: any("ask again later" in said for said in rig.said))
    [kept] = due_calls.DueCalls(workspace).upcoming()
    assert (kept.key, kept.may_have_run, rig.audio.chimes) == ("tea", was_cut_off, [])
    assert kept.due.timestamp() == pytest.approx(workspace.clock() + 3600, abs=300)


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
        workspace,
        EventBus(),
        lambda: specs,
        lambda fact: isinstance(fact, CallOrdered) and called.append(fact.name),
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
    monkeypatch.setattr(due_calls, "RETRY_PAUSES", (0,))
    scheduler, due = Scheduler(workspace, ""), due_calls.DueCalls(workspace)
    for key in ("tea", "eggs"):
        scheduler.call_at(timedelta(0), "ring", key=key)
    tea, eggs = due.take(["ring"])
    scheduler.cancel("tea")
    due._failures.update([tea.id, eggs.id])
    assert [due.settle(each, failed=True, idempotent=True) for each in (tea, eggs)] == [True, False]
