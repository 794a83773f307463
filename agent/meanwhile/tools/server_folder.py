import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from meanwhile.system.errors import MeanwhileError
from meanwhile.system.threads import in_thread
from meanwhile.system.watching import LOOK_EVERY, Stamp, next_change, stamp_of
from meanwhile.tools.agents.agent import CodingAgent
from meanwhile.tools.mcp import account
from meanwhile.tools.mcp.server import Server
from meanwhile.tools.servers.files import Entry, find_files, read_entries, unreadable
from meanwhile.tools.servers.hosted import Hosted
from meanwhile.tools.servers.jsonc import ServerError
from meanwhile.tools.servers.saved_state import SavedState
from meanwhile.tools.source import Offer, Services

START_PATIENCE = 15.0
"""How long a session that does not watch waits for a server whose tools it has never seen."""
CLOSE_PATIENCE = 0.45

Look = tuple[dict[Path, Stamp], dict[Path, Stamp | None]]
"""The JSON files, and the other files that bear on servers: the saved state and each `envFile`."""


class ServerFolder:
    """The MCP servers and coding agents that the files in a folder name, as a source of tools."""

    def __init__(self, folder: Path, state_dir: Path, *, watch: bool) -> None:
        """`state_dir` keeps the user's choices."""
        self._folder = folder.absolute()
        self._saved_state = SavedState(state_dir)
        self._watch = watch
        self._servers: dict[str, Hosted] = {}
        self._last_good: dict[Path, list[Entry]] = {}
        self._env_files: tuple[Path, ...] = ()
        self._running: set[asyncio.Future[None]] = set()
        self._watcher: asyncio.Task[None] | None = None
        self._closed = False

    @property
    def servers(self) -> tuple[Hosted, ...]:
        """A file that cannot be read is among them, under its own name."""
        return tuple(self._servers.values())

    @property
    def offers(self) -> Sequence[Offer]:
        return [offer for server in self.servers for offer in server.offers]

    async def start(self, services: Services, changed: Callable[[], None]) -> None:
        self._services, self._changed = services, changed
        look = await in_thread(self._look)
        self._apply(await in_thread(self._read, look))
        if self._watch and not self._closed:
            self._watcher = asyncio.create_task(self._follow(look))
        elif unknown := [each.started() for each in self.servers if not each.knows_tools]:
            await asyncio.wait(map(asyncio.create_task, unknown), timeout=START_PATIENCE)

    async def started(self) -> None:
        """Wait until each server that may run has listed its tools, or failed."""
        await asyncio.gather(*(server.started() for server in self.servers))

    async def close(self) -> None:
        self._closed = True
        if self._watcher is not None:
            self._watcher.cancel()
        for server in self.servers:
            server.close()
        if self._running:
            await asyncio.wait(self._running, timeout=CLOSE_PATIENCE)

    def server(self, name: str) -> Hosted:
        for listed_as in (name, f"mcp:{name}", f"agent:{name}"):
            if listed_as in self._servers:
                return self._servers[listed_as]
        raise ServerError(f"There is no MCP server named {name} in {self._folder}, and no agent.")

    def allow(self, name: str, fingerprint: str) -> None:
        """Agree to a launch. `fingerprint` is that of the one which the user was shown."""
        server = self.server(name)
        if server.entry.launch is None or server.entry.launch.fingerprint != fingerprint:
            raise ServerError(f"{server.path} has changed meanwhile. Look at {name} again.")
        if self._saved_state[server.name].allowed != fingerprint:
            self._choose(server, allowed=fingerprint, always_allowed=frozenset(), tools=None)

    def set_enabled(self, name: str, on: bool) -> None:
        server = self.server(name)
        if on and server.entry.disabled:
            raise ServerError(f'{server.path} disables it. Take out "disabled" there.')
        self._choose(server, enabled=on)

    def set_always_allowed(self, name: str, tool: str, on: bool) -> None:
        server = self.server(name)
        others = self._saved_state[server.name].always_allowed - {tool}
        self._choose(server, always_allowed=others | {tool} if on else others)

    def reload(self, name: str) -> None:
        self.server(name).refresh(restart=True)

    async def inputs(self, name: str) -> dict[str, str]:
        """The values that the user has given for a server's `${input:...}`."""
        return await in_thread(self.server(name).credentials.inputs)

    async def save_inputs(self, name: str, changes: Mapping[str, str | None]) -> None:
        """None removes a value."""
        server = self.server(name)
        await in_thread(server.credentials.save_inputs, changes)
        self._choose(server, credentials_changed=time.time())

    async def sign_in(self, name: str, show_address: Callable[[str], None]) -> None:
        """Opens the browser, and waits for the user. `show_address` runs on another thread."""
        server = self.server(name)
        if not isinstance(server, Server):
            raise ServerError(f"{server.name} has a sign-in of its own. Run it in a terminal.")
        await server.started()
        if (launch := server.entry.launch) and not launch.may_sign_in:
            raise ServerError(
                f"{server.name} has no sign-in: it is a command, or its file gives its token."
            )
        if launch is None or server.needs_consent or not server.enabled:
            raise ServerError(server.error or f"Allow and enable {server.name} first.")
        await account.sign_in(launch, server.credentials, server.challenge, show_address)
        self._choose(self.server(name), signed_in=True, credentials_changed=time.time())

    async def sign_out(self, name: str) -> None:
        await account.sign_out(self.server(name).credentials)
        self._choose(
            self.server(name), signed_in=False, credentials_changed=time.time(), tools=None
        )

    def _choose(self, server: Hosted, **choices: object) -> None:
        self._saved_state.update(server.name, **choices)
        server.refresh()

    def _host(self, entry: Entry) -> Hosted:
        shared = (entry, self._saved_state, self._services, self._changed)
        if entry.kind == "agent":
            return CodingAgent(*shared, self._see_off, lambda: self.servers)
        return Server(*shared, self._see_off)

    def _see_off(self, gone: asyncio.Future[None]) -> None:
        self._running.add(gone)
        gone.add_done_callback(self._running.discard)

    async def _follow(self, applied: Look) -> None:
        def known() -> Look:
            return applied

        while True:
            first, second = await next_change(self._look, known, LOOK_EVERY)
            if first == second:
                applied = second
                self._apply(await in_thread(self._read, applied))

    def _look(self) -> Look:
        others = (self._saved_state.path, *self._env_files)
        return find_files(self._folder), {path: stamp_of(path) for path in others}

    def _read(self, look: Look) -> dict[str, Entry]:
        entries: dict[str, Entry] = {}
        self._last_good = {path: self._last_good.get(path, []) for path in look[0]}
        for path in look[0]:
            try:
                self._last_good[path] = read_entries(path)
            except MeanwhileError as error:
                kept = "\nIts last good version stays in use." if self._last_good[path] else ""
                broken = unreadable(path, f"{error}{kept}")
                entries[broken.listed_as] = broken
            for entry in self._last_good[path]:
                if first := entries.get(entry.listed_as):
                    entry = _second_of_its_name(entry, first)
                entries[entry.listed_as] = entry
        self._env_files = tuple(each.env_file for each in entries.values() if each.env_file)
        return entries

    def _apply(self, entries: dict[str, Entry]) -> None:
        if self._closed:
            return
        self._saved_state.read()
        for name in self._servers.keys() - entries.keys():
            self._servers.pop(name).remove()
        self._servers = {
            name: self._servers.get(name) or self._host(entry) for name, entry in entries.items()
        }
        for name, server in self._servers.items():
            server.entry = entries[name]
            server.refresh()


def _second_of_its_name(entry: Entry, first: Entry) -> Entry:
    one = "an agent" if entry.kind == "agent" else "a server"
    error = f'{entry.path}: {first.path.name} already has {one} "{entry.name}". Rename one.'
    return replace(entry, name=f"{entry.name} in {entry.path.name}", launch=None, error=error)
