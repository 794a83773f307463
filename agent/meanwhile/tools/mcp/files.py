"""Finding the MCP files in a folder, and the servers in each."""

import contextlib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from meanwhile.system.text_files import read_text
from meanwhile.system.watching import Stamp, stamp_of
from meanwhile.tools.mcp.jsonc import Document, ServerError, parse
from meanwhile.tools.mcp.launch import Launch, Written, launch_of
from meanwhile.tools.mcp.variables import FieldError, Input, Variables
from meanwhile.tools.plugins.files import is_ignored

MAX_FILE_BYTES = 1_000_000

_SECTIONS = (("mcpServers",), ("servers",), ("mcp", "servers"))
_ABOUT_SERVERS = re.compile(r"mcp|servers|\bcommand\b", re.IGNORECASE)
_EXPECTED = {"list_type": "a list in [ ]", "dict_type": "an object in { }", "string_type": "text"}


@dataclass(frozen=True)
class Entry:
    """A server as its file has it: a `launch`, or the `error` that keeps it from having one."""

    name: str
    path: Path
    launch: Launch | None = None
    error: str | None = None
    disabled: bool = False
    disabled_tools: tuple[str, ...] = ()
    env_file: Path | None = None


def find_files(folder: Path) -> dict[Path, Stamp]:
    try:
        names = sorted(filter(_may_name_servers, os.listdir(folder)))  # noqa: PTH208 (speed)
    except OSError:
        return {}
    return {folder / name: stamp for name in names if (stamp := stamp_of(folder / name))}


def read_entries(path: Path) -> list[Entry]:
    """Empty for JSON that is about something else, such as a plugin's data."""
    if (stamp := stamp_of(path)) and stamp.size > MAX_FILE_BYTES:
        raise ServerError(f"{path}: it is over 1 MB. If it is data, start its name with _.")
    text = read_text(path)
    if text.strip() and not _ABOUT_SERVERS.search(path.name + text):
        return []
    document = parse(path, text if text.strip() else "{}")
    sections = [keys for keys in _SECTIONS if keys in document.lines]
    if not sections:
        raise ServerError(
            f'{document.place()}: there is no "mcpServers". Write {{"mcpServers": {{"NAME": '
            '{"command": ...}}}, or start the file\'s name with _ if it is about something else.'
        )
    entries = []
    for keys in sections:
        holder = document.value
        for key in keys[:-1]:
            holder = holder[key]
        servers, inputs = holder[keys[-1]], _declared_inputs(holder.get("inputs"))
        if not isinstance(servers, dict):
            raise ServerError(
                f'{document.place(*keys)}: "{keys[-1]}" must be an object in {{ }}, '
                "with a name for each server."
            )
        entries += [_entry(document, (*keys, name), each, inputs) for name, each in servers.items()]
    return entries


def _may_name_servers(name: str) -> bool:
    return name.lower().endswith((".json", ".jsonc")) and not is_ignored(name)


def _declared_inputs(written: object) -> dict[str, Input]:
    """One whose declaration cannot be read is still asked for, by its id and as a password."""
    inputs = []
    for each in written if isinstance(written, list) else ():
        with contextlib.suppress(ValidationError):
            inputs.append(Input.model_validate(each))
    return {each.id: each for each in inputs}


def _entry(
    document: Document, keys: tuple[str, ...], value: object, inputs: dict[str, Input]
) -> Entry:
    name, path, disabled = " ".join(keys[-1].split()), document.path, False
    variables = Variables(path, inputs)
    try:
        written = _written(value)
        disabled = written.disabled or not written.enabled
        launch = launch_of(written, variables)
    except FieldError as error:
        message = f'{document.place(*keys, error.key)}, server "{name}": {error}'
        return Entry(name, path, error=message, disabled=disabled, env_file=variables.env_file)
    return Entry(
        name, path, launch, None, disabled, tuple(written.disabled_tools), variables.env_file
    )


def _written(value: object) -> Written:
    if not isinstance(value, dict):
        raise FieldError("", 'it must be an object in { }, with a "command" or a "url".')
    try:
        return Written.model_validate({k: each for k, each in value.items() if each is not None})
    except ValidationError as error:
        fault = error.errors()[0]
        key, *inside = map(str, fault["loc"])
        subject = f'each value in "{key}"' if inside else f'"{key}"'
        expected = _EXPECTED.get(fault["type"], "true or false")
        raise FieldError(key, f"{subject} must be {expected}.") from None
