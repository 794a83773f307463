"""A store of every format that was ever released must open, and give back all that it holds."""

import shutil
from pathlib import Path

import pytest

from meanwhile.core import prompts
from meanwhile.core.conductor.stock_replies import MAY_HAVE_RUN
from meanwhile.session.store.schema import current_version
from meanwhile.session.store.store import Store
from tests.support.job_rig import JobRig
from tests.support.stores import run_on, sql
from tests.support.trace import trace

KEPT = Path(__file__).with_name("kept")
SCHEMA = "SELECT type, name, sql FROM sqlite_master ORDER BY name"


@pytest.fixture(params=range(1, current_version() + 1))
def kept(request, tmp_path):
    return shutil.copyfile(KEPT / f"format-{request.param}.sqlite3", tmp_path / "kept")


def test_it_uses_every_table(kept):
    tables = sql(kept, "SELECT name FROM sqlite_master WHERE type = 'table'")
    assert len(tables) >= 7
    assert [name for (name,) in tables if not sql(kept, f"SELECT 1 FROM {name}")] == []


async def test_it_migrates_to_just_what_a_new_store_is(kept, path, store):
    """This fails if a released migration is edited."""
    async with Store(kept):
        assert sql(kept, SCHEMA) == sql(path, SCHEMA)


async def test_every_event_is_still_understood(kept):
    async with Store(kept) as store:
        conversations = store.conversations
        for each in await conversations.find():
            lines = await conversations.lines(each.id)
            assert len(await conversations.events(each.id)) == len(lines) > 0
        (first,) = await conversations.find("zurich rain photos")
        assert (first.started_at, first.first_words) == (
            1_790_000_001,
            "What is the weather in Zürich?",
        )
        assert trace(await conversations.events(first.id)) == [
            "started weather",
            "done weather",
            "result weather scheduled",
            "result weather completed",
            "started book",
            "started back_up",
            "running back_up",
            "done book",
            "cancelled back_up",
            "result book+back_up scheduled",
            "result book+back_up skipped",
        ]


async def test_what_was_left_unfinished_goes_on(kept):
    async with run_on(kept) as run:
        results = await run.recorder.recover()
        jobs = {job.id: job for job in await run.store.jobs.claim()}
    assert [(each.name, each.arguments, each.status, each.message) for each in results] == [
        ("book", {"people": 2}, "done", "Booked for eight."),
        ("back_up", {"folder": "photos"}, "cancelled", prompts.CUT_OFF),
    ]
    assert (jobs["plain"].arguments, jobs["plain"].journal) == ({"to": 2}, ({"counted": 1},))


async def test_its_paused_job_goes_on_and_repeats_no_finished_step(kept):
    # The other open job has no script.
    sql(kept, "DELETE FROM journal WHERE job_id = 'plain'")
    sql(kept, "DELETE FROM jobs WHERE id = 'plain'")
    async with JobRig.local(kept).running() as rig:
        await rig.waiting("paused")
        await rig.settles()
        rig.release("book")
        rig.types("resume")
        question = await rig.waiting("approval")
        assert (question.message, rig.runs) == (MAY_HAVE_RUN, {})
        rig.session.approve(question.id, True)
        steps = "The sum is 1032. Your table is booked for eight, by the window."
        assert await rig.job_end() == ("done", f"{steps} The sum is 3. The sum is 7.")
    assert rig.runs == {"book": 1, "add": 1}


async def test_scripts_are_there(kept):
    async with Store(kept) as store:
        script = await store.scripts.get("morning")
        assert (script.code, script.details) == ("await weather(city='Oslo')", {"task": "Weather"})
