import ast
import asyncio
import keyword
import re
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from meanwhile.core import examples
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.threads import in_thread
from meanwhile.tools.injected.settings import SettingsStore, secret_names
from meanwhile.tools.injected.workspace import Workspace
from meanwhile.tools.mcp.server import Server
from meanwhile.tools.plugins.dropped import AlreadyInstalledError
from meanwhile.tools.plugins.folder import PluginFolder
from meanwhile.tools.plugins.plugin import Plugin
from meanwhile.tools.server_folder import ServerFolder
from meanwhile.tools.servers.hosted import Hosted
from meanwhile.tools.servers.variables import Input
from meanwhile_app.config.paths import RESOURCES
from meanwhile_ui.plugins.backend import (
    HOSTED_PREFIXES,
    Account,
    Consent,
    Details,
    Kind,
    NameTakenError,
    PluginsError,
    StoredSettings,
    Tool,
)

_EDITOR_PATIENCE = 3.0


class PluginManager:
    """The plugins, MCP servers and agents, as the window's Plugins page needs them."""

    def __init__(
        self,
        plugins: PluginFolder,
        servers: ServerFolder,
        folder: Path,
        with_choices: Callable[[ToolSpec], ToolSpec] = lambda spec: spec,
    ) -> None:
        self._with_choices = with_choices
        self._plugins, self._servers, self._folder = plugins, servers, folder
        self._installations: dict[str, asyncio.Task[None]] = {}
        self._sign_ins: dict[str, asyncio.Task[None]] = {}
        self._sign_in_addresses: dict[str, str] = {}

    def kind(self, name: str) -> Kind:
        if name.startswith(HOSTED_PREFIXES):
            return "agent" if name.startswith("agent:") else "server"
        is_builtin = any(each.builtin for each in self._plugins.plugins if each.name == name)
        return "builtin" if is_builtin else "plugin"

    def details(self, name: str) -> Details | None:
        everything: tuple[Plugin | Hosted, ...] = (*self._plugins.plugins, *self._servers.servers)
        if (found := next((each for each in everything if each.name == name), None)) is None:
            return None
        is_server = isinstance(found, Server)
        return Details(
            found.path,
            tuple(
                Tool(
                    t.name,
                    t.description,
                    t.parameters,
                    not t.confirm if is_server else None,
                    tuple(examples.of_tool(t)),
                )
                for t in map(self._with_choices, found.tools)
                if not t.hidden
            ),
            found.output,
            consent_of(found),
            found.settings_schema if isinstance(found, Plugin) else _input_schema(found),
            can_stop_installing=name in self._installations,
            account=self._account(found) if isinstance(found, Server) else None,
        )

    def can_always_allow(self, tool: str) -> bool:
        """Not where a plugin's tool of the same name is the one that runs."""
        is_hidden = any(offer.spec.name == tool for offer in self._plugins.offers)
        specs = (offer.spec for offer in self._servers.offers)
        return not is_hidden and any(spec.confirm for spec in specs if spec.name == tool)

    def replaced_builtin(self, name: str) -> str | None:
        return _file_stem(name) if self.kind(_file_stem(name)) == "builtin" else None

    def set_always_allowed(self, tool: str, on: bool) -> None:
        for server in self._servers.servers:
            if any(spec.name == tool for spec in server.tools):
                with _explained():
                    return self._servers.set_always_allowed(server.name, tool, on)
        raise PluginsError(f"No server has a tool named {tool} any more.")

    def set_enabled(self, name: str, on: bool) -> None:
        with _explained():
            self._source(name).set_enabled(name, on)

    def reload(self, name: str) -> None:
        with _explained():
            self._source(name).reload(name)

    async def allow(self, name: str, consent: Consent) -> None:
        with _explained():
            if name.startswith(HOSTED_PREFIXES):
                return self._servers.allow(name, consent.token)
            work = self._plugins.allow_packages(name, consent.token.split("\n"))
            self._installations[name] = installation = asyncio.create_task(work)
            try:
                await installation
            except MeanwhileError as error:
                if str(error) != self._plugins.plugin(name).error:  # which the page shows already
                    raise
            finally:
                self._installations.pop(name, None)

    def stop_installing(self, name: str) -> None:
        if installation := self._installations.get(name):
            installation.cancel()

    async def sign_in(self, name: str) -> None:
        if name in self._sign_ins:
            return
        work = self._servers.sign_in(name, partial(self._sign_in_addresses.__setitem__, name))
        self._sign_ins[name] = asyncio.create_task(work)
        try:
            with _explained():
                await self._sign_ins[name]
        finally:
            del self._sign_ins[name]
            self._sign_in_addresses.pop(name, None)

    def stop_signing_in(self, name: str) -> None:
        if sign_in := self._sign_ins.get(name):
            sign_in.cancel()

    async def sign_out(self, name: str) -> None:
        with _explained():
            await self._servers.sign_out(name)

    async def open(self, path: Path) -> None:
        if not await in_thread(_open_in_editor, path):
            raise PluginsError(f"No editor opened. The file is {path}")

    def create(self, name: str) -> Path:
        with _explained():
            return create_plugin(self._folder, name)

    async def install(self, path: Path, *, replace: bool) -> None:
        with _explained():
            await self._plugins.install(path, replace=replace)

    async def settings(self, name: str) -> StoredSettings:
        with _explained():
            if name.startswith(HOSTED_PREFIXES):
                return await self._stored_inputs(name)
            store, schema = self._settings_of(name)
            secrets = await in_thread(frozenset, filter(store.has_secret, secret_names(schema)))
            return StoredSettings(await in_thread(store.values), secrets)

    async def save_settings(self, name: str, changes: Mapping[str, Any]) -> None:
        with _explained():
            if name.startswith(HOSTED_PREFIXES):
                await self._save_inputs(name, changes)
            else:
                store, schema = self._settings_of(name)
                await in_thread(store.save, schema, changes)

    async def _stored_inputs(self, name: str) -> StoredSettings:
        inputs, stored = inputs_of(self._servers.server(name)), await self._servers.inputs(name)
        values = {
            each.id: stored.get(each.id, each.default) for each in inputs if not each.password
        }
        return StoredSettings(values, frozenset(stored.keys() - values.keys()))

    async def _save_inputs(self, name: str, changes: Mapping[str, Any]) -> None:
        """The form reports no change for a default that it showed, and saving agrees to that."""
        values = {**await self._servers.inputs(name), **changes}
        for each in inputs_of(self._servers.server(name)):
            if values.get(each.id) is None:
                values[each.id] = each.default
        await self._servers.save_inputs(name, values)

    def _account(self, server: Server) -> Account | None:
        if server.name in self._sign_ins:
            return Account("signing_in", self._sign_in_addresses.get(server.name, ""))
        if server.signed_in:
            return Account("signed_in")
        return Account("signed_out") if server.needs == "sign_in" or server.challenge else None

    def _settings_of(self, name: str) -> tuple[SettingsStore, dict[str, Any]]:
        if (schema := self._plugins.plugin(name).settings_schema) is None:
            raise MeanwhileError(f"{name} has no settings now.")
        return SettingsStore(Workspace.of_app(), name), schema

    def _source(self, name: str) -> PluginFolder | ServerFolder:
        return self._servers if name.startswith(HOSTED_PREFIXES) else self._plugins


