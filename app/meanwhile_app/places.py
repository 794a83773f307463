"""Where things are. The window needs these before anything heavy is imported."""

from pathlib import Path

from meanwhile.folders import Folders
from meanwhile_app.options import Options

_HERE = Path(__file__).parent
# A wheel has these inside the package, and a clone has them at its top.
_BUNDLE = _HERE if (_HERE / "resources").is_dir() else _HERE.parents[1]
RESOURCES = _BUNDLE / "resources"
BUILTIN_PLUGINS = _BUNDLE / "plugins"
SETTINGS_FILE = "settings.toml"


def plugin_folder(options: Options, folders: Folders) -> Path:
    return (options.plugins or folders.plugins).expanduser().absolute()
