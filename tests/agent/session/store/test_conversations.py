"""Listing, searching, deleting and exporting."""

import string
from datetime import datetime

import pytest

from meanwhile.core.events import AssistantSaid, Problem, ScriptWritten, UserSaid
from meanwhile.session.store.faults import StoreError
from meanwhile.session.store.markdown import as_markdown
from tests.support.stores import job_started, record, run_on, sql
from tests.ui.stream import started, updated

TRIP = (
    UserSaid(text="What\N{RIGHT SINGLE QUOTATION MARK}s on in Zürich?", at=100),
    started("c", "find_events", where={"near": ["Hauptstraße"]}, note='a "b"\nline'),
    updated("c", "done", "Jazz, 50% off (C++ club). 東京の天気"),
    AssistantSaid(text="There is a concert.", speech_id="s"),
)


async def ids(store, query="", **options):
    return [each.id for each in await store.conversations.find(query, **options)]


async def test_the_newest_come_first_a_page_at_a_time(path, store):
    trip = await record(path, *TRIP, UserSaid(text="Thanks"))
    silent = await record(path, started("c", "Back_up", at=200))
    found = await store.conversations.find()
    assert [(each.id, each.started_at, each.first_words, each.is_live) for each in found] == [
        (silent, 200, "Back_up", False),
        (trip, 100, TRIP[0].text, False),
    ]
    assert (await ids(store, limit=1), await ids(store, before=silent)) == ([silent], [trip])


async def test_search_finds_words_tools_arguments_and_results(path, store):
    trip = await record(path, *TRIP)
    await record(path, UserSaid(text="Set a timer for 50 minutes"))
    queries = ["ZURICH?", "what's", "conc", "find_events", "find events", "hauptstrasse", '"jazz"']
    for query in [*queries, "line", "50%", "c++", "天気", "concert zürich"]:
        assert await ids(store, query) == [trip], query
    for query in ("concert timer", "tool_call_started", "j_zz", "j%z", "jazz OR timer"):
        assert await ids(store, query) == [], query
    (found,) = await store.conversations.find("club")
    assert "C++ club" in found.excerpt


async def test_any_query_is_only_text(path, store):
    marks = await record(path, UserSaid(text=string.punctuation))
    await record(path, UserSaid(text="plain"))
    for query in (*string.punctuation, string.punctuation, "\udcff"):
        assert await ids(store, query) == [marks], query
    for query in ("'; DROP TABLE events; --", "\x00", " ".join(map(str, range(5000)))):
        assert await ids(store, query) == []
    assert len(await ids(store, "  ")) == 2


@pytest.mark.parametrize("everything", [True, False])
async def test_what_is_deleted_is_gone_from_the_file(path, everything):
    secret = "Rumpelstiltskin"
    async with run_on(path) as kept:
        async with run_on(path) as run:
            await run.store.jobs.create("done", "run_script", {"task": secret}, {"v": secret})
            await run.store.jobs.create("open", "run_script", {}, {"step": 1})
            await run.record(job_started("a", "done"), updated("a", "done", secret * 2000))
            await run.record(job_started("b", "open"), started("c", name=secret))
            for number in range(20):  # the two conversations share pages
                await run.record(*[UserSaid(text=secret * (number + 1))] * 5)
                await kept.record(UserSaid(text="Keep this"))
        assert len(await kept.recorder.recover()) == 2
        store = kept.store
        await store.scripts.save("mine", "1")
        assert secret.encode() in path.read_bytes()
        if everything:
            await store.conversations.delete_all()
        else:
            await store.conversations.delete(run.recorder.conversation_id)

        for file in filter(lambda each: each.is_file(), path.parent.rglob("*")):
            assert secret.lower().encode() not in file.read_bytes().lower()
        assert await ids(store, secret) == []
        await kept.record(UserSaid(text="And this"))
        assert len(await kept.stored()) == 21
        assert [job.journal for job in await store.jobs.claim()] == [({"step": 1},)]
        assert await store.scripts.get("mine")
        with pytest.raises(StoreError, match="has been deleted"):
            await store.conversations.events(run.recorder.conversation_id)


async def test_the_current_conversation_cannot_be_deleted(path, store):
    async with run_on(path) as run:
        number = await run.record(UserSaid(text="Hello"))
        for deleter in (store, run.store):
            with pytest.raises(StoreError, match="still going on"):
                await deleter.conversations.delete(number)
        assert len(await run.stored()) == 1


async def test_a_spoilt_event_costs_only_itself(path, store):
    number = await record(path, *TRIP)
    sql(path, "UPDATE events SET json = CAST(x'7bff' AS TEXT) WHERE id = 1")
    assert (await store.conversations.events(number))[:3] == list(TRIP[1:])


def test_markdown_reads_well_and_text_stays_text():
    at = datetime(2026, 3, 4, 9, 5).timestamp()
    story = [
        UserSaid(text="Run <b>my_tests</b>\n# *now*", at=at),
        job_started("c", "job", at=at, task="Tést"),
        ScriptWritten(call_id="c", job_id="job", code="await test()\n", at=at),
        job_started("s", "job", "test", parent_id="c", at=at),
        updated("s", "running", "Half way", at=at),
        updated("s", "error", "```\nboom", at=at + 61),
        AssistantSaid(text="One", speech_id="s", interrupted=True, at=at + 62),
        Problem(source="audio", message="No microphone.", at=at + 63),
    ]
    assert as_markdown(story).split("\n\n") == [
        "# Conversation of 2026-03-04 09:05",
        "**You** (09:05:00): Run \\<b\\>my_tests\\</b\\>  \n\\# \\*now\\*",
        "**Call: run_script** (09:05:00)",
        '```json\n{\n  "task": "Tést"\n}\n```',
        "**Script** (09:05:00)",
        "```python\nawait test()\n```",
        "**Step: test** (09:05:00)",
        "**Error: test** (09:06:01)",
        "````text\n```\nboom\n````",
        "**Meanwhile** (09:06:02): One *(interrupted)*",
        "**Problem** (09:06:03): No microphone.\n",
    ]
