"""`meanwhile plugins list`, `call`, `new`, `allow`, `inputs`, `sign-in` and `sign-out`."""

import shlex
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from textwrap import indent

from meanwhile.core.bus import EventBus
from meanwhile.core.events import PluginUpdated
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.session.dry_run import call_tool, loaded
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.threads import in_thread
from meanwhile.tools.plugins.files import find_plugins
from meanwhile.tools.plugins.plugin import Plugin
from meanwhile.tools.server_folder import ServerFolder
from meanwhile.tools.servers.hosted import Hosted
from meanwhile_app.cli.credentials import ask_for_inputs, has_terminal, sign_in
from meanwhile_app.config.options import Options
from meanwhile_app.config.paths import BUILTIN_PLUGINS
from meanwhile_app.host.terminal import Printer, run_printing, show, show_json, warn
from meanwhile_app.wiring.assembly import Assembly
from meanwhile_app.wiring.plugin_manager import consent_of, create_plugin
from meanwhile_app.wiring.sources import Sources


def run(options: Options) -> int:
    actions = {"list": _list, "call": _call, "new": _new, "allow": _allow}
    return actions.get(options.action, _manage_server)(Assembly(options))


@asynccontextmanager
async def checked(
    assembly: Assembly, bus: EventBus
) -> AsyncIterator[tuple[list[Plugin | Hosted], tuple[ToolSpec, ...]]]:
    """Every plugin and server, each tried afresh, and the tools that they offer."""
    sources = assembly.sources(watch=False, recheck=True)
    async with loaded(sources, bus) as tools:
        await sources.servers.started()
        yield _everything(sources), tools


def what_it_needs(plugin: Plugin | Hosted) -> str:
    """Of one that is waiting."""
    if isinstance(plugin, Hosted) and plugin.needs:
        return f"{plugin.message} Run `{plugin.command_to_run}`."
    return f"It needs your consent. Run `meanwhile plugins allow {shlex.quote(plugin.name)}`."


def _everything(sources: Sources) -> list[Plugin | Hosted]:
    return [*sources.plugins.plugins, *sources.servers.servers]


def _list(assembly: Assembly) -> int:
    as_json = assembly.options.json

    async def list_each(bus: EventBus) -> None:
        async with checked(assembly, bus) as (plugins, _):
            for plugin in plugins:
                (_show_as_json if as_json else _show_as_text)(plugin)

    run_printing(Printer(as_json=False, quiet=True), list_each)
    if not as_json:
        show(f"\nYour plugins go in {assembly.plugin_folder}")
    return 0


