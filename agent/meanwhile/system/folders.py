"""Where the user's files live. `MEANWHILE_HOME` moves them all into one folder."""

import os
from dataclasses import dataclass
from pathlib import Path

import platformdirs


@dataclass(frozen=True)
class Folders:
    """The folders for settings, data, plugins and caches."""

    settings: Path
    data: Path
    plugins: Path
    cache: Path

    @classmethod
    def find(cls) -> "Folders":
        if setting := os.environ.get("MEANWHILE_HOME"):
            home = Path(setting).expanduser().absolute()
            return cls(home, home / "data", home / "plugins", home / "cache")
        system = platformdirs.PlatformDirs("meanwhile", appauthor=False)
        data = system.user_data_path
        return cls(system.user_config_path, data, data / "plugins", system.user_cache_path)
