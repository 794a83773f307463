"""What clients receive: early, late, slow and at the close."""

import asyncio
import json
import logging

import pytest
from websockets.exceptions import ConnectionClosedError

from meanwhile.core import events
from meanwhile.session.remote import client as client_module
from meanwhile.session.remote.server import serve
from tests.agent.session.remote.support import (
    END,
    PATIENCE,
    TOKEN,
    as_sent,
    join,
    receive,
    receive_to_end,
    started,
    stuck_client,
    updated,
)

BULKY = events.CustomEvent(name="bulky", data={"text": "a" * 250_000})


async def test_only_events_are_sent(server, bus):
    said = events.UserSaid(text="Hello")
    async with join(server) as client:
        for item in ({"type": "user_said"}, "text", started("c1").update, said, END):
            bus.dispatch(item)
        assert await receive_to_end(client) == as_sent(said)


async def test_dictated_words_are_not_sent(server, bus):
    async with join(server) as client:
        for item in (events.DictationUpdated(stage="listening", text="Dear Ann"), END):
            bus.dispatch(item)
        assert await receive_to_end(client) == []


async def test_clients_that_join_mid_stream_miss_nothing_and_get_nothing_twice(server, bus):
    sent = []

    async def produce():
        while True:
            sent.append(started(f"c{len(sent)}"))
            bus.dispatch(sent[-1])
            await asyncio.sleep(0)

    producing = asyncio.create_task(produce())
    clients = [await join(server) for _ in range(8)]
    producing.cancel()
    bus.dispatch(END)
    assert len(sent) > len(clients)
    for client in clients:
        assert await receive_to_end(client) == as_sent(*sent)
        await client.close()


async def test_a_healthy_client_survives_a_burst(server, bus):
    burst = [updated("c1", "running", str(number)) for number in range(10_000)] + [BULKY] * 40
    async with join(server) as client:
        for event in (*burst, END):
            bus.dispatch(event)
        assert await receive_to_end(client) == as_sent(*burst)


@pytest.mark.parametrize(
    "limits",
    [
        {"MAX_BACKLOG_CHARACTERS": 1_000_000, "STALL_SECONDS": 3600},
        {"MAX_BACKLOG_CHARACTERS": 10**12, "STALL_SECONDS": 1},
    ],
    ids=["too far behind", "stalled"],
)
async def test_a_slow_client_is_dropped_and_holds_up_nobody(server, bus, monkeypatch, limits):
    for name, value in limits.items():
        monkeypatch.setattr(client_module, name, value)
    dropped = asyncio.Event()
    monkeypatch.setattr(client_module.log, "warning", lambda message: dropped.set())
    async with stuck_client(server) as stuck, join(server) as healthy:
        for _ in range(60):
            bus.dispatch(BULKY)
            assert (await receive(healthy))["name"] == BULKY.name
        await asyncio.wait_for(dropped.wait(), PATIENCE)
        bus.dispatch(END)
        assert await receive_to_end(healthy) == []
        stuck.transport.resume_reading()
        with pytest.raises(ConnectionClosedError):
            await receive_to_end(stuck)


async def test_closing_delivers_the_last_events_and_frees_the_port(bus, controls):
    last = [events.UserSaid(text=str(number)) for number in range(3)]
    async with serve(bus, controls, port=0, token=TOKEN) as server:
        client = await join(server)
        for event in last:
            bus.dispatch(event)
    assert [json.loads(frame) async for frame in client] == as_sent(*last)
    assert client.close_code == 1001
    async with serve(bus, controls, port=server.port, token=TOKEN) as again:
        assert again.port == server.port


async def test_closing_waits_for_no_stuck_or_silent_client(bus, controls, monkeypatch, caplog):
    monkeypatch.setattr(client_module, "STALL_SECONDS", 3600)
    serving = serve(bus, controls, port=0, token=TOKEN)
    server = await serving.__aenter__()
    silent, writer = await asyncio.open_connection("127.0.0.1", server.port)
    async with stuck_client(server):
        for _ in range(60):
            await bus.dispatch(BULKY)
        # Left to themselves, the handshake and the closing handshake give up after 10 seconds.
        await asyncio.wait_for(serving.__aexit__(None, None, None), 8)
        assert await silent.read() == b""
    writer.close()
    assert not [record for record in caplog.records if record.levelno >= logging.ERROR]
