"""Reads the command line. Wrong usage ends the program with status 2."""

import json
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from meanwhile.engines.options import ENGINE_NAMES
from meanwhile_app.config.options import Options

Commands = Any  # argparse has no public name for what add_subparsers returns

_INPUTS = "(TEXT | --audio FILE)..."


def parse(arguments: Sequence[str]) -> Options:
    parser = _parser()
    found, rest = parser.parse_known_args(arguments)
    values = vars(found)
    values["command"] = values["command"] or "window"
    if "serve" in values and values["command"] not in ("window", "listen", "ask"):
        parser.error("--serve works only with the window, listen and ask")
    if values["command"] in ("ask", "route"):
        try:
            values["inputs"] = _inputs(rest)
        except ArgumentTypeError as error:
            parser.exit(2, f"meanwhile {values['command']}: error: {error}\n")
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    return Options(**values)


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="meanwhile",
        description="A voice assistant that keeps talking while its tools work. "
        "With no command, it opens its window.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=version("meanwhile-assistant"))
    _add_shared_options(parser)
    parser.add_argument("--hidden", action="store_true", help="start in the tray, if there is one")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    _add(commands, "toggle", "start or stop listening, in the Meanwhile that is running")
    _add(commands, "dictate", "start or end a dictation, in the Meanwhile that is running")
    listen = _add(commands, "listen", "talk through the microphone, with no window", "events")
    ask = _add(commands, "ask", "hold one conversation, a turn per input", "events")
    ask.usage = f"meanwhile ask [options] {_INPUTS}"
    ask.add_argument("--save-audio", type=Path, metavar="OUT.wav", help="save what was said")
    for each in (parser, listen, ask):
        purpose = "let remote frontends connect on this port of 127.0.0.1; 0 picks a free one"
        each.add_argument("--serve", type=_port, default=SUPPRESS, metavar="PORT", help=purpose)
    route = _add(commands, "route", "show the calls that each input would lead to", "each input")
    route.usage = f"meanwhile route [options] {_INPUTS}"

    plugins = _add_group(commands, "plugins", "list, try or create plugins")
    _add(plugins, "list", "list each plugin and its tools, or its error", "each plugin")
    call = _add(plugins, "call", "run one tool, with no model", "events")
    call.add_argument("name", metavar="TOOL")
    call.add_argument("arguments", metavar="JSON", nargs="?", default="{}", type=_json_object)
    new = _add(plugins, "new", "create a plugin from the template")
    new.add_argument("name", metavar="NAME")
    allow = _add(
        plugins, "allow", "agree to a plugin's packages, or to a server's or agent's command"
    )
    allow.add_argument("name", metavar="NAME")
    allow.add_argument("--yes", action="store_true", help="do not ask")
    for name, purpose in (
        ("inputs", "enter the values that an MCP server's file asks for"),
        ("sign-in", "sign in to an MCP server, in the browser"),
        ("sign-out", "sign out of an MCP server"),
    ):
        _add(plugins, name, purpose).add_argument("name", metavar="NAME")

    models = _add_group(commands, "models", "manage the local engine's models")
    _add(models, "pull", "download the models now, trying the preferred ones again")
    _add(commands, "doctor", "check the devices, models, engine and plugins")
    return parser


def _add_group(commands: Commands, name: str, purpose: str) -> Commands:
    return _add(commands, name, purpose).add_subparsers(dest="action", required=True)


def _add(commands: Commands, name: str, purpose: str, json_of: str = "") -> ArgumentParser:
    parser: ArgumentParser = commands.add_parser(
        name, help=purpose, description=purpose, allow_abbrev=False
    )
    if json_of:
        parser.add_argument("--json", action="store_true", help=f"print {json_of} as JSON lines")
    _add_shared_options(parser)
    return parser


def _add_shared_options(parser: ArgumentParser) -> None:
    # With no defaults here, an option that came before the command is not overwritten.
    add = parser.add_argument_group("options for every command", argument_default=SUPPRESS)
    add.add_argument("--plugins", type=Path, metavar="DIR", help="use this plugin folder")
    add.add_argument("--no-builtins", action="store_true", help="leave out the built-in plugins")
    add.add_argument("--engine", choices=ENGINE_NAMES)
    add.add_argument("--url", help="the engine's server; for local, your own model server")
    add.add_argument("--model", metavar="NAME", help="a model's name, a hub file or a local file")


def _inputs(words: Sequence[str]) -> tuple[str | Path, ...]:
    """argparse cannot keep the order of options and positionals that are mixed."""
    inputs: list[str | Path] = []
    remaining = iter(words)
    for word in remaining:
        option, _, value = word.partition("=")
        if word == "--":
            inputs += remaining
        elif option == "--audio":
            if not (file := value or next(remaining, "")):
                raise ArgumentTypeError("--audio needs a file")
            inputs.append(Path(file))
        elif word.startswith("--") and " " not in word:
            raise ArgumentTypeError(f"unrecognized option: {word}")
        else:
            inputs.append(word)
    if not inputs or any(isinstance(each, str) and not each.strip() for each in inputs):
        raise ArgumentTypeError("give some TEXT, or --audio FILE, for each turn")
    return tuple(inputs)


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise ArgumentTypeError(f"there is no port {text!r}. Choose one from 0 to 65535")
    return int(text)


def _json_object(text: str) -> str:
    example = """such as '{"city": "Oslo"}'"""
    try:
        value = json.loads(text)
    except ValueError as error:
        raise ArgumentTypeError(f"not valid JSON ({error}). Give an object, {example}") from None
    if not isinstance(value, dict):
        raise ArgumentTypeError(f"the arguments must be a JSON object, {example}")
    return text
