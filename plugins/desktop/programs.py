"""Running the system's helper programs. Arguments never pass through a shell."""

import contextlib
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import IO

from meanwhile import MeanwhileError

SECONDS = 10
START_SECONDS = 0.7
MAX_BYTES = 1_000_000


class HelperError(MeanwhileError):
    """A helper ran and failed."""


def first_installed(*programs: str) -> str:
    for program in programs:
        if shutil.which(program):
            return program
    raise MeanwhileError(f"That needs the program {' or '.join(programs)}. Install it first.")


def run(*command: str, text: str = "") -> str:
    """Gives `text` to the program, and returns what it prints."""
    first_installed(command[0])
    # Files, not pipes: a clipboard helper stays behind to serve the text, and would hold a pipe.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        try:
            status = subprocess.run(
                command,
                input=text.encode(),
                stdout=output,
                stderr=errors,
                timeout=SECONDS,
                start_new_session=True,
            ).returncode
        except subprocess.TimeoutExpired:
            raise MeanwhileError(f"{command[0]} did not answer in {SECONDS} seconds.") from None
        if status:
            reason = _contents(errors).strip()[:200].rstrip(".") or f"exit status {status}"
            raise HelperError(f"{command[0]} failed: {reason}.")
        return _contents(output)


def start(*command: str, folder: Path | None = None) -> None:
    """Starts a program that outlives the assistant, and waits only for an early failure."""
    quiet = subprocess.DEVNULL
    try:
        process = subprocess.Popen(
            command, cwd=folder, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
        )
    except OSError as error:
        raise MeanwhileError(f"It could not be started: {error.strerror}.") from None
    with contextlib.suppress(subprocess.TimeoutExpired):
        if status := process.wait(START_SECONDS):
            raise HelperError(f"It did not open (exit status {status}). Is there an app for it?")


def _contents(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(MAX_BYTES).decode(errors="replace")
