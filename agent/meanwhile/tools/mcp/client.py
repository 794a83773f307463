import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Callable
from contextvars import ContextVar
from typing import Any

import httpx2
import mcp_types as types
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from mcp import Client
from mcp.client.oauth import Challenge
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from referencing import Registry

from meanwhile.core import prompts
from meanwhile.system import keys, network
from meanwhile.tools.context import RunContext
from meanwhile.tools.mcp import oauth
from meanwhile.tools.mcp.elicitation import elicit
from meanwhile.tools.mcp.results import outcome_of
from meanwhile.tools.mcp.specs import may_reach_others, parameters_of, plain_schema
from meanwhile.tools.mcp.stdio import streams_of
from meanwhile.tools.results import cut, error_text
from meanwhile.tools.schema import decode_json_strings
from meanwhile.tools.servers.credentials import KeyringText
from meanwhile.tools.servers.jsonc import ServerError
from meanwhile.tools.servers.launch import Launch
from meanwhile.tools.servers.process import ServerProcess
from meanwhile.tools.servers.saved_state import RemoteTool
from meanwhile.tools.source import Invocation, Outcome
from meanwhile.tools.throttle import Throttle

log = logging.getLogger(__name__)

MAX_DESCRIPTION = 1_000
MAX_PAGES = 100
GOODBYE = 0.1
"""Seconds for the SDK to end its session."""
RELIST_PAUSE = 0.2
LISTEN_AGAIN = 5.0
SSE_PATIENCE = 10.0
"""How long the older transport is tried, at an address that has refused the newer."""
_NOT_STREAMABLE = (400, 404, 405)
_own_call: ContextVar[Invocation | None] = ContextVar("own_call", default=None)


