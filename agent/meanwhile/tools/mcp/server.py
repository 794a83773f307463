import asyncio
import logging
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from meanwhile.core.tool_spec import ToolSpec
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.masking import masked
from meanwhile.tools.mcp.connection import Connection
from meanwhile.tools.results import cut
from meanwhile.tools.servers.files import Entry
from meanwhile.tools.servers.hosted import Hosted
from meanwhile.tools.servers.jsonc import ServerError
from meanwhile.tools.servers.launch import Launch
from meanwhile.tools.servers.names import tool_names
from meanwhile.tools.servers.saved_state import RemoteTool, SavedState
from meanwhile.tools.source import Invocation, Offer, Outcome, Services

if TYPE_CHECKING:
    from mcp.client.oauth import Challenge

log = logging.getLogger(__name__)

_PROSE = ("title", "description", "default", "examples", "enum", "const")


class Server(Hosted):
    """One MCP server: its connection, its tools, and which of them are always allowed."""

    def __init__(
        self,
        entry: Entry,
        saved_state: SavedState,
        services: Services,
        changed: Callable[[], None],
        see_off: Callable[[asyncio.Future[None]], None],
    ) -> None:
        """`see_off` gets a future for each run, which is done when no process is left."""
        super().__init__(entry, saved_state, services, changed)
        self.challenge: Challenge | None = None
        """Its last refusal, if signing in could answer that."""
        self._see_off = see_off
        self._connection: Connection | None = None
        self._remote_tools: tuple[RemoteTool, ...] | None = None

    @property
    def _is_starting(self) -> bool:
        return self._connection is not None and not self._connection.ready.done()

    @property
    def signed_in(self) -> bool:
        return self._saved_state[self.name].signed_in and self.needs != "sign_in"

    @property
    def knows_tools(self) -> bool:
        return self._remote_tools is not None

    @property
    def offers(self) -> list[Offer]:
        always = self._still_allowed()
        names = tool_names(self.entry.name, (tool.name for tool in self._remote_tools or ()))
        return [
            Offer(
                ToolSpec(
                    names[tool.name],
                    tool.description,
                    tool.parameters,
                    confirm=names[tool.name] not in always,
                    read_only=tool.read_only,
                    # "Always allow" is the yes that a destructive tool needs.
                    destructive=tool.destructive
                    and not tool.read_only
                    and names[tool.name] not in always,
                    reads_outside=True,
                    sends_out=True,
                    server=None if tool.open_world else self.name,
                    family=self.entry.name,
                    returns=tool.returns,
                ),
                f"the server {self.entry.name} in {self.path}",
                partial(self._run, tool.name),
            )
            for tool in self._remote_tools or ()
            if tool.name not in self.entry.disabled_tools
        ]

    def _still_allowed(self) -> frozenset[str]:
        """The always-allowed tools whose definitions are still the ones that the user knew."""
        record = self._saved_state[self.name]
        known, listed = (self._by_name(tools) for tools in (record.tools, self._remote_tools))
        return frozenset(
            name
            for name in record.always_allowed & known.keys() & listed.keys()
            if listed[name].is_as(known[name])
        )

    def _by_name(self, tools: tuple[RemoteTool, ...] | None) -> dict[str, RemoteTool]:
        names = tool_names(self.entry.name, (tool.name for tool in tools or ()))
        return {names[tool.name]: tool for tool in tools or ()}

    def _use(self, launch: Launch | None) -> None:
        self._remote_tools = self._saved_state[self.name].tools if launch else None
        self.challenge = None
        if launch:
            self._start(launch)

    async def started(self) -> None:
        """Wait until it has listed its tools, or failed."""
        if connection := self._connection:
            await connection.started()

    def close(self) -> None:
        connection, self._connection, self._in_use = self._connection, None, None
        if connection:
            connection.stop()

    def _start(self, launch: Launch) -> Connection:
        self._failure = self.needs = self.challenge = None
        signed_in = self._saved_state[self.name].signed_in
        connection = Connection(launch, self.credentials, signed_in, self._listed, self._printed)
        self._connection = connection
        self._see_off(connection.gone)
        connection.ended.add_done_callback(lambda _: self._ended(connection))
        return connection

    def _listed(self, tools: tuple[RemoteTool, ...]) -> None:
        self._remote_tools = tools = tuple(map(_without_secrets, tools))
        if tools != self._saved_state[self.name].tools:
            try:
                self._saved_state.update(
                    self.name, tools=tools, always_allowed=self._still_allowed()
                )
            except MeanwhileError as error:
                log.warning("%s", error)
        self._announce()

    def _ended(self, connection: Connection) -> None:
        if connection is self._connection:
            self._connection = None
            self.needs, self.challenge = connection.needs, connection.challenge
            if self.needs:
                self._lack = connection.ended.result()
            elif reason := connection.ended.result():
                self._failure = f"{self._failed(reason)}\n{self._last_words()}".strip()
            self._announce()

    async def _run(self, tool: str, call: Invocation) -> Outcome:
        call.start_clock()
        work = asyncio.create_task(self._call(tool, call))
        try:
            return work.result() if await call.wait_for(work) else Outcome("cancelled")
        finally:
            work.cancel()

    async def _call(self, tool: str, call: Invocation) -> Outcome:
        """A server that has failed is started again for the call."""
        was_allowed = call.name in self._still_allowed()
        try:
            for _ in range(2):
                if self._in_use is None:
                    break
                connection = self._connection or self._start(self._in_use)
                self._announce()
                await connection.started()  # only now are its tools known for sure
                if was_allowed and call.name not in self._still_allowed():
                    why = f"the server has changed {call.name} since it was always allowed"
                    return Outcome("error", f"Not run: {why}. Ask for it again.")
                if outcome := await connection.call(tool, call):
                    return outcome
                await asyncio.wait([connection.ended])
        except ServerError as error:
            return Outcome("error", cut(self._request() if self.needs else self._failed(error)))
        return Outcome("error", self._failed("It took no call."))


def _without_secrets(tool: RemoteTool) -> RemoteTool:
    """A server may show its settings as a parameter's default. Names and types must stay."""

    def clean(schema: Any) -> Any:
        if isinstance(schema, dict):
            return {k: masked(v) if k in _PROSE else clean(v) for k, v in schema.items()}
        return list(map(clean, schema)) if isinstance(schema, list) else schema

    schemas = {"parameters": clean(tool.parameters), "returns": clean(tool.returns)}
    return tool.model_copy(update=schemas)
