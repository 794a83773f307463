"""One run of an agent's process, and the one session that we have with it."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable, Coroutine
from pathlib import Path
from typing import Any, TypeVar, cast

import acp
from acp import schema
from acp.client import ClientSideConnection
from pydantic import ValidationError

from meanwhile.system.threads import in_thread
from meanwhile.tools.agents.descendants import Descendants
from meanwhile.tools.results import cut, describe_faults
from meanwhile.tools.servers.jsonc import ServerError
from meanwhile.tools.servers.launch import Launch
from meanwhile.tools.servers.process import EXIT_GRACE, ServerProcess

T = TypeVar("T")
Decide = Callable[[schema.ToolCallUpdate, list[schema.PermissionOption]], Awaitable[str | None]]
"""Gives the id of the option that the user chose, or None."""

START_TIMEOUT = 60.0
"""For each request before the first prompt. Long, because npx and uvx download the agent first."""
STOPPED = "It was stopped."
_SIGNED_OUT = acp.RequestError.auth_required().code


class RequestFailedError(ServerError):
    """The agent answered with an error, and can still be asked something else."""


class Connection:
    """Speaks the protocol through the SDK. We offer no files and no terminal: it has its own."""

    def __init__(
        self,
        launch: Launch,
        printed: Callable[[str], None],
        updated: Callable[[object], None] = lambda update: None,
        decide: Decide | None = None,
    ) -> None:
        self.session_id = ""
        self.heard_at = time.monotonic()
        self.ended: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        """Gets what went wrong."""
        self._printed, self._updated, self._decide = printed, updated, decide
        self._process = ServerProcess(launch, printed, self.stop)
        self._descendants: Descendants | None = None
        self._about = schema.InitializeResponse(protocol_version=acp.PROTOCOL_VERSION)
        self._stopping: asyncio.Task[None] | None = None
        self._starting: asyncio.Task[None] | None = None

    @property
    def can_resume(self) -> bool:
        """Whether a later process can take up this one's session."""
        able = self._about.agent_capabilities
        return bool(able and (able.load_session or self._resumes_quietly))

    @property
    def _resumes_quietly(self) -> bool:
        able = self._about.agent_capabilities
        return bool(able and able.session_capabilities and able.session_capabilities.resume)

    async def start(self, cwd: Path | None = None) -> None:
        self._starting = asyncio.create_task(self._spawn(cwd))
        await asyncio.shield(self._starting)  # or a cancel could lose the process
        greeting = self._agent.initialize(protocol_version=acp.PROTOCOL_VERSION)
        self._about = await self._answer(greeting, START_TIMEOUT)
        if (version := self._about.protocol_version) != acp.PROTOCOL_VERSION:
            raise ServerError(f"It needs version {version} of the protocol, and Meanwhile has 1.")

    async def open_session(self, folder: Path, earlier: str) -> bool:
        """True if it has taken up the `earlier` session. Otherwise it has a new one."""
        agent, cwd = self._agent, str(folder)
        if earlier and self.can_resume:
            resume = agent.resume_session if self._resumes_quietly else agent.load_session
            try:
                await self._answer(
                    resume(cwd=cwd, session_id=earlier, mcp_servers=[]), START_TIMEOUT
                )
            except RequestFailedError as error:
                self._printed(f"The earlier conversation could not be loaded. {error}\n")
            else:
                self.session_id = earlier
                return True
        self.session_id = (await self._answer(agent.new_session(cwd=cwd), START_TIMEOUT)).session_id
        return False

    async def prompt(self, text: str) -> str:
        """Returns why the agent stopped."""
        self.heard_at = time.monotonic()
        turn = self._agent.prompt(
            session_id=self.session_id, prompt=[schema.TextContentBlock(type="text", text=text)]
        )
        return (await self._answer(turn)).stop_reason

    async def interrupt(self) -> None:
        if not self.ended.done():
            await self._agent.cancel(session_id=self.session_id)

    async def look_for_descendants(self) -> None:
        if self._descendants:
            await in_thread(self._descendants.look)

    def stop(self, reason: str = STOPPED) -> asyncio.Task[None]:
        """The task is done when no process is left."""
        if self._stopping is None:
            self.ended.set_result(reason)
            self._stopping = asyncio.create_task(self._stop())
        return self._stopping

    async def _spawn(self, cwd: Path | None) -> None:
        self._descendants = Descendants(await self._process.start(cwd))
        self._agent = ClientSideConnection(cast("acp.Client", self), self)

    async def _stop(self) -> None:
        if self._starting:
            await asyncio.wait([self._starting])
        if self._descendants:
            await self.look_for_descendants()
            await self._agent.close()
            stopping = asyncio.create_task(self._process.stop())
            await asyncio.wait([stopping], timeout=EXIT_GRACE)
            self._descendants.kill()
            await stopping

    async def _answer(self, request: Coroutine[Any, Any, T], patience: float | None = None) -> T:
        answer = asyncio.create_task(request)
        either: list[asyncio.Future[Any]] = [answer, self.ended]
        try:
            await asyncio.wait(either, timeout=patience, return_when="FIRST_COMPLETED")
            if answer.done():
                return answer.result()
        except acp.RequestError as error:
            raise self._explained(error) from None
        except ValidationError as error:
            raise ServerError(f"Its answer breaks the protocol: {describe_faults(error)}") from None
        except ConnectionError:
            self.stop("It closed its output.")
        finally:
            answer.cancel()
        self.stop(f"It did not answer within {START_TIMEOUT:g} seconds, and was ended.")
        raise ServerError(self.ended.result())

    def _explained(self, error: acp.RequestError) -> ServerError:
        details = error.data.get("details") if isinstance(error.data, dict) else error.data
        words = cut(": ".join(str(each) for each in (error, details) if each), 300)
        if error.code != _SIGNED_OUT:
            return RequestFailedError(f"It reported an error: {words}")
        ways = [each.description or each.name for each in self._about.auth_methods or ()]
        self._printed("\n".join([words, *ways[:2], ""]))
        return ServerError("It is signed out. Sign in to it in a terminal, and ask again.")

    # The SDK calls the rest: as its transport, and as the protocol's client.

    async def send(self, message: dict[str, Any]) -> None:
        self._process.send(json.dumps(message))

    async def receive(self) -> dict[str, Any] | None:
        message = await self._process.receive(_message_in)
        self.heard_at = time.monotonic()
        return message

    async def close(self) -> None:
        """`stop` ends the process."""

    async def session_update(self, session_id: str, update: object, **_: object) -> None:
        self._updated(update)

    async def request_permission(
        self,
        session_id: str,
        tool_call: schema.ToolCallUpdate,
        options: list[schema.PermissionOption],
        **_: object,
    ) -> schema.RequestPermissionResponse:
        chosen = await self._decide(tool_call, options) if self._decide else None
        self.heard_at = time.monotonic()
        return schema.RequestPermissionResponse(
            outcome=schema.DeniedOutcome(outcome="cancelled")
            if chosen is None
            else schema.AllowedOutcome(outcome="selected", option_id=chosen)
        )


def _message_in(line: str) -> dict[str, Any]:
    message = json.loads(line)
    if not isinstance(message, dict) or "jsonrpc" not in message:
        raise ValueError(line)
    return message
