"""The facilities as an author meets them, through `meanwhile.testing`."""

import asyncio
import time
from datetime import UTC, datetime, timedelta

import pytest
from pydantic import SecretStr

from meanwhile import (
    MeanwhileError,
    Notifier,
    PluginSettings,
    RunContext,
    Scheduler,
    Storage,
    Tools,
)
from meanwhile.testing import Bench, Update
from meanwhile.tools.injected import storage

tools = Tools()


class Account(PluginSettings):
    city: str
    token: SecretStr = SecretStr("")


@tools.action("Count calls")
def count(kept: Storage) -> str:
    kept["calls"] = kept.get("calls", 0) + 1
    return str(kept["calls"])


@tools.action("Ring", hidden=True)
async def ring(name: str, scheduler: Scheduler, notifier: Notifier) -> str:
    notifier.notify(name, ring=True)
    return f"{name} at {scheduler.now():%H:%M}"


@tools.action("Name the city")
async def city(account: Account) -> str:
    return f"{account.city} {account.token.get_secret_value()}"


@tools.action("Work")
async def work(ctx: RunContext, forever: bool) -> str:
    await ctx.update("Halfway", progress=0.5)
    if forever:
        await asyncio.Event().wait()
    return "Done."


@pytest.fixture
def zone(monkeypatch):
    yield lambda name: monkeypatch.setenv("TZ", name)
    monkeypatch.undo()
    time.tzset()


async def test_progress_and_cancelling():
    bench = Bench(tools)
    result = await bench.call(work, forever=False)
    assert (result.status, result.text) == ("done", "Done.")
    assert result.updates == [Update("Halfway", 0.5)]
    running = bench.start("work", forever=True)
    assert (await running.next_update()).message == "Halfway"
    assert (await running.cancel()).status == "cancelled"
    with pytest.raises(AssertionError, match="no further update"):
        await running.next_update()


async def test_arguments_are_checked_and_facilities_are_not_among_them():
    assert "forever" in (await Bench(tools).call("work")).text
    specs = {tool.name: tool.spec for tool in tools}
    assert list(specs["ring"].parameters["properties"]) == ["name"]
    assert specs["city"].settings["required"] == ["city"]


async def test_storage_lasts_between_calls_and_not_between_benches():
    bench = Bench(tools)
    assert [(await bench.call("count")).text for _ in range(2)] == ["1", "2"]
    assert dict(bench.storage) == {"calls": 2}
    assert not Bench(tools).storage


def test_what_cannot_be_stored_is_refused_and_the_old_value_stays(monkeypatch):
    monkeypatch.setattr(storage, "MAX_BYTES", 100)
    bench = Bench(tools)
    bench.storage["a"] = "crème"
    with pytest.raises(MeanwhileError, match="may store"):
        bench.storage["a"] = "x" * 100
    with pytest.raises(TypeError, match="Only JSON"):
        bench.storage["a"] = {1, 2}
    assert bench.storage.pop("a") == "crème"
    with pytest.raises(KeyError):
        del bench.storage["a"]


async def test_settings_are_given_to_the_bench():
    result = await Bench(tools, settings={"city": "Oslo", "token": "t"}).call("city")
    assert result.text == "Oslo t"


async def test_a_key_replaces_and_cancels_and_calls_run_in_order_of_time(zone):
    zone("UTC")
    bench = Bench(tools, now=datetime(2030, 1, 1, 12, tzinfo=UTC))
    for key, minutes in [("a", 1), ("b", 5), ("c", 7), ("a", 9)]:
        bench.scheduler.call_at(timedelta(minutes=minutes), ring, {"name": key}, key=key)
    assert bench.scheduler.cancel("c")
    assert not bench.scheduler.cancel("c")
    assert [call.key for call in bench.scheduler.pending()] == ["b", "a"]
    results = await bench.advance(timedelta(hours=1))
    assert [result.text for result in results] == ["b at 12:05", "a at 12:09"]
    assert [(each.text, each.ring) for each in bench.notifications] == [("b", True), ("a", True)]
    assert not await bench.advance(timedelta(hours=-1)) + await bench.advance(timedelta(hours=1))


async def test_a_naive_time_follows_the_traveller_and_a_span_does_not(zone):
    zone("Europe/London")
    bench = Bench(tools, now=datetime(2030, 1, 1, 6, tzinfo=UTC))
    bench.scheduler.call_at(datetime(2030, 1, 1, 8), "ring", {"name": "alarm"})
    bench.scheduler.call_at(timedelta(hours=2), "ring", {"name": "timer"})
    zone("Europe/Berlin")
    results = await bench.advance(timedelta(days=1))
    assert [result.text for result in results] == ["alarm at 08:00", "timer at 09:00"]
