"""The `meanwhile` command."""

import contextlib
import importlib
import io
import logging
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from meanwhile.system.errors import MeanwhileError
from meanwhile.system.folders import Folders
from meanwhile.system.keys import register_environment
from meanwhile.system.masking import mask, mask_log_record
from meanwhile_app.cli.arguments import parse

INTERRUPTED = 130


def run(arguments: Sequence[str]) -> int:
    options = parse(arguments)
    Folders.find().make_private()
    register_environment()
    if logging.lastResort:
        logging.lastResort.addFilter(mask_log_record)
    # Imported on demand, so that no command pays for another's libraries.
    command = importlib.import_module(f"meanwhile_app.cli.{options.command}")
    try:
        return int(command.run(options))
    except MeanwhileError as error:
        print(mask(f"meanwhile: {error}"), file=sys.stderr)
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
