"""Asking on the terminal for an MCP server's inputs, and signing in to it."""

import getpass
import signal
import sys

from meanwhile.system.errors import MeanwhileError
from meanwhile.system.threads import in_thread
from meanwhile.tools.server_folder import ServerFolder
from meanwhile.tools.servers.hosted import Hosted
from meanwhile.tools.servers.variables import Input
from meanwhile_app.host.terminal import warn
from meanwhile_app.wiring.plugin_manager import inputs_of


def has_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


async def ask_for_inputs(servers: ServerFolder, server: Hosted) -> None:
    """Without a terminal, it reads a line of standard input for each."""
    if not (inputs := inputs_of(server)):
        raise MeanwhileError(f"{server.name} has no ${{input:...}} in {server.path}.")
    stored = await servers.inputs(server.name)
    values = {each.id: await _answer(each, stored.get(each.id, each.default)) for each in inputs}
    await servers.save_inputs(server.name, values)
    await server.started()


async def sign_in(servers: ServerFolder, server: Hosted) -> None:
    await servers.sign_in(
        server.name,
        lambda address: warn(f"Finish in your browser. If no page opened, go to {address}"),
    )
    await server.started()


def _read_password(prompt: str) -> str:
    """Not on a thread, which Ctrl+C would leave behind with the terminal's echo off."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # asyncio's would not wake it
    try:
        return getpass.getpass(prompt)
    finally:
        signal.signal(signal.SIGINT, before)


async def _answer(asked: Input, current: str | None) -> str:
    """An empty line keeps `current`."""
    words = [asked.description or asked.id]
    if asked.choices:
        words.append(f"({', '.join(asked.choices)})")
    if current:
        words.append("[Enter keeps it]" if asked.password else f"[{current}]")
    prompt = "".join(each if each.isprintable() else " " for each in " ".join(words))
    try:
        if asked.password and has_terminal():
            line = _read_password(f"{prompt}: ")
        else:
            line = await in_thread(input, f"{prompt}: " if has_terminal() else "")
    except EOFError:
        line = ""
    if (value := line.strip() or current) is None:
        raise MeanwhileError(f"{asked.id} needs a value. Nothing was saved.")
    if asked.choices and value not in asked.choices:
        raise MeanwhileError(f"{asked.id} is one of {', '.join(asked.choices)}. Nothing was saved.")
    return value
