"""`meanwhile`: the window, with asyncio running on Qt's event loop.

The window is drawn first. Only then are the session's libraries imported.
"""

import asyncio
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from typing import cast

from PySide6.QtWidgets import QApplication, QSystemTrayIcon

from meanwhile.core.controls import Controls
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.folders import Folders
from meanwhile.system.threads import in_thread
from meanwhile_app.config.options import Options
from meanwhile_app.config.paths import RESOURCES, SETTINGS_FILE, plugin_folder
from meanwhile_app.host.instance import Instance, Request
from meanwhile_app.host.log_file import log_path, logging_to
from meanwhile_app.host.signals import on_signal
from meanwhile_app.window.qt_loop import qt_messages_logged, run_on_qt
from meanwhile_app.window.queued_controls import QueuedControls
from meanwhile_ui.first_run.guide import ENGINE
from meanwhile_ui.window import MainWindow
from meanwhile_ui.window_state import WindowState

_SCREEN_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
_HEAVY_AND_WITHOUT_QT = ("meanwhile_app.wiring.live_settings", "meanwhile_app.wiring.remote")
_PAINTING_PATIENCE = 1.0


def run(options: Options) -> int:
    if sys.platform == "linux" and not any(map(os.environ.get, _SCREEN_VARIABLES)):
        raise MeanwhileError(
            "There is no screen to open the window on. `meanwhile listen` and `meanwhile ask` "
            "work without one."
        )
    folders = Folders.find()
    instance = Instance(folders.data)
    with instance.claim("greet" if options.hidden else "show") as refusal:
        if refusal:
            raise MeanwhileError(refusal)
        if refusal is not None:
            advice = "To start it with other options, quit it first."
            print(f"Meanwhile is running already. {advice}", file=sys.stderr)
            return 0
        with logging_to(log_path(folders)), qt_messages_logged():
            QApplication.setApplicationName("Meanwhile")
            QApplication.setDesktopFileName("meanwhile")
            application = QApplication.instance() or QApplication(["meanwhile"])
            # The loop must outlive the window, to end the calls and the workers.
            QApplication.setQuitOnLastWindowClosed(False)
            run_on_qt(application, _show(options, folders, instance))
    return 0


async def _show(options: Options, folders: Folders, instance: Instance) -> None:
    controls, microphone, dictation = QueuedControls(), QueuedControls(), QueuedControls()
    closed = asyncio.Event()
    window = MainWindow(
        cast(Controls, controls),
        plugin_folder=plugin_folder(options, folders),
        icons=RESOURCES / "icons",
    )
    window.closed.connect(closed.set)
    window.composer.talking.connect(lambda down: microphone.set_talking(down))
    window.presented.connect(lambda: microphone.set_shown(True))
    window.put_away.connect(lambda: microphone.set_shown(False))
    if not options.hidden:
        microphone.set_shown(True)
    memory = WindowState(folders.data / "window.ini")
    memory.attend(window)
    if not (memory.guide_has_ended or _is_engine_chosen(options, folders)):
        window.guide.present(ENGINE)

    def answer(request: Request) -> str | None:
        if closed.is_set():
            return None
        if request == "show":
            window.present()
        elif request == "toggle":
            microphone.toggle()
        elif request == "dictate":
            dictation.toggle()
        return ""

    with on_signal(window.quit, signal.SIGINT, signal.SIGTERM):
        async with instance.answering(answer):
            await _appear(window, hidden=options.hidden)
            for name in _HEAVY_AND_WITHOUT_QT:
                await in_thread(import_module, name)
            if closed.is_set():
                return
            from meanwhile_app.window.startup import session_behind

            async with session_behind(window, memory, options) as (session, audio, dictating):
                controls.attach(session)
                microphone.attach(audio)
                dictation.attach(dictating)
                await closed.wait()


def _is_engine_chosen(options: Options, folders: Folders) -> bool:
    flags = (options.engine, options.url, options.model)
    has_file = os.path.lexists(folders.settings / SETTINGS_FILE)
    return has_file or any(flag is not None for flag in flags)


async def _appear(window: MainWindow, *, hidden: bool) -> None:
    if hidden and window.guide.step is None:
        if not QSystemTrayIcon.isSystemTrayAvailable():
            window.showMinimized()  # or nothing would show that it runs
        return
    painted = asyncio.Event()
    window.painted.connect(painted.set)
    window.show()
    window.activateWindow()  # with no window manager, it would never count as being in front
    with suppress(TimeoutError):
        await asyncio.wait_for(painted.wait(), _PAINTING_PATIENCE)
    window.painted.disconnect(painted.set)
