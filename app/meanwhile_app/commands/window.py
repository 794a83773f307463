"""`meanwhile`: the window, with asyncio running on Qt's event loop."""

import asyncio
import os
import signal
import sys
from contextlib import AsyncExitStack

from PySide6.QtWidgets import QApplication

from meanwhile.audio.live import LiveAudio
from meanwhile.bus import EventBus
from meanwhile.errors import MeanwhileError
from meanwhile.events import Event, Problem
from meanwhile.store.store import FILE_NAME
from meanwhile_app.archive import history_for
from meanwhile_app.assembly import RESOURCES, Assembly
from meanwhile_app.options import Options
from meanwhile_app.qt_loop import run_on_qt
from meanwhile_app.serving import serving
from meanwhile_app.settings import Settings
from meanwhile_app.settings_backend import AppSettings
from meanwhile_app.signals import on_signal
from meanwhile_ui.window import MainWindow

_SCREEN_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")


def run(options: Options) -> int:
    if sys.platform == "linux" and not any(map(os.environ.get, _SCREEN_VARIABLES)):
        raise MeanwhileError(
            "There is no screen to open the window on. `meanwhile listen` and `meanwhile ask` "
            "work without one."
        )
    application = QApplication.instance() or QApplication(["meanwhile"])
    QApplication.setApplicationName("Meanwhile")
    # The loop must outlive the window, to end the calls and the workers.
    QApplication.setQuitOnLastWindowClosed(False)
    run_on_qt(application, _show(options))
    return 0


async def _show(options: Options) -> None:
    bus, closed = EventBus(), asyncio.Event()
    problems: list[Problem] = []
    try:
        assembly = Assembly(options)
    except MeanwhileError as error:
        assembly = Assembly(options, Settings())
        message = f"{error} The file is untouched, and the defaults are in use."
        problems.append(Problem(source="settings", message=message))
    try:
        assembly.make_plugin_folder()
    except MeanwhileError as error:
        problems.append(Problem(source="plugins", message=str(error)))
    session = assembly.session(LiveAudio(), bus, watch=True)
    window = MainWindow(
        session,
        plugin_folder=assembly.plugin_folder,
        icons=RESOURCES / "icons",
        settings=AppSettings(assembly, session),
    )
    window.closed.connect(closed.set)

    async def apply(event: Event) -> None:
        window.apply(event)

    bus.subscribe(Event, apply)
    window.show()
    with on_signal(window.close, signal.SIGINT, signal.SIGTERM):
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(history_for(window, assembly.folders.data / FILE_NAME))
            try:
                await stack.enter_async_context(serving(assembly, session))
            except MeanwhileError as error:
                problems.append(Problem(source="remote", message=str(error)))
            for problem in problems:
                bus.dispatch(problem)
            async with session:
                await closed.wait()
