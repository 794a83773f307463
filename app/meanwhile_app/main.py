"""The `meanwhile` command."""

import contextlib
import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from meanwhile.system.errors import MeanwhileError
from meanwhile_app.cli.arguments import parse

INTERRUPTED = 130


def run(arguments: Sequence[str]) -> int:
    options = parse(arguments)
    # Imported on demand, so that no command pays for another's libraries.
    command = importlib.import_module(f"meanwhile_app.cli.{options.command}")
    try:
        return int(command.run(options))
    except MeanwhileError as error:
        print(f"meanwhile: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace", line_buffering=True)
    status = 1
    with contextlib.suppress(BrokenPipeError):
        status = run(sys.argv[1:])
        if sys.stdout:  # a Windows program with no console has none
            sys.stdout.flush()
    # Everything is closed by now, but a thread may still be inside a model's native code, and
    # the interpreter would wait for it or crash under it.
    os._exit(status)