def _show_as_json(plugin: Plugin | Hosted) -> None:
    tools = [
        {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
        | ({"hidden": True} if tool.hidden else {})
        for tool in plugin.tools
    ]
    show_json(
        {"plugin": plugin.name, "status": plugin.status, "error": plugin.error, "tools": tools}
    )


def _show_as_text(plugin: Plugin | Hosted) -> None:
    lines = [f"error: {plugin.error}"] if plugin.error else []
    if consent := consent_of(plugin):
        lines += [what_it_needs(plugin), indent(consent.subject, "  ")]
    elif plugin.status == "waiting":
        lines.append(what_it_needs(plugin))
    elif plugin.status == "disabled":
        lines.append("disabled")
    body = indent("\n".join([*lines, *map(_signature, plugin.tools)]), "  ")
    show(f"{plugin.name} ({plugin.path})\n{body}".rstrip())


def _signature(tool: ToolSpec) -> str:
    required = tool.parameters.get("required", ())
    parameters = [
        f"{name}{'' if name in required else '?'}: {_type_of(schema)}"
        for name, schema in tool.parameters.get("properties", {}).items()
    ]
    mark = " [hidden]" if tool.hidden else ""
    return f"{tool.name}({', '.join(parameters)}){mark}: {' '.join(tool.description.split())}"


def _type_of(schema: object) -> str:
    match schema:
        case {"anyOf": [*options]}:
            return " | ".join(_type_of(each) for each in options if each != {"type": "null"})
        case {"type": [*kinds]}:
            return " | ".join(str(kind) for kind in kinds if kind != "null")
        case {"type": str(kind)}:
            return kind
    return "any"


def _call(assembly: Assembly) -> int:
    options, sources = assembly.options, assembly.sources(watch=False)

    async def call(bus: EventBus) -> bool:
        return await call_tool(sources, bus, options.name, options.arguments)

    return 0 if run_printing(Printer(as_json=options.json), call) else 1


def _new(assembly: Assembly) -> int:
    assembly.make_plugin_folder()
    path = create_plugin(assembly.plugin_folder, assembly.options.name)
    show(str(path))
    if path.stem in find_plugins([BUILTIN_PLUGINS]):
        warn(f"It takes the place of the built-in {path.stem} plugin. Rename it to have both.")
    return 0


def _allow(assembly: Assembly) -> int:
    options, sources = assembly.options, assembly.sources(watch=False)

    async def tell(event: PluginUpdated) -> None:
        if event.status == "installing" and event.message not in told:
            told.add(event.message)
            warn(f"{event.plugin}: {event.message}")

    async def allow(bus: EventBus) -> bool:
        async with loaded(sources, bus):
            plugin = _find(sources, options.name)
            if consent := consent_of(plugin):
                show(f"{plugin.name} ({plugin.path})\n{indent(consent.subject, '  ')}")
                if not (options.yes or await _agrees(consent.question)):
                    return False
                bus.subscribe(PluginUpdated, tell)
                if isinstance(plugin, Hosted):
                    sources.servers.allow(plugin.name, consent.token)
                else:
                    await sources.plugins.allow_packages(plugin.name, plugin.wanted_packages)
            if isinstance(plugin, Hosted):
                await plugin.started()
            was_waiting = bool(consent) or plugin.status == "waiting"
            if isinstance(plugin, Hosted) and has_terminal() and not options.yes:
                await _offer_what_it_needs(sources.servers, plugin)
            _show_in_use(plugin, "now" if was_waiting else "already")
            return True

    told: set[str | None] = set()
    # On a bus of its own, as the problems of other plugins are beside the point.
    return 0 if run_printing(Printer(as_json=False), lambda _: allow(EventBus())) else 1


async def _offer_what_it_needs(servers: ServerFolder, server: Hosted) -> None:
    if server.needs == "input":
        await ask_for_inputs(servers, server)
    if server.needs == "sign_in" and await _agrees(f"{server.message} Open the browser?"):
        await sign_in(servers, server)


def _manage_server(assembly: Assembly) -> int:
    options, sources = assembly.options, assembly.sources(watch=False)

    async def manage(_: EventBus) -> None:
        async with loaded(sources, EventBus()):
            server = sources.servers.server(options.name)
            if options.action == "sign-out":
                await sources.servers.sign_out(server.name)
                show(f"You are signed out of {server.name}.")
                return
            if server.needs_consent or server.entry.error:
                raise MeanwhileError(server.entry.error or what_it_needs(server))
            action = sign_in if options.action == "sign-in" else ask_for_inputs
            await action(sources.servers, server)
            _show_in_use(server, "now")

    run_printing(Printer(as_json=False), manage)
    return 0


def _show_in_use(plugin: Plugin | Hosted, since: str) -> None:
    if plugin.error or not plugin.enabled:
        raise MeanwhileError(plugin.error or f"{plugin.name} is disabled. Enable it first.")
    if isinstance(plugin, Hosted) and plugin.needs:
        raise MeanwhileError(f"{plugin.name} is not in use yet. {what_it_needs(plugin)}")
    tools = ", ".join(tool.name for tool in plugin.tools) or "none"
    show(f"{plugin.name} is {since} in use. Its tools: {tools}")


def _find(sources: Sources, name: str) -> Plugin | Hosted:
    """Of a plugin, a server and an agent with this name, one that waits."""
    found = [
        each for each in _everything(sources) if each.name in (name, f"mcp:{name}", f"agent:{name}")
    ]
    if not found:
        waiting = ", ".join(each.name for each in _everything(sources) if consent_of(each))
        raise MeanwhileError(
            f"There is no plugin or server named {name}. Waiting for consent: {waiting or 'none'}."
        )
    return min(found, key=lambda each: each.status != "waiting")


async def _agrees(question: str) -> bool:
    if not has_terminal():
        raise MeanwhileError("There is no terminal to ask on. To agree, add --yes.")
    try:
        return (await in_thread(input, f"{question} [y/N] ")).strip().lower() in ("y", "yes")
    except EOFError:
        return False
