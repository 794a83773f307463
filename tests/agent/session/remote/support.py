"""A server with recorded controls, and ways to talk to it."""

import asyncio
import json
import socket
from contextlib import asynccontextmanager
from pathlib import Path

from jsonschema import Draft202012Validator
from websockets.asyncio.client import connect

from meanwhile.core import events

PAGE = Path(__file__).parents[4] / "resources" / "remote"
SCHEMA = (PAGE / "events.schema.json").read_text(encoding="utf-8")
VALIDATOR = Draft202012Validator(json.loads(SCHEMA))
TOKEN = "s3cret+token/for=tests"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
PATIENCE = 20
END = events.CustomEvent(name="end", data={})


class RecordedControls:
    def __init__(self):
        self._given = asyncio.Queue()

    def say(self, text, *, remote=False):
        assert remote, "a remote client's words must never pass for the user's own"
        self._given.put_nowait(("say", text))

    def cancel(self, call_id):
        self._given.put_nowait(("cancel", call_id))

    def undo(self, call_id):
        self._given.put_nowait(("undo", call_id))

    def stop(self):
        self._given.put_nowait(("stop",))

    async def next(self):
        return await asyncio.wait_for(self._given.get(), PATIENCE)


def join(server, path="/events", headers=BEARER, **options):
    url = f"ws://127.0.0.1:{server.port}{path}"
    return connect(url, additional_headers=headers, proxy=None, max_size=None, **options)


@asynccontextmanager
async def stuck_client(server):
    """One that has stopped reading. Its small buffer fills soon."""
    sock = socket.socket()
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
    sock.connect(("127.0.0.1", server.port))
    client = await join(server, sock=sock)
    client.transport.pause_reading()
    try:
        yield client
    finally:
        client.transport.abort()


async def receive(client):
    async with asyncio.timeout(PATIENCE):
        return json.loads(await client.recv())


async def receive_to_end(client):
    received = []
    while (event := await receive(client)).get("name") != END.name:
        received.append(event)
    return received


def as_sent(*sent):
    return [event.model_dump(mode="json") for event in sent]


def started(call_id, name="back_up", parent_id=None, **arguments):
    update = events.ToolCallStarted(
        call_id=call_id, name=name, arguments=arguments, parent_id=parent_id
    )
    return events.ToolExecutionUpdated(update=update)


def updated(call_id, status, message="", **fields):
    update = events.ToolCallUpdated(
        id=f"{call_id}:{message}", call_id=call_id, status=status, message=message, **fields
    )
    return events.ToolExecutionUpdated(update=update)


def replied(speech_id, kind, status, *call_ids, **fields):
    update = events.ToolReplyUpdated(
        speech_id=speech_id, kind=kind, status=status, call_ids=call_ids, **fields
    )
    return events.ToolExecutionUpdated(update=update)
