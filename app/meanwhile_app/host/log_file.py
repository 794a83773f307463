"""A rotating log that can be attached to a bug report: no keys, no audio, and nobody's words.

An exception's message may quote anything, so only its type and its frames are kept.
"""

import logging
import os
import re
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from meanwhile.core import events
from meanwhile.system.folders import Folders
from meanwhile.system.keys import KEY_VARIABLES
from meanwhile.system.masking import mask, mask_log_record

log = logging.getLogger(__name__)
unprinted = logging.getLogger("meanwhile_app.runtime")
"""For what reaches standard error by another way."""

MOST_BYTES = 500_000
_OLD_FILES = 2
_LONGEST_MESSAGE = 600
_SECRET = re.compile(
    r"(?<=Bearer )\S+|(?<=key=)[^\s&]+|(?<=token=)[^\s&]+|(?<=://)[^\s/@]+(?=@)"
    r"|\b(?:sk-|AIza|hf_)[\w*-]{8,}",
    re.IGNORECASE,
)
_IN_OUR_WORDS = ("microphone", "speaker", "hotkey", "dictation", "store", "plugins")
"""Problems from any other source may quote a server, a plugin or a file."""


def log_path(folders: Folders) -> Path:
    return folders.data / "logs" / "meanwhile.log"


@contextmanager
def logging_to(path: Path) -> Iterator[None]:
    """Uncaught exceptions too. If the file cannot be written, Meanwhile runs without it."""
    root = logging.getLogger()
    with ExitStack() as undo:
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            file = RotatingFileHandler(path, "a", MOST_BYTES, _OLD_FILES, "utf-8", errors="replace")
            file.setFormatter(_Discreet())
            undo.callback(file.close)
            root.addHandler(file)
            undo.callback(root.removeHandler, file)
        terminal = logging.StreamHandler()
        terminal.setLevel(logging.WARNING)
        terminal.addFilter(lambda record: record.name != unprinted.name)
        terminal.addFilter(mask_log_record)
        root.addHandler(terminal)
        undo.callback(root.removeHandler, terminal)
        log.setLevel(logging.INFO)
        undo.enter_context(_uncaught_logged())
        log.info("Started")
        try:
            yield
        except Exception:
            unprinted.exception("Ended by an error")
            raise
        log.info("Ended")


async def note_event(event: events.Event) -> None:
    match event:
        case events.Problem(source=source, message=message):
            log.info("Problem with %s: %s", source, message if source in _IN_OUR_WORDS else "…")
        case events.ModelUpdated(stage="loading" | "ready"):
            log.info("The %s model %s is %s", event.role, event.name, event.stage)
        case events.PluginUpdated(status=status) if status != "installing":
            log.info("Plugin %s: %s", event.plugin, status)
        case events.StateChanged(state="starting" | "reconnecting"):
            log.info("State: %s", event.state)
        case events.ToolExecutionUpdated(update=events.ToolCallStarted() as call):
            log.info("Call %s: %s", call.call_id, call.name)
        case events.ToolExecutionUpdated(update=events.ToolCallUpdated(is_terminal=True) as end):
            log.info("Call %s: %s", end.call_id, end.status)


@contextmanager
def _uncaught_logged() -> Iterator[None]:
    earlier, earlier_in_threads = sys.excepthook, threading.excepthook

    def hook(kind: type[BaseException], error: BaseException, frames: TracebackType | None) -> None:
        unprinted.error("Uncaught exception", exc_info=error)
        earlier(kind, error, frames)

    def hook_in_threads(details: threading.ExceptHookArgs) -> None:
        unprinted.error("Uncaught exception in a thread", exc_info=details.exc_value)
        earlier_in_threads(details)

    sys.excepthook, threading.excepthook = hook, hook_in_threads
    try:
        yield
    finally:
        sys.excepthook, threading.excepthook = earlier, earlier_in_threads


class _Discreet(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        heading = f"{self.formatTime(record)} {record.levelname} {record.name}"
        lines = [f"{heading}: {without_keys(_message(record))[:_LONGEST_MESSAGE]}"]
        error, seen = record.exc_info and record.exc_info[1], set()
        while error and id(error) not in seen:
            seen.add(id(error))
            lines.append(f"  {_named(error)}")
            for frame in traceback.extract_tb(error.__traceback__):
                lines.append(f"    {frame.filename}:{frame.lineno} in {frame.name}")
            error = error.__cause__ or error.__context__
        return "\n".join(lines)


def _message(record: logging.LogRecord) -> str:
    template = str(record.msg)
    if not record.name.startswith("meanwhile"):
        # A library's details, in its arguments, brackets or later lines, may be anything.
        return re.split(r"""[\n(<{"']""", template)[0]
    if not (record.args and isinstance(record.args, tuple)):
        return template
    return template % tuple(map(_harmless, record.args))


def _harmless(value: object) -> object:
    if isinstance(value, BaseException):
        return _named(value)
    return value if isinstance(value, str | int | float | Path | None) else type(value).__name__


def _named(error: BaseException) -> str:
    number = error.errno if isinstance(error, OSError) else None
    return type(error).__name__ + (f" ({os.strerror(number)})" if isinstance(number, int) else "")


def without_keys(text: str) -> str:
    for name in KEY_VARIABLES:
        if key := os.environ.get(name, "").strip():
            text = text.replace(key, "…")
    return _SECRET.sub("…", mask(text))
