"""`meanwhile doctor`: checks the devices, models, engine and plugins, and downloads nothing."""

from contextlib import aclosing

from meanwhile.audio.live import check_devices
from meanwhile.bus import EventBus
from meanwhile.dry_run import Router, loaded
from meanwhile.errors import MeanwhileError
from meanwhile.models import store
from meanwhile.tools.spec import ToolSpec
from meanwhile_app.assembly import Assembly
from meanwhile_app.commands.models import needed_models
from meanwhile_app.options import Options
from meanwhile_app.terminal import Printer, run_printing, show


class _Checks:
    def __init__(self, assembly: Assembly) -> None:
        self.all_ok = True
        self._assembly = assembly

    async def run(self, bus: EventBus) -> None:
        for device in check_devices():
            self._tell(device.ok, device.role, device.detail)
        tools = await self._check_plugins()
        name = self._assembly.settings.engine
        if name == "local" and not self._check_models():
            self._tell(False, "engine", "local: not tried, because a model is missing.")
        else:
            await self._check_engine(name, tools, bus)

    async def _check_plugins(self) -> tuple[ToolSpec, ...]:
        folder = self._assembly.plugins(watch=False, recheck=True)
        self._tell(True, "plugin folder", str(self._assembly.plugin_folder))
        async with loaded(folder, EventBus()) as tools:
            for plugin in folder.plugins:
                names = ", ".join(tool.name for tool in plugin.tools)
                self._tell(not plugin.error, f"plugin {plugin.name}", plugin.error or names)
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

    async def _check_engine(self, name: str, tools: tuple[ToolSpec, ...], bus: EventBus) -> None:
        router = Router(self._assembly.engine(), self._assembly.instructions, bus.dispatch)
        try:
            async with aclosing(router):
                await router.start(tools)
                await router.route("Hello.")
        except MeanwhileError as error:
            self._tell(False, "engine", f"{name}: {error}")
        else:
            self._tell(True, "engine", f"{name} answers.")

    def _tell(self, ok: bool, subject: str, detail: str) -> None:
        self.all_ok &= ok
        show(f"{'ok     ' if ok else 'PROBLEM'} {subject}: {detail}")


def run(options: Options) -> int:
    checks = _Checks(Assembly(options))
    run_printing(Printer(as_json=False, quiet=True), checks.run)
    return 0 if checks.all_ok else 1
