"""Finding the JSON files in a folder, and the MCP servers and coding agents in each."""

import contextlib
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from meanwhile.system.errors import MeanwhileError
from meanwhile.system.text_files import read_text
from meanwhile.system.watching import Stamp, stamp_of
from meanwhile.tools.plugins.files import is_ignored
from meanwhile.tools.servers.jsonc import Document, ServerError, parse
from meanwhile.tools.servers.launch import Launch, Written, launch_of
from meanwhile.tools.servers.variables import FieldError, Input, Variables

MAX_FILE_BYTES = 1_000_000

Kind = Literal["mcp", "agent"]

_AGENTS = "agent_servers"
_SECTIONS = (("mcpServers",), ("servers",), ("mcp", "servers"), (_AGENTS,))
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
    kind: Kind = "mcp"

    @property
    def listed_as(self) -> str:
        """Its kind sets its name apart from a plugin's."""
        return f"{self.kind}:{self.name}"

    @property
    def noun(self) -> str:
        return "agent" if self.kind == "agent" else "server"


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
            f'{document.place()}: there is no "mcpServers" or "{_AGENTS}". Write {{"mcpServers": '
            '{"NAME": {"command": ...}}}, or start the file\'s name with _ if it is about '
            "something else."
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


def unreadable(path: Path, error: str) -> Entry:
    """Stands for a file that cannot be read, among the agents if it seems to be about them."""
    with contextlib.suppress(MeanwhileError):
        if (
            (stamp := stamp_of(path))
            and stamp.size <= MAX_FILE_BYTES
            and _AGENTS in read_text(path)
        ):
            return Entry(path.name, path, error=error, kind="agent")
    return Entry(path.name, path, error=error)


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
    kind: Kind = "agent" if keys[0] == _AGENTS else "mcp"
    entry = Entry(" ".join(keys[-1].split()), document.path, kind=kind)
    variables = Variables(entry.path, inputs)
    try:
        written = _written(value)
        entry = replace(entry, disabled=written.disabled or not written.enabled)
        launch = (_agent_launch if kind == "agent" else launch_of)(written, variables)
        entry = replace(entry, launch=launch, disabled_tools=tuple(written.disabled_tools))
    except FieldError as error:
        place = document.place(*keys, error.key)
        entry = replace(entry, error=f'{place}, {entry.noun} "{entry.name}": {error}')
    return replace(entry, env_file=variables.env_file)


def _agent_launch(written: Written, variables: Variables) -> Launch:
    """Zed's "type" says who installs the agent. All that we need is its command."""
    if written.url:
        raise FieldError("url", 'an agent runs on this computer. Give its "command".')
    if not written.command.strip():
        raise FieldError(
            "",
            'it has no "command". If Zed installed this agent for itself, install it yourself, '
            'and give its "command" and "args".',
        )
    return launch_of(written.model_copy(update={"type": ""}), variables)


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
