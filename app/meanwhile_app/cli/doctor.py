"""`meanwhile doctor`: checks the devices, models, engine, plugins, MCP servers and agents."""

import asyncio
from contextlib import aclosing, suppress

from meanwhile.audio.live import check_devices
from meanwhile.core.bus import EventBus
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.language.runtime_record import RuntimeRecord
from meanwhile.engines.models import store
from meanwhile.engines.probe import EngineProbe
from meanwhile.session.engine_check import EngineCheck
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.folders import Folders
from meanwhile.tools.agents.agent import CodingAgent
from meanwhile_app.cli.plugins import checked, what_it_needs
from meanwhile_app.config.options import Options
from meanwhile_app.host.terminal import Printer, run_printing, show, warn
from meanwhile_app.wiring.assembly import Assembly
from meanwhile_app.wiring.download_size import needed_models


class _Checks:
    def __init__(self, assembly: Assembly) -> None:
        self.all_ok = True
        self._assembly = assembly

    async def run(self, bus: EventBus) -> None:
        for device in check_devices(choices=self._assembly.settings.audio):
            self._tell(device.ok, device.role, device.detail)
        tools = await self._check_plugins()
        name = self._assembly.settings.engine
        if name == "local" and not self._check_models():
            self._tell(False, "engine", "local: not tried, because a model is missing.")
        else:
            await self._check_engine(name, tools, bus)
            if name == "local":
                self._tell_runtime()

    async def _check_plugins(self) -> tuple[ToolSpec, ...]:
        self._tell(True, "plugin folder", str(self._assembly.plugin_folder))
        async with checked(self._assembly, EventBus()) as (plugins, tools):
            await asyncio.gather(
                *(each.check() for each in plugins if isinstance(each, CodingAgent))
            )
            for plugin in plugins:
                fault = what_it_needs(plugin) if plugin.status == "waiting" else plugin.error
                names = ", ".join(tool.name for tool in plugin.tools) or "no tools"
                detail = fault or (names if plugin.enabled else "disabled")
                self._tell(not fault, f"plugin {plugin.name}", detail)
            return tools

    def _check_models(self) -> bool:
        all_there = True
        for role, choice in needed_models(self._assembly).items():
            files, detail = None, "Not downloaded yet. Run `meanwhile models pull`."
            try:
                if files := store.locate(role, choice):
                    detail = f"{files.name}. {files.note or ''}".strip()
            except MeanwhileError as error:
                detail = str(error)
            self._tell(files is not None, f"{role} model", detail)
            all_there &= files is not None
        return all_there

    def _tell_runtime(self) -> None:
        """After the conversation, which ran the trials if they were due."""
        needed = needed_models(self._assembly)
        with suppress(MeanwhileError):  # the conversation has reported it
            if "language" in needed and (files := store.locate("language", needed["language"])):
                lines = RuntimeRecord(files.path, Folders.find().cache).describe()
                self._tell(True, "runtime", "\n          ".join(lines))

    async def _check_engine(self, name: str, tools: tuple[ToolSpec, ...], bus: EventBus) -> None:
        assembly, passed = self._assembly, True
        language = assembly.settings.speech.language
        check = EngineCheck(assembly.engine(), assembly.instructions, language, bus.dispatch)
        warn(f"Holding a short conversation with the {name} engine. None of your tools will run.")
        async with aclosing(check.run()) as results:
            async for result in results:
                self._tell(result.ok, f"engine {name}, {result.step}", result.detail)
                passed &= result.ok
        if passed and (name != "local" or assembly.settings.chosen.url):
            await self._check_tools_are_taken(name, tools, bus)

    async def _check_tools_are_taken(
        self, name: str, tools: tuple[ToolSpec, ...], bus: EventBus
    ) -> None:
        """A server refuses everything if it dislikes one tool's schema, or has no room for all."""
        probe = EngineProbe(self._assembly.engine(), self._assembly.instructions, bus.dispatch)
        try:
            async with aclosing(probe):
                await probe.start(tools)
                await probe.route("Hello.")
        except MeanwhileError as error:
            self._tell(False, f"engine {name}, your tools", str(error))
        else:
            self._tell(True, f"engine {name}, your tools", f"The server accepts all {len(tools)}.")

    def _tell(self, ok: bool, subject: str, detail: str) -> None:
        self.all_ok &= ok
        show(f"{'ok     ' if ok else 'PROBLEM'} {subject}: {detail}")


def run(options: Options) -> int:
    checks = _Checks(Assembly(options))
    run_printing(Printer(as_json=False, quiet=True), checks.run)
    return 0 if checks.all_ok else 1