class ServerClient:
    """The SDK's client for one server, from connecting to the end. Runs on a loop of its own."""

    def __init__(
        self,
        launch: Launch,
        tokens: KeyringText | None,
        listed: Callable[[tuple[RemoteTool, ...]], None],
        printed: Callable[[str], None],
    ) -> None:
        """`tokens` are those of a user who has signed in."""
        self.needs_sign_in = False
        self.challenge: Challenge | None = None
        """The server's refusal of the latest request, if signing in could answer it."""
        self._launch = launch
        self._kind = launch.transport
        self._auth = oauth.user_auth(launch.url, tokens) if tokens else None
        self._listed = listed
        self.end: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        """Gets the reason why the connection is over."""
        self._process = ServerProcess(launch, printed, self.stop)
        self._stale = asyncio.Event()
        self._schemas: dict[str, dict[str, Any]] = {}
        self._http_status = 200
        self._calls: list[Invocation] = []
        self._asking: list[Invocation] = []
        self._has_connected = False

    async def serve(self) -> None:
        session = asyncio.create_task(self._hold_session())
        await self.end
        session.cancel()
        await asyncio.gather(self._process.stop(), asyncio.wait([session], timeout=GOODBYE))

    async def call(self, tool: str, call: Invocation) -> Outcome | None:
        """None if the server had forgotten our session, and so ran nothing."""
        schema = self._schemas.get(tool, {})
        arguments = decode_json_strings(call.arguments, parameters_of(schema))
        if fault := _fault_in(arguments, schema):
            return Outcome("error", cut(prompts.bad_arguments(call.name, [fault])), misuse=True)
        throttle = Throttle(call.report)
        context = RunContext(report=throttle.offer)

        async def progressed(progress: float, total: float | None, message: str | None) -> None:
            context.update(message or "", progress / total if total else None)

        self._calls.append(call)
        _own_call.set(call)
        try:
            result = await self._client.call_tool(tool, arguments, progress_callback=progressed)
        except SessionNotFoundError:
            return None
        except Exception as error:
            if self._stop_for_sign_in(error):
                raise ServerError(self.end.result()) from error
            if isinstance(error, ConnectionClosedError) and not oauth.oauth_error_in(error):
                await asyncio.wait([self.end], timeout=1)
                if self.end.done():
                    raise ServerError(self.end.result() or "It was stopped.") from error
            misuse = isinstance(error, MCPError) and error.code == types.INVALID_PARAMS
            return Outcome("error", self._explain(error), misuse=misuse)
        finally:
            throttle.close()
            self._calls.remove(call)
        return outcome_of(result, call.wants_value)

    async def probe(self) -> None:
        """Returns once the server has given any answer."""
        with contextlib.suppress(MCPError):
            await self._client.list_tools()

    def stop(self, reason: str = "") -> None:
        if not self.end.done():
            self.end.set_result(reason)

    async def _hold_session(self) -> None:
        error = await self._session()
        reason = self._explain(error)
        is_refused = self._http_status in _NOT_STREAMABLE and not self._has_connected
        if self._kind == "http" and is_refused:  # the file need not say that a server is older
            self._kind = "sse"
            error = await self._session(SSE_PATIENCE)
            if self._has_connected or self._http_status in (401, 403):
                reason = self._explain(error)
        if not self._stop_for_sign_in(error):
            self.stop(reason)

    async def _session(self, patience: float | None = None) -> Exception:
        """Connects, and keeps the list of tools up to date. Returns the error that ended that."""
        try:
            self._client = Client(
                self._transport(),
                message_handler=self._notice,
                elicitation_callback=self._elicit,
                elicitation_capabilities=types.ElicitationCapability(
                    form=types.FormElicitationCapability()
                ),
                cache=None,
                validate_tool_results=False,  # the tool has acted, whatever shape its result has
            )
            async with (
                asyncio.timeout(patience) as limit,
                self._client,
                asyncio.TaskGroup() as tasks,
            ):
                limit.reschedule(None)
                self._has_connected = True
                tasks.create_task(self._listen())
                while True:
                    self._stale.clear()
                    self._listed(await self._list_tools())
                    await asyncio.sleep(RELIST_PAUSE)
                    await self._stale.wait()
        except Exception as error:
            log.debug("An MCP session ended", exc_info=error)
            return error
        return ServerError("It closed the connection.")

    def _stop_for_sign_in(self, error: Exception) -> bool:
        """A bare 401 is no such request: it may be about a key in another header."""
        if self._auth:
            is_asked = oauth.asks_for_sign_in(error)
        else:
            is_asked = bool(self.challenge and self.challenge.params)
        if is_asked and not self.end.done():
            self.needs_sign_in = True
            self.stop(f"It needs you to sign in{' again' if self._auth else ''}.")
        return is_asked

    async def _elicit(
        self, context: object, params: types.ElicitRequestParams
    ) -> types.ElicitResult:
        """An older server does not say which call asks. Its request still gets its own answer."""
        calls = [each for each in self._calls if each not in self._asking] or self._calls
        call = _own_call.get() or next(reversed(calls), None)
        if call is None or not isinstance(params, types.ElicitRequestFormParams):
            return types.ElicitResult(action="decline")
        self._asking.append(call)
        try:
            return await elicit(params.message, params.requested_schema, call.ask)
        finally:
            self._asking.remove(call)

    async def _notice(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._stale.set()

    async def _listen(self) -> None:
        """Newer servers tell of changes only those who ask."""
        with contextlib.suppress(ListenNotSupportedError, MCPError):
            while True:
                with contextlib.suppress(SubscriptionLost):
                    async with self._client.listen(tools_list_changed=True) as changes:
                        if not changes.honored.tools_list_changed:
                            return
                        self._stale.set()
                        async for _ in changes:
                            self._stale.set()
                await asyncio.sleep(LISTEN_AGAIN)

    async def _list_tools(self) -> tuple[RemoteTool, ...]:
        tools: dict[str, types.Tool] = {}
        cursor = None
        for _ in range(MAX_PAGES if self._client.server_capabilities.tools else 0):
            page = await self._client.list_tools(cursor=cursor)
            tools |= {tool.name: tool for tool in page.tools}
            if not (cursor := page.next_cursor):
                break
        self._schemas = {name: tool.input_schema for name, tool in tools.items()}
        return tuple(
            RemoteTool(
                name=name,
                description=cut((tool.description or tool.title or name).strip(), MAX_DESCRIPTION),
                parameters=parameters_of(tool.input_schema),
                returns=plain_schema(tool.output_schema) if tool.output_schema else None,
                open_world=may_reach_others(
                    tool.input_schema, getattr(tool.annotations, "open_world_hint", None)
                ),
                read_only=bool(tool.annotations and tool.annotations.read_only_hint),
                destructive=bool(tool.annotations and tool.annotations.destructive_hint),
            )
            for name, tool in tools.items()
        )

    @contextlib.asynccontextmanager
    async def _transport(self) -> AsyncIterator[Any]:
        launch = self._launch
        if self._kind == "stdio":
            async with streams_of(self._process) as pipes:
                yield pipes
        elif self._kind == "sse":
            async with sse_client(launch.url, httpx_client_factory=self._http) as streams:
                yield streams
        else:
            async with (
                self._http() as http,
                streamable_http_client(
                    launch.url, http_client=http, max_sse_event_size=None
                ) as streams,
            ):
                yield streams

    def _http(self, headers: Any = None, timeout: Any = None, auth: Any = None) -> Any:
        """The SDK follows a redirect only within the origin, so the headers stay there."""

        async def note(response: httpx2.Response) -> None:
            if response.request.method == "POST" or self._kind == "sse":
                self._http_status = response.status_code
                if self._launch.may_sign_in:
                    self.challenge = Challenge.from_response(response, self._launch.url)

        return oauth.http_client(
            self._launch.url,
            auth=self._auth,
            headers=self._launch.headers,
            timeout=httpx2.Timeout(30, read=None),
            event_hooks={"response": [note]},
        )

    def _explain(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if cause := oauth.oauth_error_in(error):
            return oauth.explain(cause)
        if self._http_status in (401, 403):
            advice = 'Check the token in "headers"' + (", or sign in" if self.challenge else "")
            return f"It refused access (HTTP {self._http_status}). {advice}."
        if self._http_status in (404, 405) and not self._schemas:
            return f'No MCP server answers there (HTTP {self._http_status}). Check "url".'
        if isinstance(error, httpx2.HTTPError):  # its text can quote the address or a header
            host = keys.host_of(self._launch.url)
            advice = network.advice(error, self._launch.url) or "Check that it is running."
            return f"{host} cannot be reached ({type(error).__name__}). {advice}"
        return cut(error.message) if isinstance(error, MCPError) else error_text(error)


def _fault_in(arguments: dict[str, Any], schema: dict[str, Any]) -> str | None:
    try:
        # An empty registry, so that a reference to an address is not fetched.
        validator = validator_for(schema, Draft202012Validator)(schema, registry=Registry())
        fault = best_match(validator.iter_errors(arguments))
    except Exception:  # we cannot read the schema, so the server is left to judge
        return None
    if fault is None:
        return None
    place = ".".join(map(str, fault.absolute_path))
    return f"{place}: {fault.message}." if place else f"{fault.message}."
