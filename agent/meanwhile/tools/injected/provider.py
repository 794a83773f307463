from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from meanwhile.core.bus import EventBus
from meanwhile.tools.injected.notifier import Notifier
from meanwhile.tools.injected.scheduler import Scheduler
from meanwhile.tools.injected.settings import PluginSettings, SettingsStore
from meanwhile.tools.injected.storage import Storage
from meanwhile.tools.injected.workspace import Workspace

FACILITIES = (Storage, Scheduler, Notifier)


def is_settings(kind: object) -> bool:
    return isinstance(kind, type) and PluginSettings in kind.__mro__


@dataclass(frozen=True)
class Provider:
    """Makes the facility that a parameter's type asks for."""

    workspace: Workspace | None = None
    """None for the app's."""
    settings: PluginSettings | Mapping[str, Any] | None = None
    """Takes the place of the file and the keyring, in a test."""

    def provide(self, kind: type, plugin: str, bus: EventBus) -> object:
        """May block."""
        if kind is Notifier:
            return Notifier(bus)
        workspace = self.workspace or Workspace.of_app()
        if not issubclass(kind, PluginSettings):
            return (Storage if kind is Storage else Scheduler)(workspace, plugin)
        if self.settings is not None:
            return kind.model_validate(self.settings)
        return SettingsStore(workspace, plugin).load(kind)
