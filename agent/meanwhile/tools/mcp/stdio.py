"""A server's process as a transport for the SDK's client."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from functools import partial

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.shared.message import SessionMessage
from mcp_types import jsonrpc_message_adapter

from meanwhile.tools.servers.process import ServerProcess

Incoming = SessionMessage | Exception
Streams = tuple[MemoryObjectReceiveStream[Incoming], MemoryObjectSendStream[SessionMessage]]


@contextlib.asynccontextmanager
async def streams_of(process: ServerProcess) -> AsyncIterator[Streams]:
    to_client, incoming = anyio.create_memory_object_stream[Incoming]()
    outgoing, from_client = anyio.create_memory_object_stream[SessionMessage]()
    with to_client, incoming, outgoing, from_client:
        await process.start()
        reading = asyncio.create_task(_read(process, to_client))
        writing = asyncio.create_task(_write(process, from_client))
        try:
            yield incoming, outgoing
        finally:
            reading.cancel()
            writing.cancel()


async def _read(process: ServerProcess, client: MemoryObjectSendStream[Incoming]) -> None:
    parse = partial(jsonrpc_message_adapter.validate_json, by_name=False)
    with contextlib.suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
        while message := await process.receive(parse):
            await client.send(SessionMessage(message))


async def _write(process: ServerProcess, client: MemoryObjectReceiveStream[SessionMessage]) -> None:
    with contextlib.suppress(anyio.ClosedResourceError):
        async for each in client:
            process.send(each.message.model_dump_json(by_alias=True, exclude_unset=True))
