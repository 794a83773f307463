"""One WebSocket that carries JSON objects."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

import httpx2
from websockets.asyncio.client import ClientConnection, connect
from websockets.asyncio.connection import broadcast
from websockets.exceptions import (
    ConnectionClosed,
    InvalidProxy,
    InvalidProxyStatus,
    InvalidStatus,
    WebSocketException,
)

from meanwhile.engines.cloud.faults import DroppedError, LinkError, RefusedError, handshake_fault
from meanwhile.system import network
from meanwhile.system.keys import is_loopback

Json = dict[str, Any]

LARGEST_MESSAGE = 16 * 2**20
CLOSE_PATIENCE = 0.5
MALFORMED = (AttributeError, KeyError, TypeError, ValueError)
"""What reading a message of the wrong shape raises."""

# At debug level the library logs every header, and so the key.
_NO_LOG = logging.Logger("websockets")
_NO_LOG.disabled = True


class ClosedError(DroppedError):
    """The server closed the WebSocket, with this code and reason."""

    def __init__(self, code: int, reason: str) -> None:
        super().__init__(f"it closed the connection: {reason or f'code {code}'}")
        self.code, self.reason = code, reason


class _DirectConnect(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        """Follow none: the library would take a key in a header of its own to the new host."""
        return exc


class JsonSocket:
    """Sends and receives JSON objects on an open WebSocket."""

    def __init__(self, socket: ClientConnection) -> None:
        self._socket = socket
        self._fault: LinkError | None = None

    def send(self, message: Json) -> None:
        """Writes at once, ahead of whatever else waits for the loop. `receive` reports a fault."""
        broadcast([self._socket], json.dumps(message))

    def abandon(self, fault: LinkError) -> None:
        """Have `receive` raise `fault`."""
        self._fault = fault
        self._socket.transport.abort()

    async def receive(self) -> Json:
        while not self._fault:
            try:
                frame = await self._socket.recv()
            except ConnectionClosed as closed:
                close = closed.rcvd
                lost = DroppedError("the connection was lost")
                fault = ClosedError(close.code, close.reason) if close else lost
                raise self._fault or fault from None
            with suppress(ValueError):
                if isinstance(message := json.loads(frame), dict):
                    return message
        raise self._fault


@asynccontextmanager
async def open_socket(
    url: str, headers: dict[str, str], patience: float
) -> AsyncIterator[JsonSocket]:
    try:
        trusted = httpx2.create_ssl_context() if url.startswith("wss:") else None
    except OSError as error:
        raise RefusedError(f"cannot be verified ({error}). {network.BAD_SETTINGS}") from None
    try:
        socket = await _DirectConnect(
            url,
            additional_headers=headers,
            # A proxy cannot reach this computer, and would see a key that is not encrypted.
            proxy=None if is_loopback(urlsplit(url).hostname or "") else True,
            ssl=trusted,
            compression=None,
            max_size=LARGEST_MESSAGE,
            open_timeout=patience,
            close_timeout=CLOSE_PATIENCE,
            logger=_NO_LOG,
        )
    except InvalidStatus as error:
        body = bytes(error.response.body or b"").decode(errors="replace")
        raise handshake_fault(error.response.status_code, body) from None
    except ValueError as error:  # a certificate that cannot be verified is one
        advice = network.advice(error, url) or "Check the address."
        raise RefusedError(f"cannot be used ({error}). {advice}") from None
    except (InvalidProxy, InvalidProxyStatus):  # the first would quote the proxy's password
        raise RefusedError(f"cannot be reached. {network.PROXY_FAILED}") from None
    except (OSError, WebSocketException) as error:
        route = ", through the proxy" if network.advice(error, url) else ""
        raise DroppedError(f"{str(error) or 'no answer in time'}{route}") from None
    try:
        yield JsonSocket(socket)
    finally:
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(socket.close(), CLOSE_PATIENCE)
        finally:
            socket.transport.abort()
