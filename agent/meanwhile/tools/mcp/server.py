import asyncio
import logging
import re
import shlex
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from meanwhile.core.bus import EventBus
from meanwhile.core.events import PluginUpdated, Problem, ProblemSolved
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.masking import StreamMask, masked
from meanwhile.tools.mcp.connection import Connection, Need
from meanwhile.tools.mcp.credentials import Credentials
from meanwhile.tools.mcp.files import Entry
from meanwhile.tools.mcp.jsonc import ServerError
from meanwhile.tools.mcp.launch import Launch
from meanwhile.tools.mcp.saved_state import RemoteTool, SavedState
from meanwhile.tools.mcp.specs import tool_names
from meanwhile.tools.results import cut
from meanwhile.tools.source import Invocation, Offer, Outcome

if TYPE_CHECKING:
    from mcp.client.oauth import Challenge

log = logging.getLogger(__name__)

PREFIX = "mcp:"
"""Sets a server's name apart from a plugin's."""
MAX_OUTPUT = 20_000

Status = Literal["loaded", "failed", "disabled", "waiting", "installing"]
_PROSE = ("title", "description", "default", "examples", "enum", "const")
_COMMANDS = {None: "allow", "input": "inputs", "sign_in": "sign-in"}
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class Server:
    """One server through its edits, consents, runs and failures."""

    def __init__(
        self,
        entry: Entry,
        saved_state: SavedState,
        bus: EventBus,
        changed: Callable[[], None],
        connect: Callable[..., Connection],
    ) -> None:
        self.name = PREFIX + entry.name
        self.entry = entry
        self.output = ""
        self._printing = StreamMask()
        self.needs: Need | None = None
        """What it waits for, if that is not consent."""
        self.challenge: Challenge | None = None
        """Its last refusal, if signing in could answer that."""
        self._saved_state = saved_state
        self._bus = bus
        self._changed = changed
        self._connect = connect
        self._connection: Connection | None = None
        self._in_use: Launch | None = None
        self._remote_tools: tuple[RemoteTool, ...] | None = None
        self._failure: str | None = None
        self._lack = ""
        self._credentials_changed = 0.0
        self._announced: dict[str, object] = {}
        self._problem: str | None = None

    @property
    def path(self) -> Path:
        return self.entry.path

    @property
    def enabled(self) -> bool:
        return not self.entry.disabled and self._saved_state[self.name].enabled

    @property
    def status(self) -> Status:
        if not self.enabled:
            return "disabled"
        if self.error:
            return "failed"
        if self._in_use is None or self.needs:
            return "waiting"
        return "installing" if self._connection and not self._connection.ready.done() else "loaded"

    @property
    def needs_consent(self) -> bool:
        return self.status == "waiting" and not self.needs

    @property
    def signed_in(self) -> bool:
        return self._saved_state[self.name].signed_in and self.needs != "sign_in"

    @property
    def credentials(self) -> Credentials:
        origin = self.entry.launch.origin if self.entry.launch else ""
        return Credentials(self.name, origin, self._saved_state.path.parent)

    @property
    def command_to_run(self) -> str:
        """The one that gives it what it waits for."""
        return f"meanwhile plugins {_COMMANDS[self.needs]} {shlex.quote(self.name)}"

    @property
    def error(self) -> str | None:
        return (self.entry.error or self._failure) if self.enabled else None

    @property
    def message(self) -> str:
        """Without the command: events are stored and sent on, and it may hold a password."""
        is_local = self.entry.launch and self.entry.launch.transport == "stdio"
        return {
            "waiting": self._lack
            if self.needs
            else f"Its {'command' if is_local else 'address'} needs your consent.",
            "installing": "Starting…" if is_local else "Connecting…",
        }.get(self.status, "")

    @property
    def knows_tools(self) -> bool:
        return self._remote_tools is not None

    @property
    def tools(self) -> tuple[ToolSpec, ...]:
        return tuple(offer.spec for offer in self.offers)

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

    def refresh(self, *, restart: bool = False) -> None:
        """Start or stop it, as its entry and the user's choices now ask."""
        launch, record = self.entry.launch, self._saved_state[self.name]
        wanted = (
            launch if launch and self.enabled and record.allowed == launch.fingerprint else None
        )
        if (
            restart
            or wanted != self._in_use
            or record.credentials_changed != self._credentials_changed
        ):
            self.close()
            self._in_use = wanted
            self._remote_tools = record.tools if wanted else None
            self._credentials_changed = record.credentials_changed
            self._failure = self.needs = self.challenge = None
            if wanted:
                self._start(wanted)
        self._announce()

    async def started(self) -> None:
        """Wait until it has listed its tools, or failed."""
        if connection := self._connection:
            await connection.started()

    def close(self) -> None:
        connection, self._connection, self._in_use = self._connection, None, None
        if connection:
            connection.stop()

    def remove(self) -> None:
        self.close()
        self._changed()
        self._bus.dispatch(PluginUpdated(plugin=self.name, status="removed"))
        self._report(None)

    def _start(self, launch: Launch) -> Connection:
        self._failure = self.needs = self.challenge = None
        signed_in = self._saved_state[self.name].signed_in
        connection = self._connect(launch, self.credentials, signed_in, self._listed, self._printed)
        self._connection = connection
        connection.ended.add_done_callback(lambda _: self._ended(connection))
        return connection

    def _printed(self, text: str) -> None:
        text = self._printing.feed(_TERMINAL_CODES.sub("", text[-2 * MAX_OUTPUT :]))
        self.output = (self.output + text)[-MAX_OUTPUT:]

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
                self.output += self._printing.flush()
                last_words = "\n".join(self.output.strip().splitlines()[-3:])[-500:]
                self._failure = f"{self._failed(reason)}\n{last_words}".strip()
            self._announce()

    def _failed(self, reason: object) -> str:
        return f'The server "{self.entry.name}" in {self.path.name} failed. {reason}'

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

    def _announce(self) -> None:
        self._changed()
        event = PluginUpdated(
            plugin=self.name,
            status=self.status,
            tools=tuple(spec.name for spec in self.tools),
            error=self.error,
            message=self.message or None,
            needs=self.needs,
        )
        if (state := event.model_dump(exclude={"at"})) != self._announced:
            self._announced = state
            self._bus.dispatch(event)
        self._report(self._request() if self.status == "waiting" else self.error)

    def _request(self) -> str:
        lack = self._lack.removeprefix("It ") if self.needs else "needs your consent."
        act = {None: "Allow it", "input": "Enter it", "sign_in": "Do that"}[self.needs]
        return (
            f'The server "{self.entry.name}" {lack} {act} on the Plugins page, '
            f"or run `{self.command_to_run}`."
        )

    def _report(self, problem: str | None) -> None:
        source = f"plugin:{self.name}"
        if problem != self._problem:
            self._problem = problem
            self._bus.dispatch(
                Problem(source=source, message=problem) if problem else ProblemSolved(source=source)
            )


def _without_secrets(tool: RemoteTool) -> RemoteTool:
    """A server may show its settings as a parameter's default. Names and types must stay."""

    def clean(schema: Any) -> Any:
        if isinstance(schema, dict):
            return {k: masked(v) if k in _PROSE else clean(v) for k, v in schema.items()}
        return list(map(clean, schema)) if isinstance(schema, list) else schema

    schemas = {"parameters": clean(tool.parameters), "returns": clean(tool.returns)}
    return tool.model_copy(update=schemas)
