import tomllib
from contextlib import suppress
from pathlib import Path

from meanwhile.system.errors import MeanwhileError
from meanwhile.system.text_files import parse_toml, read_text, write_text
from meanwhile_app.config.paths import SETTINGS_FILE
from meanwhile_app.config.settings import Settings, flattened
from meanwhile_app.config.settings_rules import FORMAT, KeyPath, checked, faults

_NEW_FILE = (
    "# Meanwhile's settings. An empty or missing value means the default.\n"
    "# Keys do not belong here: they go in the system keyring, or in the environment.\n"
)


class SettingsFile:
    """Settings as a TOML file. One that cannot be understood is reported, and never overwritten."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / SETTINGS_FILE

    def load(self) -> Settings:
        return self._parse(read_text(self.path))

    def save(self, settings: Settings) -> None:
        """Changes only the values that differ, and keeps all else as the user wrote it."""
        import tomlkit  # slow to import, and most runs only read

        text = read_text(self.path)
        before = self._parse(text).values
        document = tomlkit.parse(text or _NEW_FILE)
        document.setdefault("format", FORMAT)
        document.setdefault("engine", settings.engine)
        for name, value in settings.values.items():
            if value != before[name]:
                table, _, key = name.rpartition(".")
                if isinstance(value, str) and "\n" in value:
                    value = tomlkit.string(value, multiline=True)
                # Emptied and not removed, because a comment on its line would go with it.
                place = document.setdefault(table, {}) if table else document
                place[key] = "" if value is None else value
        text = tomlkit.dumps(document)
        if self._parse(text) != settings:
            raise MeanwhileError(f"Cannot fit the change into {self.path}. Edit it by hand.")
        write_text(self.path, text)

    def _parse(self, text: str) -> Settings:
        found = parse_toml(text, self.path)
        for path, fault in faults(found):
            raise MeanwhileError(f"{self.path}, line {_line_of(path, text)}: {fault}")
        found.pop("format", None)
        values = {name: checked(name, value) for name, value in flattened(found).items()}
        return Settings().with_values(values)


def _line_of(path: KeyPath, text: str) -> int:
    """TOML parsers keep no positions, so this finds the shortest beginning that has the key."""
    lines, last_whole = text.split("\n"), 0
    for count in range(1, len(lines) + 1):
        with suppress(tomllib.TOMLDecodeError):
            table = tomllib.loads("\n".join(lines[:count]))
            if path[-1] in (table.get(path[0], {}) if path[1:] else table):
                break
            last_whole = count
    return last_whole + 1
