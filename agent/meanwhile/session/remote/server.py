"""The port that remote frontends connect to. docs/library/remote.md describes the protocol."""

import asyncio
import errno
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path
from urllib.parse import quote

from websockets.asyncio import server as websocket
from websockets.http11 import Request, Response

from meanwhile.core.bus import EventBus
from meanwhile.core.controls import Controls
from meanwhile.core.events import DictationUpdated, Event
from meanwhile.session.remote.access import shows_token, why_foreign
from meanwhile.session.remote.client import FRAMES_PER_TURN, Client
from meanwhile.session.remote.frames import encode
from meanwhile.session.remote.site import Site
from meanwhile.session.remote.snapshot import Snapshot
from meanwhile.system.errors import MeanwhileError

log = logging.getLogger(__name__)

HOST = "127.0.0.1"
SOCKET_PATHS = ("/", "/events")
MAX_MESSAGE_BYTES = 2**20
CLOSING_PATIENCE = 0.25

# websockets logs request lines and headers, and those hold the token.
_SILENT = logging.Logger("websockets", level=logging.CRITICAL + 1)


@dataclass(frozen=True)
class Server:
    """Where the running server for remote frontends can be reached."""

    port: int
    page_url: str = field(repr=False)
    """The example page's address. It holds the token: show it to the user, and never log it."""


@asynccontextmanager
async def serve(
    bus: EventBus, controls: Controls, *, port: int, token: str, page: Path | None = None
) -> AsyncIterator[Server]:
    """Serve `bus`'s events from now on. Port 0 picks a free one.

    `page` is a folder with an index.html, whose scripts, styles and SVG images are served too.
    """
    if not 0 <= port <= 65535:
        raise MeanwhileError(f"There is no port {port}. Choose one from 1 to 65535, or 0 for any.")
    if not token:
        raise MeanwhileError("Remote frontends need a token, and this one is empty.")
    hub = _Hub(controls, token, Site(page))
    bus.subscribe(Event, hub.publish)
    try:
        listener = await hub.listen(port)
        try:
            port = next(iter(listener.sockets)).getsockname()[1]
            yield Server(port, f"http://{HOST}:{port}/#token={quote(token, safe='')}")
        finally:
            await hub.close(listener)
    finally:
        bus.unsubscribe(hub.publish)


class _Hub:
    def __init__(self, controls: Controls, token: str, site: Site) -> None:
        self._controls = controls
        self._token = token
        self._site = site
        self._snapshot = Snapshot()
        self._clients: set[Client] = set()
        self._connections: set[websocket.ServerConnection] = set()
        self._published = 0

    async def publish(self, event: Event) -> None:
        if isinstance(event, DictationUpdated):
            return  # those words are for another app
        frame = encode(event)
        self._snapshot.add(event, frame)
        for client in self._clients:
            client.offer(frame)
        self._published += 1
        if self._published % FRAMES_PER_TURN == 0:
            await asyncio.sleep(0)

    async def listen(self, port: int) -> websocket.Server:
        connections = self._connections

        class Tracked(websocket.ServerConnection):
            """Browsers open spare sockets and send nothing. Closing must not wait for those."""

            def connection_made(self, transport: asyncio.BaseTransport) -> None:
                super().connection_made(transport)
                connections.add(self)

            def connection_lost(self, exc: Exception | None) -> None:
                connections.discard(self)
                super().connection_lost(exc)

        try:
            return await websocket.serve(
                self._attend,
                HOST,
                port,
                process_request=self._route,
                create_connection=Tracked,
                compression=None,
                max_size=MAX_MESSAGE_BYTES,
                server_header=None,
                logger=_SILENT,
            )
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                raise MeanwhileError(
                    f"Port {port} is already in use. Close the program that has it, which may be "
                    "another Meanwhile, or choose another port."
                ) from error
            raise MeanwhileError(
                f"Cannot listen on port {port}: {error.strerror or error}. Choose another port."
            ) from error

    async def close(self, listener: websocket.Server) -> None:
        listener.close(close_connections=False)
        for client in self._clients:
            client.finish()
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(listener.wait_closed(), CLOSING_PATIENCE)
        finally:
            for connection in self._connections:
                connection.transport.abort()
        await listener.wait_closed()

    def _route(self, connection: websocket.ServerConnection, request: Request) -> Response | None:
        """None lets the WebSocket handshake go ahead."""
        if reason := why_foreign(request):
            return connection.respond(HTTPStatus.FORBIDDEN, f"{reason}\n")
        path = request.path.partition("?")[0]
        if "Upgrade" not in request.headers and (file := self._site.get(path)):
            return file
        if path not in SOCKET_PATHS:
            return connection.respond(HTTPStatus.NOT_FOUND, "The WebSocket is at /events.\n")
        if shows_token(request, self._token):
            return None
        refusal = connection.respond(
            HTTPStatus.UNAUTHORIZED,
            "The token is missing or wrong. Send 'Authorization: Bearer TOKEN' or ?token=TOKEN.\n",
        )
        refusal.headers["WWW-Authenticate"] = "Bearer"
        return refusal

    async def _attend(self, connection: websocket.ServerConnection) -> None:
        # Nothing is awaited between these two lines, so no event is missed or sent twice.
        client = Client(connection, self._snapshot.frames())
        self._clients.add(client)
        try:
            await client.run(self._controls)
        except Exception:
            log.exception("Could not serve a remote client")
        finally:
            self._clients.discard(client)
