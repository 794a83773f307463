"""Where the user's files live. `MEANWHILE_HOME` moves them all into one folder."""

import os
from contextlib import suppress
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

    def make_private(self) -> None:
        """Shut out other users, also from what an earlier version or a copy left open.

        A folder that cannot be made is reported by whatever then needs it.
        """
        for folder in (self.settings, self.data, self.cache):
            with suppress(OSError):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # `MEANWHILE_HOME` may be a folder with other things in it, which are not ours to change.
        is_shared = self.settings == self.data.parent
        settings = [self.settings / "settings.toml", self.settings / "plugin-settings"]
        if not is_shared:
            _shut(self.settings)
        for path in (self.data, self.cache, self.plugins, *settings):
            _shut(path)
        with suppress(OSError):
            for folder in (self.data, self.data / "lists", self.data / "logs", settings[1]):
                for path in folder.glob("*"):
                    if not path.is_symlink():
                        _shut(path)


def _shut(path: Path) -> None:
    with suppress(OSError):  # it may be missing, and some file systems have no modes
        if (mode := path.stat().st_mode) & 0o077:
            path.chmod(mode & 0o7700)
