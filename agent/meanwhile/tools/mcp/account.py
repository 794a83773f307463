"""Signing in to a remote server and out of it, seen from the session's loop."""

import asyncio
import contextlib
import webbrowser
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any

from meanwhile.system.threads import in_thread
from meanwhile.tools.servers.credentials import Credentials
from meanwhile.tools.servers.launch import Launch

if TYPE_CHECKING:
    from mcp.client.oauth import Challenge


async def sign_in(
    launch: Launch,
    credentials: Credentials,
    challenge: "Challenge | None",
    show_address: Callable[[str], None],
) -> None:
    """Opens the browser, and waits for the user. `show_address` runs on another thread."""

    async def open_page(address: str) -> None:
        show_address(address)
        await in_thread(webbrowser.open, address)

    async def work() -> None:
        from meanwhile.tools.mcp import oauth

        url = launch.with_inputs(credentials.inputs() if launch.inputs else {}).url
        await oauth.sign_in(url, credentials.tokens, challenge, open_page)

    await _on_own_loop(work)


async def sign_out(credentials: Credentials) -> None:
    async def work() -> None:
        from meanwhile.tools.mcp import oauth

        await oauth.sign_out(credentials.tokens)

    await _on_own_loop(work)


async def _on_own_loop(work: Callable[[], Coroutine[Any, Any, None]]) -> None:
    """The SDK is slow to import, and needs a plain asyncio loop. A cancel is passed on to it."""
    abandoned: Future[None] = Future()
    abandoned.set_running_or_notify_cancel()

    async def run() -> None:
        task = asyncio.create_task(work())
        asyncio.wrap_future(abandoned).add_done_callback(lambda _: task.cancel())
        with contextlib.suppress(asyncio.CancelledError):
            await task

    try:
        await in_thread(lambda: asyncio.run(run()))
    except asyncio.CancelledError:
        abandoned.set_result(None)
        raise
