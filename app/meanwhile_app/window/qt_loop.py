"""asyncio on Qt's event loop."""

import asyncio
import re
import sys
from collections.abc import AsyncGenerator, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any

import qasync
from PySide6.QtCore import QCoreApplication, QMessageLogContext, QtMsgType, qInstallMessageHandler

from meanwhile_app.host.log_file import unprinted


@contextmanager
def qt_messages_logged() -> Iterator[None]:
    def take(kind: QtMsgType, context: QMessageLogContext, message: str) -> None:
        if kind not in (QtMsgType.QtDebugMsg, QtMsgType.QtInfoMsg):
            # What Qt quotes may be text from the window.
            unprinted.warning("Qt: %s", re.sub(r'(?s)".*"', '"…"', message))
        if callable(earlier):
            earlier(kind, context, message)
        elif sys.stderr:
            print(message, file=sys.stderr)

    earlier: Any = qInstallMessageHandler(take)
    try:
        yield
    finally:
        qInstallMessageHandler(earlier)


def run_on_qt(application: QCoreApplication, work: Coroutine[None, None, None]) -> None:
    with asyncio.Runner(loop_factory=lambda: qasync.QEventLoop(application)) as runner:
        loop = runner.get_loop()

        def close_later(generator: AsyncGenerator[Any, Any]) -> None:
            if not loop.is_closed():
                loop.call_soon_threadsafe(loop.create_task, generator.aclose())

        # asyncio's own loop does this and qasync's does not. Without it, a stream that is left
        # before its end is closed by the garbage collector, inside whichever task is running.
        hooks = sys.get_asyncgen_hooks()
        sys.set_asyncgen_hooks(finalizer=close_later)
        task = loop.create_task(work)
        try:
            loop.run_until_complete(task)
        except RuntimeError:
            # Qt stops the loop at a logout, or Quit in a Mac's menu. The runner ends the work.
            if task.done():
                raise
        finally:
            sys.set_asyncgen_hooks(*hooks)
