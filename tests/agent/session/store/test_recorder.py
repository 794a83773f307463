import asyncio
import json
from typing import Literal

import pytest

from meanwhile.core import events, prompts
from meanwhile.core.events import Event, Problem, ProblemSolved, UserSaid
from meanwhile.session.store import recorder
from meanwhile.session.store.store import Store
from tests.conformance.rig import PATIENCE
from tests.support.stores import Run, job_started, limit_size, record, run_on, sql
from tests.support.trace import updates
from tests.ui.stream import started, updated

PASSING = (
    events.StateChanged(state="listening"),
    events.UserSpeaking(text="Hel"),
    events.AssistantSpeaking(text="Hel", speech_id="s"),
    events.ModelUpdated(role="voice", name="v", stage="downloading"),
    events.PluginUpdated(plugin="p", status="loaded"),
    events.ConnectionUpdated(host="localhost", connected=True),
)


class Weather(Event):
    type: Literal["weather"] = "weather"
    sky: object


def news_of(bus):
    news = asyncio.Queue()
    bus.subscribe(Problem, news.put)
    bus.subscribe(ProblemSolved, news.put)
    return lambda: asyncio.wait_for(news.get(), PATIENCE)


async def test_all_that_lasts_is_stored_in_order_by_close(path):
    lasting = [Problem(source="audio", message="No microphone.")]
    lasting += [UserSaid(text=str(number)) for number in range(1200)]
    async with run_on(path) as run:
        for event in (*PASSING, *lasting, *PASSING, "not an event"):
            run.bus.dispatch(event)
    async with Store(path) as store:
        assert await store.conversations.events(run.recorder.conversation_id) == lasting


async def test_an_event_is_stored_without_waiting_for_more(path):
    async with run_on(path) as run, asyncio.timeout(PATIENCE):
        await run.bus.dispatch(UserSaid(text="Hello"))
        while not (found := await run.store.conversations.find()):
            continue
    assert found[0].first_words == "Hello"


async def test_a_run_in_which_nobody_spoke_leaves_no_conversation(path):
    await record(path, *PASSING, Problem(source="audio", message="No microphone."))
    assert sql(path, "SELECT * FROM conversations") == []


async def test_unknown_types_are_stored_and_exported_but_skipped_in_reading(path):
    hello = UserSaid(text="Hello")
    async with run_on(path) as run:
        number = await run.record(hello, Weather(sky="grey"), Weather(sky=range(3)), hello)
        assert await run.stored() == [hello, hello]
        lines = await run.store.conversations.lines(number)
    assert [json.loads(line).get("sky") for line in lines] == [None, "grey", "range(0, 3)", None]


async def test_an_event_that_json_cannot_hold_stops_no_other(path):
    loop = []
    loop.append(loop)
    async with run_on(path) as run:
        await run.record(UserSaid(text="caf\udce9"), Weather(sky=loop), UserSaid(text="a\x00b"))
        assert [event.text for event in await run.stored()] == ["caf?", "a\x00b"]


async def test_a_flood_of_progress_is_thinned_but_keeps_its_start_and_end(path):
    flood = [updated("c", "running", str(number)) for number in range(20_001)]
    ticks = [events.CustomEvent(name="Tick", data={})] * 5000
    async with run_on(path) as run:
        await run.record(started("c"), *flood, *ticks, updated("c", "done", "All copied."))
        stored = await run.stored()
    messages = [update.message for update in updates(stored)[1:]]
    assert len(stored) < 700
    assert messages[:100] == [str(number) for number in range(100)]
    assert messages[-2:] == ["20000", "All copied."]


@pytest.mark.parametrize(
    ("status", "message", "job_status"),
    [
        ("done", "42", "done"),
        ("error", "No.", "error"),
        ("cancelled", "", "cancelled"),
        ("cancelled", prompts.SHUT_DOWN, "open"),
    ],
)
async def test_a_job_ends_with_its_call_unless_that_is_a_shutdown(
    path, status, message, job_status
):
    async with run_on(path) as run:
        await run.store.jobs.create("job", "run_script", {})
        step = job_started("step", "job", "add", parent_id="c")
        await run.record(job_started("c", "job"), step, updated("step", "done"))
        assert (await run.store.jobs.get("job")).status == "open"
        await run.record(updated("c", status, message))
        assert (await run.store.jobs.get("job")).status == job_status


async def test_a_full_disk_is_a_problem_and_all_is_stored_once_there_is_room(path, monkeypatch):
    monkeypatch.setattr(recorder, "RETRY_AFTER", 0.01)
    story = [job_started("c", "job"), updated("c", "done", "x" * 100_000), UserSaid(text="Thanks")]
    async with run_on(path) as run:
        news = news_of(run.bus)
        await run.store.jobs.create("job", "run_script", {})
        await limit_size(run.store, 0)
        await run.record(*story)
        assert "disk is full" in (await news()).message
        assert (await run.store.jobs.get("job")).status == "open"
        await limit_size(run.store, 1000)
        assert (await news()).type == "problem_solved"
        assert await run.stored() == story
        assert (await run.store.jobs.get("job")).status == "done"


async def test_closing_on_a_full_disk_neither_waits_nor_raises(path, monkeypatch):
    monkeypatch.setattr(recorder, "RETRY_AFTER", 1000)
    async with asyncio.timeout(PATIENCE), run_on(path) as run:
        await limit_size(run.store, 0)
        await run.record(UserSaid(text="x" * 100_000))
    assert sql(path, "SELECT * FROM conversations") == []


async def test_a_file_that_cannot_be_used_is_one_problem(tmp_path):
    (path := tmp_path / "store").write_text("Shopping list")
    run, problems = Run(Store(path)), []
    run.bus.subscribe(Problem, problems.append)
    assert await run.recorder.recover() == []
    await run.record(UserSaid(text="Hello"))
    await run.recorder.close()
    await run.store.close()
    await run.bus.drain(PATIENCE)
    assert [(each.source, str(path) in each.message) for each in problems] == [("store", True)]
    assert path.read_text() == "Shopping list"
