"""Settings as a TOML file. One that cannot be understood is reported, and never overwritten."""

import errno
import json
import os
import re
import shutil
import tempfile
import tomllib
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from meanwhile import keys
from meanwhile.engines.choice import ENGINE_NAMES
from meanwhile.errors import MeanwhileError
from meanwhile_app.settings import SCRIPT_PROVIDERS, EngineSettings, ScriptSettings, Settings

FORMAT = 1

Table = dict[str, Any]
KeyPath = tuple[str, ...]

_NEW_FILE = (
    "# Meanwhile's settings. An empty or missing value means the default.\n"
    "# Keys do not belong here: they go in the system keyring, or in the environment.\n"
)
_KEYS_ELSEWHERE = "Keys go in the system keyring, by the Settings window, or in the environment."
_TABLES = {**dict.fromkeys(ENGINE_NAMES, ("model", "url")), "scripts": ("provider", "model", "url")}
_CHOICES = {("engine",): ENGINE_NAMES, ("scripts", "provider"): SCRIPT_PROVIDERS}


class SettingsFile:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "settings.toml"

    def load(self) -> Settings:
        return self._parse(self._decode(self._read()))

    def save(self, settings: Settings) -> None:
        """Changes only the values that differ, and keeps all else as the user wrote it."""
        import tomlkit  # slow to import, and most runs only read

        data = self._read()
        text = self._decode(data)
        before = dict(_values(self._parse(text)))
        document = tomlkit.parse(text or _NEW_FILE)
        document.setdefault("format", FORMAT)
        document.setdefault("engine", settings.engine)
        for (*tables, key), value in _values(settings):
            if value != before[(*tables, key)]:
                # Emptied and not removed, because a comment on its line would go with it.
                (document.setdefault(tables[0], {}) if tables else document)[key] = value or ""
        text = tomlkit.dumps(document)
        if self._parse(text) != settings:
            raise MeanwhileError(f"Cannot fit the change into {self.path}. Edit it by hand.")
        encoding = json.detect_encoding(data)
        if "\r\n" in data.decode(encoding):
            text = text.replace("\n", "\r\n")
        try:
            _write_atomically(self.path.resolve(), text.encode(encoding))
        except OSError as error:
            raise MeanwhileError(
                f"Cannot write {self.path}: {error.strerror}. The settings are as they were."
            ) from error

    def _read(self) -> bytes:
        try:
            return self.path.read_bytes()
        except FileNotFoundError:
            return b""
        except OSError as error:
            raise MeanwhileError(
                f"Cannot read {self.path}: {error.strerror}. Put that right, or move it away."
            ) from error

    def _decode(self, data: bytes) -> str:
        try:
            return re.sub(r"\r\n?", "\n", data.decode(json.detect_encoding(data)))
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise self._fault(line, "This is not UTF-8 text. Save the file as UTF-8.") from None

    def _parse(self, text: str) -> Settings:
        try:
            found = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            cause, _, place = str(error).rpartition(" (at ")
            numbered = re.match(r"line (\d+)", place)
            line = int(numbered[1]) if numbered else text.rstrip().count("\n") + 1
            advice = """Write each setting as name = "value", and a Windows path as 'C:\\path'."""
            raise self._fault(line, f"This is not valid TOML ({cause}). {advice}") from None
        for path, fault in _faults(found):
            raise self._fault(_line_of(path, text), fault)

        def given(table: Table) -> Table:
            return {k: v.strip() for k, v in table.items() if isinstance(v, str) and v.strip()}

        return Settings(
            **given(found),
            engines={name: EngineSettings(**given(found.get(name, {}))) for name in ENGINE_NAMES},
            scripts=ScriptSettings(**given(found.get("scripts", {}))),
        )

    def _fault(self, line: int, fault: str) -> MeanwhileError:
        return MeanwhileError(f"{self.path}, line {line}: {fault}")


def address_fault(table: str, url: str) -> str | None:
    """Why `url` cannot be stored there, if it cannot. It is never quoted: it may hold a key."""
    try:
        keys.host_of(url)
    except MeanwhileError as error:
        return str(error)
    parts = urlsplit(url if "://" in url else f"http://{url}")
    if parts.username or parts.password or keys.KEY_PARAMETERS & parse_qs(parts.query).keys():
        return f"The address has a key or a password in it. Take that out. {_KEYS_ELSEWHERE}"
    if re.search(r"\s", url):
        return "The address has a space in it. Take that out."
    schemes = ("https", "http") if table in ("local", "scripts") else ("wss", "ws", "https", "http")
    if parts.scheme not in schemes:
        return f"The address must begin with {schemes[0]}:// or {schemes[1]}://."
    return None


def _values(settings: Settings) -> Iterator[tuple[KeyPath, str | None]]:
    yield ("engine",), settings.engine
    tables = {name: asdict(each) for name, each in settings.engines.items()}
    for name, table in (tables | {"scripts": asdict(settings.scripts)}).items():
        yield from (((name, key), value) for key, value in table.items())


def _faults(found: Table) -> Iterator[tuple[KeyPath, str]]:
    version = found.get("format", FORMAT)
    if type(version) is not int or version < 1:
        yield ("format",), f"The format must be a whole number. Write format = {FORMAT}."
    elif version > FORMAT:
        advice = "Update Meanwhile, or move the file away."
        yield ("format",), f"A newer Meanwhile wrote this file (format {version}). {advice}"
    for name, value in found.items():
        if name == "engine":
            yield from _value_faults((name,), value)
        elif name in _TABLES and isinstance(value, dict):
            for key, each in value.items():
                if key in _TABLES[name]:
                    yield from _value_faults((name, key), each)
                else:
                    yield (name, key), _unknown(key, f"[{name}]", _TABLES[name])
        elif name in _TABLES:
            yield (name,), f"{name} must be a table. Write [{name}], and its settings below it."
        elif name != "format":
            known = ("format", "engine", *(f"[{table}]" for table in _TABLES))
            yield (name,), _unknown(name, "The top of the file", known)


def _value_faults(path: KeyPath, value: object) -> Iterator[tuple[KeyPath, str]]:
    key, choices = path[-1], _CHOICES.get(path)
    if not isinstance(value, str):
        yield path, f"The {key} must be text in quotes."
    elif not (text := value.strip()):
        return
    elif choices and text not in choices:
        yield path, f"There is no such {key}. Choose from: {', '.join(choices)}."
    elif re.search(r"[\x00-\x1f\x7f]", text):
        yield path, f"The {key} has a control character in it. Put a path in 'single quotes'."
    elif key == "url" and (fault := address_fault(path[0], text)):
        yield path, fault


def _unknown(key: str, place: str, known: Collection[str]) -> str:
    is_secret = re.search("key|token|secret|password", key, re.IGNORECASE)
    advice = _KEYS_ELSEWHERE if is_secret else f"{place} takes: {', '.join(known)}."
    return f"There is no setting {key!r}. {advice}"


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


def _write_atomically(path: Path, data: bytes) -> None:
    if path.exists() and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, "it is read-only")
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        with suppress(FileNotFoundError):
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
