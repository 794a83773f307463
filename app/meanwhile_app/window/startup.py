"""Puts a session behind a window that is already on the screen."""

from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager

from meanwhile.audio.live import LiveAudio
from meanwhile.core.bus import EventBus
from meanwhile.core.events import Event, UpcomingChanged
from meanwhile.session.session import Session
from meanwhile.session.store.store import FILE_NAME
from meanwhile.system.errors import MeanwhileError
from meanwhile_app.config.options import Options
from meanwhile_app.config.settings import Settings
from meanwhile_app.host.log_file import note_event
from meanwhile_app.window.alerts import Alerts
from meanwhile_app.window.first_run import FirstRun
from meanwhile_app.window.gc_tuning import brief_collections
from meanwhile_app.window.history_backend import history_for
from meanwhile_app.window.presence import Presence
from meanwhile_app.window.routines_backend import SessionRoutines
from meanwhile_app.window.settings_backend import AppSettings
from meanwhile_app.window.tasks import TaskSet
from meanwhile_app.wiring.assembly import Assembly
from meanwhile_app.wiring.dictation import Dictation
from meanwhile_app.wiring.live_settings import LiveSettings
from meanwhile_app.wiring.plugin_manager import PluginManager
from meanwhile_app.wiring.remote import serving
from meanwhile_ui.models.session import WayOfListening
from meanwhile_ui.overlay.view import Overlay
from meanwhile_ui.window import MainWindow
from meanwhile_ui.window_state import WindowState


@asynccontextmanager
async def session_behind(
    window: MainWindow, memory: WindowState, options: Options
) -> AsyncIterator[tuple[Session, LiveAudio, Dictation]]:
    problems: dict[str, str] = {}
    try:
        assembly = Assembly(options)
    except MeanwhileError as error:
        assembly = Assembly(options, Settings())
        problems["settings"] = f"{error} The file is untouched, and the defaults are in use."
        window.showNormal()  # the user must see that their choices are not in force
    try:
        assembly.make_plugin_folder()
    except MeanwhileError as error:
        problems["plugins"] = str(error)
    bus, audio, tasks = EventBus(), LiveAudio(), TaskSet()
    sources = assembly.sources(watch=True)
    session = assembly.session(audio, bus, watch=True, sources=sources)
    live = LiveSettings(assembly, session, audio, is_guessing="settings" in problems)
    overlay = Overlay(window.session, session)

    async def apply(event: Event) -> None:
        window.apply(event)
        overlay.apply(event)
        if isinstance(event, UpcomingChanged):  # a routine's time may be among them
            window.routines.reload()

    bus.subscribe(Event, apply)
    bus.subscribe(Event, note_event)
    async with AsyncExitStack() as stack:
        stack.enter_context(brief_collections(bus))
        await stack.enter_async_context(history_for(window, assembly.folders.data / FILE_NAME))
        try:
            await stack.enter_async_context(serving(assembly, session))
        except MeanwhileError as error:
            problems["remote"] = str(error)
        for source, message in problems.items():
            live.report(source, message)
        stack.callback(_appear_on_desktop(window, live, bus, tasks).close)
        stack.enter_context(_floating(overlay, window, memory, live))
        FirstRun(window, assembly, session, audio, live, tasks)
        await stack.enter_async_context(live.running())
        stack.push_async_callback(tasks.close)
        window.settings.attach(AppSettings(assembly, live, audio))
        manager = PluginManager(
            sources.plugins, sources.servers, assembly.plugin_folder, session.with_choices
        )
        window.plugins.attach(manager, session)
        if session.routines:
            window.routines.attach(SessionRoutines(session.routines, session))
            session.routines.watchers.append(window.routines.reload)
            window.routines.reload()
        yield session, audio, live.dictation


@contextmanager
def _floating(
    overlay: Overlay, window: MainWindow, memory: WindowState, live: LiveSettings
) -> Iterator[None]:
    def follow_settings() -> None:
        overlay.allow(live.now.desktop.overlay)

    memory.attend_overlay(overlay)
    overlay.window_wanted.connect(window.present)
    window.closed.connect(lambda: overlay.allow(False))  # ending the calls may take a while
    follow_settings()
    live.watchers.append(follow_settings)
    try:
        yield
    finally:
        overlay.allow(False)


def _appear_on_desktop(
    window: MainWindow, live: LiveSettings, bus: EventBus, tasks: TaskSet
) -> Presence:
    presence = Presence(window)

    def follow_settings() -> None:
        audio, desktop = live.now.audio, live.now.desktop
        way = WayOfListening(audio.listening, live.talking_keys, audio.wake_word)
        window.show_choices(way, quiet=live.now.quiet)
        presence.keep_in_tray(desktop.keep_in_tray)

    follow_settings()
    live.watchers.append(follow_settings)
    window.composer.quiet_chosen.connect(lambda quiet: tasks.run(live.change({"quiet": quiet})))
    bus.subscribe(Event, Alerts(presence.is_hidden, presence.notify).take)
    tasks.run(presence.deliver())
    tasks.run(presence.wait_for_tray())
    return presence
