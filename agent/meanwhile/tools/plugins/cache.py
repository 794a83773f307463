"""Each plugin's last good code and its schemas, so that a start needs no worker."""

import contextlib
import json
import logging
import sys
from dataclasses import asdict, dataclass
from importlib import metadata
from pathlib import Path

from meanwhile.core.tool_spec import ToolSpec
from meanwhile.system.text_files import replace_file
from meanwhile.tools.plugins.files import PluginCode, digest

log = logging.getLogger(__name__)

FORMAT = 6
"""Raise it when a worker would describe the same code differently."""


@dataclass(frozen=True)
class Cached:
    code: PluginCode
    specs: tuple[ToolSpec, ...]
    trusted: bool
    """False if the plugin must be imported anyway, as when another installation read it."""


class PluginCache:
    """An entry that cannot be read or written costs only time."""

    def __init__(self, folder: Path, *, trust: bool = True) -> None:
        self._folder, self._trust = folder, trust
        self._maker = f"{FORMAT} {sys.executable} {sys.version} "
        with contextlib.suppress(metadata.PackageNotFoundError):
            self._maker += metadata.version("meanwhile-assistant")

    def read(self, plugin: Path) -> Cached | None:
        try:
            entry = json.loads(self._file(str(plugin)).read_bytes())
            specs = tuple(map(ToolSpec.from_json, entry["tools"]))
            trusted = self._trust and entry["maker"] == self._maker
            return Cached(PluginCode(**entry["code"]), specs, trusted)
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def write(self, code: PluginCode, specs: tuple[ToolSpec, ...]) -> None:
        entry = {"maker": self._maker, "code": asdict(code), "tools": [asdict(s) for s in specs]}
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            replace_file(self._file(code.path), json.dumps(entry).encode())
        except OSError as error:
            log.warning("The plugin %s could not be cached: %s", code.name, error)

    def forget(self, plugin: Path) -> None:
        with contextlib.suppress(OSError):
            self._file(str(plugin)).unlink()

    def _file(self, plugin: str) -> Path:
        return self._folder / f"{digest(plugin)}.json"