def consent_of(plugin: Plugin | Hosted) -> Consent | None:
    """What it waits for the user to agree to."""
    if plugin.status != "waiting":
        return None
    if isinstance(plugin, Plugin):
        packages = "\n".join(plugin.wanted_packages)
        question = "Install these packages? They run with your rights, as the plugin does."
        return Consent(question, packages, packages)
    if not plugin.needs_consent:
        return None
    launch = plugin.entry.launch
    assert launch is not None
    if plugin.entry.kind == "agent":
        question = "Run this command whenever you give it a task? It runs with your rights."
    elif launch.transport == "stdio":
        question = "Run this command, now and at each start? It runs with your rights."
    else:
        question = "Connect to this address? It gets the arguments of each call to its tools."
    return Consent(question, launch.shown, launch.fingerprint)


def inputs_of(server: Hosted) -> tuple[Input, ...]:
    return server.entry.launch.inputs if server.entry.launch else ()


def _input_schema(server: Hosted) -> dict[str, Any] | None:
    """A server's inputs are its settings. Nothing is asked for before the user has allowed it."""
    fields: dict[str, Any] = {}
    for each in () if server.needs_consent else inputs_of(server):
        fields[each.id] = field = {"type": "string", "description": each.description}
        if each.password:
            field["format"] = "password"
        elif each.choices:
            fields[each.id] = field | {"enum": each.choices}
    return {"properties": fields} if fields else None


def create_plugin(folder: Path, wanted: str) -> Path:
    name = _file_stem(wanted)
    if not re.fullmatch(r"[A-Za-z]\w{0,63}", name, re.ASCII) or keyword.iskeyword(name):
        raise MeanwhileError(
            f"{wanted!r} cannot name a tool. Use a letter, then up to 63 letters, "
            "digits or underscores, and no Python keyword."
        )
    path = folder / f"{name}.py"
    template = (RESOURCES / "plugin_template.py").read_text(encoding="utf-8")
    if (folder / name / "__init__.py").exists():
        raise MeanwhileError(f"{folder / name} is a plugin of that name. Choose another.")
    if any(
        isinstance(node, ast.Name) and node.id == name for node in ast.walk(ast.parse(template))
    ):
        raise MeanwhileError(
            f"The new file needs the name {name} for something else. Choose another."
        )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(template.replace("my_tool", name))
    except OSError as error:
        raise MeanwhileError(f"Cannot create {path}: {error.strerror}.") from error
    return path


def _file_stem(wanted: str) -> str:
    return re.sub(r"[ -]+", "_", wanted.strip().removesuffix(".py"))


def _open_in_editor(path: Path) -> bool:
    """On Windows and macOS, the usual way to open a .py file can run it."""
    path = path / "__init__.py" if path.is_dir() else path
    editor = {"win32": ["notepad.exe"], "darwin": ["open", "-t"]}.get(sys.platform, ["xdg-open"])
    nowhere = subprocess.DEVNULL
    try:
        process = subprocess.Popen(
            [*editor, path], stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True
        )
    except OSError:
        return False
    with suppress(subprocess.TimeoutExpired):  # some stay for as long as the editor does
        return process.wait(_EDITOR_PATIENCE) == 0
    return True


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except AlreadyInstalledError as error:
        raise NameTakenError(str(error)) from error
    except MeanwhileError as error:
        raise PluginsError(str(error)) from error
