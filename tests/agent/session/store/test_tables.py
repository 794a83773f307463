"""Jobs and saved scripts."""

import asyncio

import pytest

from meanwhile.session.store.faults import StoreError
from meanwhile.session.store.jobs import close_job
from meanwhile.session.store.store import Store


async def test_a_journal_comes_back_as_it_was_written(path):
    entries = [{"text": "né \udcff \x00", "big": 2**80, "nested": [None, 1.5, {}]}, {}, {"n": 2}]
    async with Store(path) as store:
        await store.jobs.create("job", "run_script", {"task": "Wait"}, entries[0])
        await store.jobs.append("job", *entries[1:])
    async with Store(path) as store:
        (job,) = await store.jobs.claim()
        assert await store.jobs.claim() == []
    assert (job.name, job.arguments, job.status) == ("run_script", {"task": "Wait"}, "open")
    assert list(job.journal) == entries


async def test_appends_keep_their_order_and_outlive_a_cancelled_caller(store):
    await store.jobs.create("job", "run_script", {})
    tasks = [asyncio.create_task(store.jobs.append("job", {"n": n})) for n in range(10)]
    await asyncio.sleep(0)
    for task in tasks:
        task.cancel()
    assert [entry["n"] for entry in (await store.jobs.get("job")).journal] == list(range(10))


async def test_a_closed_job_takes_no_entries_and_is_never_claimed(path, store):
    await store.jobs.create("job", "run_script", {})
    database = store.database
    await database.write(lambda db: close_job(db, "job", "error", database.runs.mine()))
    with pytest.raises(StoreError, match="has ended"):
        await store.jobs.append("job", {})
    await store.close()
    async with Store(path) as later:
        assert await later.jobs.claim() == []
        assert (await later.jobs.get("job")).status == "error"


async def test_a_job_is_not_replaced_by_another_with_its_id(store):
    await store.jobs.create("job", "first", {}, {"n": 1})
    with pytest.raises(StoreError, match="already a job"):
        await store.jobs.create("job", "second", {}, {"n": 2})
    assert (await store.jobs.get("job")).journal == ({"n": 1},)
    assert await store.jobs.get("other") is None


async def test_scripts_are_found_by_name_as_it_is_spoken(store):
    await store.scripts.save("Morning routine", "1")
    await store.scripts.save(" morning  ROUTINE", "2", {"task": "Wake me"})
    await store.scripts.save("Backup", "3")
    script = await store.scripts.get("morning routine")
    assert (script.code, script.details) == ("2", {"task": "Wake me"})
    assert [each.name for each in await store.scripts.all()] == ["Backup", "morning ROUTINE"]
    assert [await store.scripts.delete("backup") for _ in range(2)] == [True, False]
    assert await store.scripts.get("backup") is None
    with pytest.raises(StoreError, match="needs a name"):
        await store.scripts.save("  ", "1")
