import asyncio
import contextlib
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from meanwhile.core.question import Question
from meanwhile.system.threads import in_thread
from meanwhile.tools.results import error_text
from meanwhile.tools.servers.credentials import Credentials
from meanwhile.tools.servers.hosted import Need
from meanwhile.tools.servers.jsonc import ServerError
from meanwhile.tools.servers.launch import Launch, MissingInputError
from meanwhile.tools.servers.saved_state import RemoteTool
from meanwhile.tools.source import Invocation, Outcome

if TYPE_CHECKING:
    from mcp.client.oauth import Challenge

T = TypeVar("T")

START_TIMEOUT = 120.0
"""Long, because npx and uvx download the server first."""
PROBE_TIMEOUT = 5.0


class Connection:
    """One run of a server, seen from the session's loop.

    The SDK lives on a thread with its own loop: it is slow to import, parses whatever a server
    sends, and may take seconds to shut down.
    """

    def __init__(
        self,
        launch: Launch,
        credentials: Credentials,
        signed_in: bool,
        listed: Callable[[tuple[RemoteTool, ...]], None],
        printed: Callable[[str], None],
    ) -> None:
        """`listed` runs on the caller's loop, and `printed` on another thread."""
        self.needs: Need | None = None
        """What it ended for lack of."""
        self.challenge: Challenge | None = None
        """The server's refusal, which says where to sign in."""
        self._credentials = credentials
        self._signed_in = signed_in
        self._home = asyncio.get_running_loop()
        self._listed = listed
        self._calls = 0
        self._probing: asyncio.Task[None] | None = None
        self.ready: asyncio.Future[None] = self._home.create_future()
        self.ended: asyncio.Future[str] = self._home.create_future()
        """Gets what went wrong, or nothing if it was only stopped."""
        self._stop_asked: Future[None] = Future()
        self._stop_asked.set_running_or_notify_cancel()
        self._timer = self._home.call_later(
            START_TIMEOUT, self.stop, f"It did not answer within {START_TIMEOUT:g} seconds."
        )
        self.gone = in_thread(self._run, launch, printed)
        """Done when no process is left."""

    def stop(self, reason: str = "") -> None:
        self._finish(reason)
        if not self._stop_asked.done():
            self._stop_asked.set_result(None)

    async def started(self) -> None:
        await self._unless_ended(self.ready)

    async def call(self, tool: str, call: Invocation) -> Outcome | None:
        """None if the call did not reach the server, and may be made on a new connection."""
        await self.started()

        async def ask(question: Question) -> str | None:
            asking = asyncio.run_coroutine_threadsafe(call.ask(question), self._home)
            return await asyncio.wrap_future(asking)

        self._calls += 1
        try:
            outcome = await self._ask(lambda: self._client.call(tool, replace(call, ask=ask)))
        except asyncio.CancelledError:
            if not self.ended.done() and (self._probing is None or self._probing.done()):
                self._probing = asyncio.create_task(self._end_if_hung())
            raise
        finally:
            self._calls -= 1
        if outcome is None:
            self.stop()
        return outcome

    async def _ask(self, request: Callable[[], Coroutine[Any, Any, T]]) -> T:
        if not self.ended.done() and not self._loop.is_closed():
            answer = asyncio.wrap_future(asyncio.run_coroutine_threadsafe(request(), self._loop))
            try:
                await self._unless_ended(answer)
            finally:
                answer.cancel()
            if not answer.cancelled():
                return answer.result()
        raise ServerError(await asyncio.shield(self.ended) or "It was stopped.")

    async def _unless_ended(self, awaited: asyncio.Future[Any]) -> None:
        await asyncio.wait([awaited, self.ended], return_when=asyncio.FIRST_COMPLETED)

    async def _end_if_hung(self) -> None:
        """A server that answers nothing after a cancel is stuck in that call."""
        try:
            await asyncio.wait_for(self._ask(self._client.probe), PROBE_TIMEOUT)
        except ServerError:
            pass
        except TimeoutError:
            if not self._calls:
                self.stop("It stopped answering, and was ended.")

    def _run(self, launch: Launch, printed: Callable[[str], None]) -> None:
        try:
            asyncio.run(self._serve(launch.ready(self._credentials), printed))
        except MissingInputError as error:
            self.needs = "input"
            self._post(self._finish, str(error))
        except Exception as error:
            self._post(self._finish, error_text(error))

    async def _serve(self, launch: Launch, printed: Callable[[str], None]) -> None:
        from meanwhile.tools.mcp.client import ServerClient

        self._loop = asyncio.get_running_loop()
        tokens = self._credentials.tokens if self._signed_in and launch.may_sign_in else None
        self._client = ServerClient(launch, tokens, partial(self._post, self._take), printed)
        self._client.end.add_done_callback(self._client_ended)
        if not self._stop_asked.done():
            asyncio.wrap_future(self._stop_asked).add_done_callback(lambda _: self._client.stop())
            await self._client.serve()

    def _client_ended(self, end: asyncio.Future[str]) -> None:
        self.needs = "sign_in" if self._client.needs_sign_in else None
        self.challenge = self._client.challenge
        self._post(self._finish, end.result())

    def _post(self, function: Callable[[T], None], value: T) -> None:
        with contextlib.suppress(RuntimeError):  # a thread may outlive the loop
            self._home.call_soon_threadsafe(function, value)

    def _take(self, tools: tuple[RemoteTool, ...]) -> None:
        if not self.ended.done():
            self._timer.cancel()
            if not self.ready.done():
                self.ready.set_result(None)
            self._listed(tools)

    def _finish(self, reason: str) -> None:
        self._timer.cancel()
        if not self.ended.done():
            self.ended.set_result(reason)
