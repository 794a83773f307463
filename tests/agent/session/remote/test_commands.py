import json

import pytest
from websockets.exceptions import ConnectionClosedError

from meanwhile.session.remote.server import MAX_MESSAGE_BYTES
from tests.agent.session.remote.support import END, VALIDATOR, join, receive, receive_to_end
from tests.conformance.rig import call, calling

STOP = '{"type": "stop"}'


async def test_commands_reach_the_controls_in_order(server, controls):
    async with join(server) as client:
        await client.send('{"type": "say", "text": "Grüß dich"}')
        await client.send('{"type": "cancel", "call_id": "c1"}')
        await client.send('{"type": "undo", "call_id": "c0"}')
        await client.send(STOP)
    given = [await controls.next() for _ in range(4)]
    assert given == [("say", "Grüß dich"), ("cancel", "c1"), ("undo", "c0"), ("stop",)]


BAD_COMMANDS = {
    "not JSON": ("stop", "Invalid JSON"),
    "too deep": ("[" * 5000, "Invalid JSON"),
    "half a character": ('{"type": "say", "text": "\\ud800"}', "Invalid JSON"),
    "no object": ("[]", "object"),
    "no type": ("{}", '"type" is missing or unknown'),
    "unknown type": ('{"type": "set_muted"}', '"type" is missing or unknown'),
    "no text": ('{"type": "say"}', '"text": Field required'),
    "blank text": ('{"type": "say", "text": " "}', '"text": String should have at least'),
    "a number for an id": ('{"type": "cancel", "call_id": 7}', '"call_id": Input should be'),
    "binary": (STOP.encode(), "text frame"),
    "too long": (json.dumps({"type": "say", "text": "a" * 70_000}), "too long"),
}


@pytest.mark.parametrize(("message", "words"), BAD_COMMANDS.values(), ids=BAD_COMMANDS)
async def test_a_bad_command_is_explained_to_its_sender_alone(
    server, bus, controls, message, words
):
    async with join(server) as sender, join(server) as other:
        await sender.send(message)
        problem = await receive(sender)
        VALIDATOR.validate(problem)
        assert (problem["type"], problem["source"]) == ("problem", "remote_command")
        assert words in problem["message"]
        await sender.send('{"type": "say", "text": "Still here"}')
        assert await controls.next() == ("say", "Still here")
        bus.dispatch(END)
        assert await receive_to_end(other) == []


async def test_a_huge_message_closes_that_connection_with_a_reason(server, controls):
    async with join(server) as sender, join(server) as other:
        await sender.send("a" * (MAX_MESSAGE_BYTES + 1))
        with pytest.raises(ConnectionClosedError, match=r"1009.*exceeds limit"):
            await receive(sender)
        await other.send(STOP)
        assert await controls.next() == ("stop",)


async def test_a_command_that_fails_leaves_the_connection_open(server, controls):
    controls.cancel = lambda call_id: 1 / 0
    async with join(server) as client:
        await client.send('{"type": "cancel", "call_id": "c1"}')
        assert "ZeroDivisionError" in (await receive(client))["message"]
        await client.send(STOP)
        assert await controls.next() == ("stop",)


async def test_a_client_drives_a_real_session_and_sees_what_it_does(served_session):
    rig, server = served_session
    rig.model.answers.append(calling(call("add", a=2, b=3), call("back_up")))
    async with join(server) as client:
        earlier = len(rig.events)
        await client.send('{"type": "cancel", "call_id": "unknown"}')
        await client.send('{"type": "say", "text": "Add, and back up"}')
        await rig.sees("started back_up")
        await client.send(json.dumps({"type": "cancel", "call_id": rig.call_id("back_up")}))
        await rig.sees("cancelled back_up")
        await rig.settles()
        live = [event.model_dump(mode="json") for event in rig.events[earlier:]]
        rig.session.bus.dispatch(END)
        received = await receive_to_end(client)
    assert "result add completed" in rig.trace
    assert received[0]["state"] == "listening"
    assert received[1:] == live
    for event in received:
        VALIDATOR.validate(event)
