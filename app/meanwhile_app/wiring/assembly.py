import os

from meanwhile.audio.base import Audio
from meanwhile.core.bus import EventBus
from meanwhile.core.prompts import DEFAULT_INSTRUCTIONS
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.base import Engine
from meanwhile.engines.factory import create_engine
from meanwhile.scripts.llm import AnthropicLlm, Llm, OpenAICompatibleLlm
from meanwhile.scripts.parameters import Parameters
from meanwhile.session.session import Session
from meanwhile.session.store.faults import StoreError
from meanwhile.session.store.store import FILE_NAME, Store
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.folders import Folders
from meanwhile.tools.injected.workspace import Workspace
from meanwhile.tools.plugins.folder import PluginFolder
from meanwhile.tools.script_tools import job_tools
from meanwhile.tools.server_folder import ServerFolder
from meanwhile_app.config.options import Options
from meanwhile_app.config.paths import BUILTIN_PLUGINS, plugin_folder
from meanwhile_app.config.settings import Settings
from meanwhile_app.config.settings_file import SettingsFile
from meanwhile_app.wiring.sources import Sources


class Assembly:
    """Puts the library's parts together as the settings and options ask."""

    def __init__(self, options: Options, stored: Settings | None = None) -> None:
        """`stored` takes the place of the settings file's content."""
        self.options = options
        self.folders = Folders.find()
        self.settings_file = SettingsFile(self.folders.settings)
        self.settings = (stored or self.settings_file.load()).overridden_by(options)
        """What is in force. Saving in the window replaces it."""
        self.plugin_folder = plugin_folder(options, self.folders)
        os.environ["MEANWHILE_DATA_DIR"] = str(self.folders.data)

    @property
    def instructions(self) -> str:
        return f"{DEFAULT_INSTRUCTIONS}\n{self.settings.instructions}".strip()

    def make_plugin_folder(self) -> None:
        try:
            self.plugin_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise MeanwhileError(
                f"Cannot create the plugin folder {self.plugin_folder}: {error.strerror}. "
                "Put that right, or choose another folder with --plugins."
            ) from error

    def plugins(self, *, watch: bool, recheck: bool = False) -> PluginFolder:
        """A folder that is watched may appear later. Otherwise a missing one is a slip."""
        if not watch and self.options.plugins and not self.plugin_folder.is_dir():
            raise MeanwhileError(f"--plugins names no folder: {self.plugin_folder}")
        folders = [self.plugin_folder] + ([] if self.options.no_builtins else [BUILTIN_PLUGINS])
        cache, state = self.folders.cache / "plugins", self.folders.data / "plugin-host"
        return PluginFolder(folders, cache, state_dir=state, watch=watch, recheck=recheck)

    def sources(self, *, watch: bool, recheck: bool = False) -> Sources:
        servers = ServerFolder(self.plugin_folder, self.folders.data / "mcp", watch=watch)
        return Sources(self.plugins(watch=watch, recheck=recheck), servers)

    def engine(self) -> Engine:
        chosen = self.settings.chosen
        return create_engine(self.settings.engine, chosen.model, chosen.url, self.settings.speech)

    def script_writer(self) -> Llm | str | None:
        """None for the conversation's own model."""
        scripts, talking = self.settings.scripts, self.settings.chosen
        if scripts.provider == "anthropic":
            return AnthropicLlm(scripts.model or "", scripts.url)
        if scripts.provider == "openai-compatible":
            if not scripts.url:
                raise MeanwhileError("Settings name no server to write scripts. Enter its address.")
            return OpenAICompatibleLlm(scripts.url, scripts.model)
        is_loaded = self.settings.engine == "local" and not talking.url
        if scripts.provider == "local" and not (is_loaded and scripts.model == talking.model):
            return f"local:{scripts.model or ''}"
        return None

    async def job_tools(self) -> list[ToolSpec]:
        """Those that a session would begin with. Looking makes no store."""
        path = self.folders.data / FILE_NAME
        if not path.exists():
            return job_tools()
        try:
            async with Store(path) as store:
                takes = {
                    each.name: Parameters(each.code).schema for each in await store.scripts.all()
                }
                can_save = await store.jobs.last_done() is not None
                return job_tools(list(takes), can_save=can_save, takes=takes)
        except StoreError:
            return []

    def session(
        self, audio: Audio, bus: EventBus, *, watch: bool, sources: Sources | None = None
    ) -> Session:
        return Session(
            engine=self.engine(),
            audio=audio,
            sources=[sources or self.sources(watch=watch)],
            instructions=self.instructions,
            bus=bus,
            store=Store(self.folders.data / FILE_NAME),
            script_writer=self.script_writer,
            spare_engine=self.engine,
            workspace=Workspace.of_app(),
            vocabulary=self.settings.words,
        )
