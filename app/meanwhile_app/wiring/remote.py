"""`--serve PORT`: remote frontends for one session."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from meanwhile.session.session import Session
from meanwhile.system.threads import in_thread
from meanwhile_app.config.paths import RESOURCES
from meanwhile_app.host.terminal import warn
from meanwhile_app.wiring.assembly import Assembly


@asynccontextmanager
async def serving(assembly: Assembly, session: Session) -> AsyncIterator[None]:
    """Enter this before the session, so that clients miss no event."""
    if (port := assembly.options.serve) is None:
        yield
        return
    from meanwhile.session.remote.server import serve
    from meanwhile.session.remote.token import load_token

    token = await in_thread(load_token, assembly.folders.data)
    page = RESOURCES / "remote"
    async with serve(session.bus, session, port=port, token=token, page=page) as server:
        warn(f"Serving at {server.page_url}")  # shown and never logged: it holds the token
        yield
