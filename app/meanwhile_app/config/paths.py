"""Where things are. The window needs these before anything heavy is imported."""

from pathlib import Path

from meanwhile.system.folders import Folders
from meanwhile_app.config.options import Options

_PACKAGE = Path(__file__).parents[1]
# A wheel has these inside the package, and a clone has them at its top.
_BUNDLE = _PACKAGE if (_PACKAGE / "resources").is_dir() else _PACKAGE.parents[1]
RESOURCES = _BUNDLE / "resources"
BUILTIN_PLUGINS = _BUNDLE / "plugins"
SETTINGS_FILE = "settings.toml"


def plugin_folder(options: Options, folders: Folders) -> Path:
    return (options.plugins or folders.plugins).expanduser().absolute()
