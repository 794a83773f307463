"""Making, checking and migrating the file."""

import asyncio
import re
import sqlite3
from contextlib import closing

import pytest

from meanwhile import MeanwhileError
from meanwhile.core.events import UserSaid
from meanwhile.session.store import opening, schema
from meanwhile.session.store.faults import StoreError
from meanwhile.session.store.store import Store
from tests.support.stores import limit_size, record, sql

PAGE = 4096


def overwrite(path, offset, data):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


def make_foreign(path, journal_mode):
    path.unlink()
    sql(path, f"PRAGMA journal_mode = {journal_mode}")
    sql(path, "CREATE TABLE recipes (name)")


def make_newer(path):
    sql(path, f"PRAGMA user_version = {schema.current_version() + 1}")


FOREIGN, DAMAGED = "is not a Meanwhile store", "is damaged"
HARMS = {
    "text": (lambda path: path.write_text("Shopping list\n" * 50), FOREIGN),
    "one byte": (lambda path: path.write_bytes(b"x"), FOREIGN),
    "another database": (lambda path: make_foreign(path, "DELETE"), FOREIGN),
    "another database, with a log": (lambda path: make_foreign(path, "WAL"), FOREIGN),
    "header wiped": (lambda path: overwrite(path, 0, bytes(100)), FOREIGN),
    "cut short": (lambda path: path.write_bytes(path.read_bytes()[: 3 * PAGE]), DAMAGED),
    "page spoilt": (lambda path: overwrite(path, 3 * PAGE, b"\xff" * PAGE), DAMAGED),
    "schema spoilt": (lambda path: overwrite(path, PAGE - 200, b"\xff" * 150), DAMAGED),
    "table dropped": (lambda path: sql(path, "DROP TABLE scripts"), "lacks scripts"),
    "version wiped": (lambda path: sql(path, "PRAGMA user_version = 0"), DAMAGED),
    "newer": (make_newer, "from a newer Meanwhile"),
}


@pytest.mark.parametrize("harm", HARMS)
async def test_a_file_that_cannot_be_used_is_explained_and_never_touched(path, harm):
    await record(path, UserSaid(text="Hello"))
    do_harm, words = HARMS[harm]
    do_harm(path)
    before = path.read_bytes(), path.stat().st_mtime_ns
    store = Store(path)
    for request in (store.open, store.conversations.delete_all, store.jobs.claim):
        with pytest.raises(MeanwhileError, match=words) as caught:
            await request()
        assert str(path) in str(caught.value)
        assert re.search("move it to another folder|Update Meanwhile", str(caught.value))
    await store.close()
    assert (path.read_bytes(), path.stat().st_mtime_ns) == before


async def test_writing_stops_once_a_newer_release_has_migrated_the_open_file(path, store):
    make_newer(path)
    with pytest.raises(StoreError, match="newer"):
        await store.scripts.save("a", "1")
    assert sql(path, "SELECT * FROM scripts") == []


async def test_writing_stops_once_damage_is_found(path, store):
    await store.jobs.create("job", "run_script", {}, {"step": 1})
    sql(path, "UPDATE journal SET json = '{\"st'")
    before = path.read_bytes()
    for request in (store.jobs.get("job"), store.scripts.save("a", "1")):
        with pytest.raises(StoreError, match=DAMAGED):
            await request
    assert path.read_bytes() == before


async def test_only_the_user_can_read_it(path):
    await record(path, UserSaid(text="Hello"))
    assert {each.stat().st_mode & 0o077 for each in [path.parent, *path.parent.rglob("*")]} == {0}
    path.chmod(0o644)
    async with Store(path):
        assert path.stat().st_mode & 0o777 == 0o600


async def test_commits_wait_for_the_disk(store):
    extra = await store.database.read(lambda db: db.execute("PRAGMA synchronous").fetchone())
    assert extra == (3,)


async def test_several_can_make_the_file_at_once(path):
    stores = [Store(path) for _ in range(6)]
    await asyncio.gather(*(each.scripts.save(str(id(each)), "1") for each in stores))
    assert len(await stores[0].scripts.all()) == 6
    await asyncio.gather(*(each.close() for each in stores))


@pytest.mark.parametrize("obstacle", ["a folder", "its folder is a file"])
async def test_a_place_that_cannot_hold_it_is_explained(path, obstacle):
    path.mkdir(parents=True) if obstacle == "a folder" else path.parent.touch()
    with pytest.raises(StoreError, match=r"Cannot use the store .* Check that you may write"):
        await Store(path).__aenter__()


async def test_the_loop_runs_on_while_the_store_waits_for_a_lock(path, store):
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        saving = asyncio.create_task(store.scripts.save("a", "1"))
        for _ in range(100):
            await asyncio.sleep(0)
        assert not saving.done()
    await saving
    assert (await store.scripts.get("a")).code == "1"


async def test_a_lock_that_is_never_released_is_explained(path, monkeypatch):
    monkeypatch.setattr(opening, "LOCK_PATIENCE", 0.01)
    async with Store(path) as store:
        with closing(sqlite3.connect(path, isolation_level=None)) as other:
            other.execute("BEGIN EXCLUSIVE")
            with pytest.raises(StoreError, match="keeps the store"):
                await store.scripts.save("a", "1")
        await store.scripts.save("a", "1")


async def test_a_full_disk_is_explained_and_loses_nothing(store):
    await store.jobs.create("job", "run_script", {}, {"step": 1})
    await limit_size(store, 0)
    with pytest.raises(StoreError, match="disk is full"):
        await store.jobs.append("job", {"step": 2}, {"text": "x" * 100_000})
    await limit_size(store, 1000)
    await store.jobs.append("job", {"step": 3})
    assert (await store.jobs.get("job")).journal == ({"step": 1}, {"step": 3})


async def test_a_closed_store_says_so(store):
    await store.close()
    with pytest.raises(StoreError, match="has been closed"):
        await store.scripts.all()


async def test_a_migration_runs_once_and_keeps_what_was_stored(path, monkeypatch):
    await record(path, UserSaid(text="Hello"))
    step = ("ALTER TABLE conversations ADD COLUMN starred INTEGER DEFAULT 0",)
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, step])
    for _ in range(2):
        async with Store(path) as store:
            assert len(await store.conversations.find("hello")) == 1
    assert sql(path, "SELECT first_words, starred FROM conversations") == [("Hello", 0)]
    assert sql(path, "PRAGMA user_version") == [(len(schema.MIGRATIONS),)]


async def test_a_migration_that_fails_leaves_the_file_as_it_was(path, monkeypatch):
    await record(path, UserSaid(text="Hello"))
    before = path.read_bytes()
    steps = [("DELETE FROM events",), ("ALTER TABLE nowhere ADD COLUMN x",)]
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, *steps])
    with pytest.raises(StoreError, match="no such table"):
        await Store(path).__aenter__()
    assert path.read_bytes() == before
