import asyncio
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from meanwhile import RunContext, Scheduler, ToolCallStarted, ToolResult, Tools, UpcomingChanged
from meanwhile.core.conductor.facts import CallOrdered
from meanwhile.engines.local.engine import LocalEngine
from meanwhile.testing import Bench
from meanwhile.tools.injected import database
from meanwhile.tools.injected.workspace import Workspace
from tests.fakes.local_parts import FakeParts
from tests.fakes.scripted_model import ScriptedModel
from tests.support.job_rig import JobRig
from tests.support.promises import check_ends_once
from tests.support.tool_bench import eventually
from tests.support.trace import of_type

MINUTE = timedelta(minutes=1)


class Watched:
    """A watcher whose each run takes the next of `answers`. Time leaps on while there are any."""

    def __init__(self, folder):
        self.folder, self.now, self.answers = folder, 2e9, []
        self.workspace = Workspace(folder / "data.sqlite3", folder, self.clock)
        self.scheduler = Scheduler(self.workspace, "ci")
        self.scheduler.call_every(MINUTE, "poll", key="ci", label="Watching the pipeline")
        self.is_due = False

    def clock(self):
        if self.answers and not self.is_due and not self.is_taken():
            self.now, self.is_due = self.now + 60, True
        return self.now

    def is_taken(self):
        return bool(self.query("data.sqlite3", "SELECT taken_by FROM scheduled"))

    def query(self, file, select):
        with closing(sqlite3.connect(self.folder / file)) as db:
            return db.execute(select).fetchone()[0]

    def new_run(self):
        model = ScriptedModel()
        rig = JobRig(
            LocalEngine(FakeParts(model)), model, self.folder / "store", workspace=self.workspace
        )

        @rig.tools.action("Look at the pipeline", hidden=True)
        async def poll():
            answer, self.is_due = self.answers.pop(), False
            if isinstance(answer, Exception):
                raise answer
            return answer

        return rig

    async def runs(self, *answers):
        self.answers = list(reversed(answers))
        while left := len(self.answers):
            await eventually(lambda: len(self.answers) <= max(0, left - 100))
        await eventually(lambda: not self.is_taken())


@pytest.fixture
def watched(tmp_path):
    return Watched(tmp_path)


def upcoming(rig):
    changes = of_type(rig.events, UpcomingChanged)
    return changes[-1].items if changes else None


async def test_ten_thousand_polls_add_no_card_and_no_rows_to_the_history(watched):
    polled = asyncio.Semaphore(0)

    async def quick_poll(ctx: RunContext):
        await ctx.update("Looking")
        polled.release()

    async with watched.new_run().running() as rig:
        await rig.until(lambda: upcoming(rig))
        before = list(rig.events)
        await watched.runs(*[None] * 100)
        # The rest skip the schedule's file, whose writes to the disk would take minutes.
        rig.tools.action("Poll", name="quick_poll", hidden=True)(quick_poll)
        await asyncio.sleep(0)
        for number in range(9_900):
            order = CallOrdered(str(number), "quick_poll", {}, "schedule", watcher="ci")
            rig.session._feed(order)
            await polled.acquire()
        await rig.session.bus.drain(5)
        assert rig.events == before
        assert rig.session.history.entries == ()
    assert watched.query("store", "SELECT count(*) FROM events") == 0


async def test_a_watcher_outlives_a_restart_and_speaks_only_its_news(watched):
    async with watched.new_run().running():
        await watched.runs(None)
    async with watched.new_run().running() as rig:
        await watched.runs(None, ToolResult("The build failed.", failed=True), None)
        await rig.sees("alert poll completed")
    assert rig.said == ["The build failed."]
    assert len(of_type(rig.events, ToolCallStarted)) == 1
    check_ends_once(rig.events)


async def test_a_failing_watcher_is_told_of_once_and_goes_on(watched):
    down = OSError("No route")
    async with watched.new_run().running() as rig:
        await watched.runs(down, down, None, down, down)
        await rig.until(lambda: upcoming(rig) and upcoming(rig)[0].error)
        assert rig.trace == []
        await watched.runs(*[down] * 20)
        await rig.sees("alert poll completed")
        await watched.runs(None)
        await rig.until(lambda: not upcoming(rig)[0].error)
    assert rig.said == ["Sorry, poll failed. No route."]


