import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from meanwhile.core.events import PluginUpdated, Problem, ProblemSolved
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.system.masking import StreamMask
from meanwhile.tools.servers.credentials import Credentials
from meanwhile.tools.servers.files import Entry
from meanwhile.tools.servers.launch import Launch
from meanwhile.tools.servers.saved_state import SavedState
from meanwhile.tools.source import Offer, Services

MAX_OUTPUT = 20_000

Need = Literal["input", "sign_in"]
Status = Literal["loaded", "failed", "disabled", "waiting", "installing"]
_COMMANDS = {None: "allow", "input": "inputs", "sign_in": "sign-in"}
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class Hosted(ABC):
    """An MCP server or a coding agent through its edits, consents and failures."""

    def __init__(
        self, entry: Entry, saved_state: SavedState, services: Services, changed: Callable[[], None]
    ) -> None:
        self.name = entry.listed_as
        self.entry = entry
        self.output = ""
        self.needs: Need | None = None
        """What it waits for, if that is not consent."""
        self._printing = StreamMask()
        self._saved_state = saved_state
        self._services = services
        self._changed = changed
        self._in_use: Launch | None = None
        self._failure: str | None = None
        self._lack = ""
        self._credentials_changed = 0.0
        self._announced: dict[str, object] = {}
        self._problem: str | None = None

    @property
    @abstractmethod
    def offers(self) -> list[Offer]: ...

    @abstractmethod
    async def started(self) -> None:
        """Wait until it is known whether it can be used."""

    @abstractmethod
    def close(self) -> None:
        """Begin to end its processes."""

    @abstractmethod
    def _use(self, launch: Launch | None) -> None:
        """Take up a launch that the user has allowed, or none."""

    @property
    def _is_starting(self) -> bool:
        return False

    @property
    def knows_tools(self) -> bool:
        return True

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
        return "installing" if self._is_starting else "loaded"

    @property
    def needs_consent(self) -> bool:
        return self.status == "waiting" and not self.needs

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
    def tools(self) -> tuple[ToolSpec, ...]:
        return tuple(offer.spec for offer in self.offers)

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
            self._credentials_changed = record.credentials_changed
            self._failure = self.needs = None
            self._use(wanted)
        self._announce()

    def remove(self) -> None:
        self.close()
        self._changed()
        self._services.bus.dispatch(PluginUpdated(plugin=self.name, status="removed"))
        self._report(None)

    def _printed(self, text: str) -> None:
        text = self._printing.feed(_TERMINAL_CODES.sub("", text[-2 * MAX_OUTPUT :]))
        self.output = (self.output + text)[-MAX_OUTPUT:]

    def _last_words(self) -> str:
        self.output += self._printing.flush()
        return "\n".join(self.output.strip().splitlines()[-3:])[-500:]

    def _failed(self, reason: object) -> str:
        return f'The {self.entry.noun} "{self.entry.name}" in {self.path.name} failed. {reason}'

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
            self._services.bus.dispatch(event)
        self._report(self._request() if self.status == "waiting" else self.error)

    def _request(self) -> str:
        lack = self._lack.removeprefix("It ") if self.needs else "needs your consent."
        act = {None: "Allow it", "input": "Enter it", "sign_in": "Do that"}[self.needs]
        return (
            f'The {self.entry.noun} "{self.entry.name}" {lack} {act} on the Plugins page, '
            f"or run `{self.command_to_run}`."
        )

    def _report(self, problem: str | None) -> None:
        source = f"plugin:{self.name}"
        if problem != self._problem:
            self._problem = problem
            self._services.bus.dispatch(
                Problem(source=source, message=problem) if problem else ProblemSolved(source=source)
            )
