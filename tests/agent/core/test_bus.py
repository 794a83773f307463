import asyncio
import threading

import pytest

from meanwhile import EventBus, Problem, ToolCallStarted, ToolExecutionUpdated, UserSaid
from meanwhile.core import bus as bus_module

HELLO = UserSaid(text="Hello")


async def test_a_listener_gets_only_its_type_until_it_unsubscribes():
    bus, heard = EventBus(), []
    bus.subscribe(UserSaid, heard.append)
    bus.dispatch(Problem(source="a", message="b"))
    bus.dispatch(HELLO)
    await bus.drain(10)
    bus.unsubscribe(UserSaid, heard.append)
    await bus.dispatch(HELLO)
    assert heard == [HELLO]


async def test_awaiting_a_dispatch_waits_for_its_listeners():
    bus, heard = EventBus(), []

    async def listen(event):
        heard.append(event)

    bus.subscribe(listen)
    await bus.dispatch("any object")
    assert heard == ["any object"]


async def test_an_update_can_be_subscribed_to_by_its_own_class():
    bus, heard = EventBus(), []
    bus.subscribe(ToolCallStarted, heard.append)
    update = ToolCallStarted(call_id="1", name="add", arguments={})
    bus.dispatch(ToolExecutionUpdated(update=update))
    await bus.drain(10)
    assert heard == [update]


def test_subscribing_works_before_the_loop_runs_and_dispatching_from_a_thread():
    bus, heard = EventBus(), []
    bus.subscribe(heard.append)

    async def main():
        bus.dispatch(1)
        await asyncio.to_thread(bus.dispatch, 2)
        await bus.drain(10)

    asyncio.run(main())
    assert heard == [1, 2]


@pytest.mark.parametrize("error", [ValueError, SystemExit, asyncio.CancelledError])
async def test_a_listener_that_raises_still_gets_the_next_event(error):
    bus, heard = EventBus(), []

    async def fail(event):
        heard.append(event)
        raise error

    bus.subscribe(fail)
    bus.dispatch(1)
    bus.dispatch(2)
    await bus.drain(10)
    assert heard == [1, 2]


async def test_listeners_that_hang_hold_up_nobody():
    bus, heard, release = EventBus(), asyncio.Queue(), threading.Event()
    blocked_in_vain = []

    async def hang(event):
        await asyncio.Event().wait()

    bus.subscribe(hang)
    bus.subscribe(lambda event: blocked_in_vain.append(not release.wait(3)))
    bus.subscribe(heard.put)
    for number in range(2):
        bus.dispatch(number)
    assert [await heard.get() for _ in range(2)] == [0, 1]
    await bus.drain(0)
    assert blocked_in_vain == []
    release.set()


async def test_a_listener_that_lags_loses_its_oldest_events(monkeypatch):
    monkeypatch.setattr(bus_module, "MAX_BACKLOG", 3)
    bus, heard = EventBus(), []
    bus.subscribe(heard.append)
    for number in range(10):
        bus.dispatch(number)
    await bus.drain(10)
    assert heard == [7, 8, 9]


def test_a_class_with_no_handler_is_refused():
    with pytest.raises(TypeError, match="subscribe"):
        EventBus().subscribe(UserSaid)