async def test_the_user_hears_of_what_is_upcoming_cancels_it_and_takes_that_back(watched):
    watched.scheduler.call_at(timedelta(seconds=270), "ring", label="Pasta timer")
    async with watched.new_run().running() as rig:
        await rig.until(lambda: upcoming(rig))
        for words, reply in [
            (
                "What's running?",
                "Watching the pipeline, every minute. Pasta timer, in 4 minutes and 30 seconds.",
            ),
            ("Cancel the pipeline watcher", "Cancelled: Watching the pipeline."),
            ("Undo that", "It is back: Watching the pipeline."),
        ]:
            rig.types(words)
            await rig.until(lambda reply=reply: reply in rig.said)
        rig.session.cancel(upcoming(rig)[0].id)
        await eventually(
            lambda: [each.label for each in upcoming(rig)] == ["Watching the pipeline"]
        )
    assert [call.key for call in watched.scheduler.pending()] == ["ci"]


async def test_a_paused_call_is_listed_with_its_time_and_is_never_made(watched):
    watched.scheduler.cancel("ci")
    watched.scheduler.call_at(timedelta(seconds=90), "poll", label="Tea timer", paused=True)
    watched.now += 86_400
    async with watched.new_run().running() as rig:
        await rig.until(lambda: upcoming(rig))
        [item] = upcoming(rig)
        assert (item.due, item.paused_with) == (None, 90)
        rig.types("What's running?")
        await rig.until(lambda: rig.said)
        assert rig.said == ["Tea timer, paused with 1 minute and 30 seconds left."]
        assert not of_type(rig.events, ToolCallStarted)
        rig.types("Cancel the tea timer")
        await rig.until(lambda: "Cancelled: Tea timer." in rig.said)
        rig.types("Undo that")
        await rig.until(lambda: upcoming(rig) == (item,))


async def test_what_can_i_say_gives_sentences_for_that_tool(watched):
    async with watched.new_run().running() as rig:
        rig.types("What can I say to back up?")
        await rig.until(lambda: rig.said)
    assert rig.said == ["You can say: Back up a folder."]


async def test_on_the_bench_missed_runs_are_not_made_up_for():
    tools, runs = Tools(), []

    @tools.action("Poll", hidden=True)
    def poll(scheduler: Scheduler):
        runs.append(scheduler.now())
        return "Green." if len(runs) == 2 else None

    bench = Bench(tools)
    assert bench.scheduler.call_every(MINUTE, poll) == bench.scheduler.call_every(MINUTE, poll)
    assert [result.text for result in await bench.advance(3 * MINUTE)] == ["Green."]
    assert await bench.advance(100 * MINUTE, asleep=True) == []
    assert len(runs) == 4
    with pytest.raises(ValueError, match="longer than nothing"):
        bench.scheduler.call_every(timedelta(), poll)


def test_timers_and_reminders_of_format_1_get_labels(tmp_path):
    rows = [
        ("timer_ring", '{"name": "tea"}'),
        ("reminder_ring", '{"reminder": {"text": "call Sam"}}'),
        ("reminder_ring", '{"reminder": {"text": ""}}'),
        ("other", "{}"),
    ]
    with closing(sqlite3.connect(tmp_path / "old")) as db, db:
        for statement in (*database._FORMAT_1, "PRAGMA user_version = 1"):
            db.execute(statement)
        insert = "INSERT INTO scheduled VALUES (NULL, '', random(), '2030-01-01T09:00', ?, ?, NULL)"
        db.executemany(insert, rows)
    calls = Scheduler(Workspace(tmp_path / "old", tmp_path), "").pending()
    assert [call.label for call in calls] == ["Timer: tea", "Reminder: call Sam", "Alarm", ""]


async def test_a_watcher_that_asks_gets_a_card_and_its_answer(watched):
    rig = watched.new_run()

    @rig.tools.action("Offer a retry", hidden=True)
    async def offer(ctx: RunContext, scheduler: Scheduler):
        scheduler.cancel("offer")
        return f"You chose {await ctx.ask('Retry or skip?', ['retry', 'skip'])}."

    Scheduler(watched.workspace, "").call_every(timedelta(seconds=1), offer, key="offer")
    watched.now += 1
    async with rig.running():
        await rig.sees("question offer completed")
        rig.types("skip")
        await rig.until(lambda: "You chose skip." in rig.said)
    check_ends_once(rig.events)
