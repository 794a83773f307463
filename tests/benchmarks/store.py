"""The store's speed after a year of heavy use: `python -m tests.benchmarks.store`."""

import asyncio
import statistics
import tempfile
import time
from pathlib import Path

from meanwhile.core.bus import EventBus
from meanwhile.core.events import AssistantSaid, UserSaid
from meanwhile.session.store.recorder import Recorder
from meanwhile.session.store.store import Store
from tests.ui.stream import replied, started, updated

CONVERSATIONS, TURNS = 1000, 20


def turn(number):
    name = str(number)
    yield UserSaid(text=f"What is the weather like in town number {number} tomorrow?")
    yield started(name, "weather", town=name)
    yield updated(name, "done", "Cloudy, with a light wind from the west. " * 5)
    yield replied(name, name, "result", "scheduled")
    yield AssistantSaid(text="It will be cloudy, with a light wind.", speech_id=name)
    yield replied(name, name, "result", "completed", "It will be cloudy.", heard=True)


async def fill(path):
    async with Store(path) as store:
        for _ in range(CONVERSATIONS):
            async with Recorder(store, bus := EventBus()):
                for number in range(TURNS):
                    for event in turn(number):
                        bus.dispatch(event)


async def measure(what, action, times=5):
    taken = []
    for number in range(1, times + 1):
        began = time.perf_counter()
        await action(number)
        taken.append(time.perf_counter() - began)
    print(f"{what}: {statistics.median(taken) * 1000:.1f} ms (median of {times})")


async def main(path):
    async def open_it(_):
        async with Store(path):
            pass

    await fill(path)
    print(f"{CONVERSATIONS} conversations of {TURNS} turns: {path.stat().st_size / 1e6:.0f} MB")
    await measure("open and check", open_it)
    async with Store(path) as store:
        await store.jobs.create("job", "count", {})
        await measure("append", lambda number: store.jobs.append("job", {"n": number}), 200)
        await measure("list", lambda _: store.conversations.find())
        await measure("search with no match", lambda _: store.conversations.find("zebra"))
        await measure("delete one", store.conversations.delete)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder) / "store"))
