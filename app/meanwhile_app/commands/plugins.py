"""`meanwhile plugins list`, `call` and `new`."""

import keyword
import re

from meanwhile.bus import EventBus
from meanwhile.dry_run import call_tool, loaded
from meanwhile.errors import MeanwhileError
from meanwhile.plugin_host.plugin import Plugin
from meanwhile.tools.spec import ToolSpec
from meanwhile_app.assembly import RESOURCES, Assembly
from meanwhile_app.options import Options
from meanwhile_app.terminal import Printer, run_printing, show, show_json


def run(options: Options) -> int:
    return {"list": _list, "call": _call, "new": _new}[options.action](Assembly(options))


def _list(assembly: Assembly) -> int:
    folder, as_json = assembly.plugins(watch=False, recheck=True), assembly.options.json

    async def list_each(bus: EventBus) -> None:
        async with loaded(folder, bus):
            for plugin in folder.plugins:
                (_show_as_json if as_json else _show_as_text)(plugin)

    run_printing(Printer(as_json=False, quiet=True), list_each)
    if not as_json:
        show(f"\nYour plugins go in {assembly.plugin_folder}")
    return 0


def _show_as_json(plugin: Plugin) -> None:
    tools = [
        {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
        for tool in plugin.tools
    ]
    show_json({"plugin": plugin.name, "error": plugin.error, "tools": tools})


def _show_as_text(plugin: Plugin) -> None:
    error = [f"error: {plugin.error}"] if plugin.error else []
    show("\n  ".join([f"{plugin.name} ({plugin.path})", *error, *map(_signature, plugin.tools)]))


def _signature(tool: ToolSpec) -> str:
    required = tool.parameters.get("required", ())
    parameters = [
        f"{name}{'' if name in required else '?'}: {schema.get('type', 'any')}"
        for name, schema in tool.parameters.get("properties", {}).items()
    ]
    return f"{tool.name}({', '.join(parameters)}): {tool.description}"


def _call(assembly: Assembly) -> int:
    options, folder = assembly.options, assembly.plugins(watch=False)

    async def call(bus: EventBus) -> bool:
        return await call_tool(folder, bus, options.name, options.arguments)

    printer = Printer(as_json=options.json)
    return 0 if run_printing(printer, call) else 1


def _new(assembly: Assembly) -> int:
    name = re.sub(r"[ -]+", "_", assembly.options.name.removesuffix(".py").strip())
    if not re.fullmatch(r"[A-Za-z]\w{0,63}", name, re.ASCII) or keyword.iskeyword(name):
        raise MeanwhileError(
            f"{assembly.options.name!r} cannot name a tool. Use a letter, then up to 63 letters, "
            "digits or underscores, and no Python keyword."
        )
    assembly.make_plugin_folder()
    path = assembly.plugin_folder / f"{name}.py"
    template = (RESOURCES / "plugin_template.py").read_text(encoding="utf-8")
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(template.replace("my_tool", name))
    except OSError as error:
        raise MeanwhileError(f"Cannot create {path}: {error.strerror}.") from error
    show(str(path))
    return 0
