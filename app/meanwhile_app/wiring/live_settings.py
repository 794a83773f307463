import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import (
    AbstractContextManager,
    asynccontextmanager,
    contextmanager,
    nullcontext,
    suppress,
)
from typing import Any

from meanwhile.audio.live import LiveAudio
from meanwhile.core.events import Problem, ProblemSolved, StateChanged
from meanwhile.session.session import Session
from meanwhile.session.store.store import FILE_NAME
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.threads import in_thread
from meanwhile.system.watching import Stamp, next_change, stamp_of
from meanwhile_app.config.options import Options
from meanwhile_app.config.settings import NO_KEYS, DesktopSettings, Settings
from meanwhile_app.config.settings_rules import hotkey_clash
from meanwhile_app.host.hotkey.hotkeys import Hotkeys
from meanwhile_app.host.hotkey.keys import Shortcut
from meanwhile_app.host.login import set_start_at_login
from meanwhile_app.wiring.assembly import Assembly
from meanwhile_app.wiring.dictation import Dictation
from meanwhile_app.wiring.retention import forget_old

LOOK_SECONDS = 1.0
_FORGETTING_SECONDS = 3600
_TALK, _DICTATE = "hotkey", "dictation"
"""The shortcuts' names, which are also the sources of their problems."""


class LiveSettings:
    """Keeps a running session in step with the settings, however they are changed."""

    def __init__(
        self, assembly: Assembly, session: Session, audio: LiveAudio, *, is_guessing: bool = False
    ) -> None:
        """`is_guessing`: the settings file is broken, so the session starts with defaults."""
        self.overrides = assembly.options
        self.watchers: list[Callable[[], object]] = []
        """Each is called whenever settings have been put into force."""
        self.is_guessing = is_guessing
        self.dictation = Dictation(assembly, session, audio)
        self._faults: set[str] = set()
        self._assembly, self._session, self._audio = assembly, session, audio
        self._file = assembly.settings_file
        self._using_file = asyncio.Lock()
        self._seen = self._stamp()
        self._hotkeys: Hotkeys | None = None
        self._forgets_at = 0.0
        self._saved = asyncio.Event()

    @property
    def now(self) -> Settings:
        return self._assembly.settings

    @property
    def talking_keys(self) -> str:
        """Empty where no hotkey works. On Wayland, the desktop may have chosen others."""
        return self._hotkeys.held.get(_TALK, "") if self._hotkeys else ""

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Enters the session too."""
        self._audio.configure(self.now.audio)  # before the microphone opens
        self._session.bus.subscribe(StateChanged, self._follow_state)
        async with self._session:
            self._session.set_quiet(self.now.quiet)
            self._follow_keys()
            is_stray = self.overrides.hidden and not self.is_guessing
            if self.now.desktop.start_at_login or is_stray:
                self._follow_login()
            for watcher in self.watchers:
                watcher()
            work = (self._follow_file(), self._forget(), self.dictation.run())
            tasks = [asyncio.create_task(each) for each in work]
            try:
                yield
            finally:
                for task in tasks:
                    task.cancel()
                if self._hotkeys:
                    self._hotkeys.close()
                await asyncio.wait(tasks)

    def report(self, source: str, message: str) -> None:
        self._faults.add(source)
        self._session.bus.dispatch(Problem(source=source, message=message))

    async def change(self, values: Mapping[str, Any]) -> None:
        """For a switch in the window. It takes effect even if it cannot be stored."""
        self._put_into_force(self.now.with_values(values))
        async with self._using_file:
            with self._reported("settings", "The change holds until you quit."):
                is_edited = self._seen != self._stamp()  # by hand, and not yet in force
                await in_thread(lambda: self._file.save(self._file.load().with_values(values)))
                self._seen = None if is_edited else self._stamp()

    async def save(
        self,
        edit: Callable[[Settings], Settings],
        new_keys: AbstractContextManager[object] | None = None,
        *,
        restart: bool = False,
    ) -> None:
        """All or nothing: `new_keys` is entered for the writing, and undoes itself if that fails.

        What the command line overrode is stored too.
        """

        def store() -> Settings:
            settings = edit(self._file.load().overridden_by(self.overrides))
            with new_keys or nullcontext():
                self._file.save(settings)
            return settings

        async with self._using_file:
            settings = await in_thread(store)
            self._seen, self.overrides = self._stamp(), Options(self.overrides.command)
        self.solve("settings")
        self._put_into_force(settings, restart=restart)
        self._forgets_at = 0.0
        self._saved.set()
        self._session.retry()  # does nothing to an engine that has started, or is starting

    def _put_into_force(self, settings: Settings, *, restart: bool = False) -> None:
        before, self._assembly.settings = self.now, settings
        if restart or _of_engine(before) != _of_engine(settings):
            self._session.bus.dispatch(ProblemSolved(source="reply"))
            self._session.use_engine(self._assembly.engine(), self._assembly.instructions)
        if before.vocabulary != settings.vocabulary:
            self._session.set_vocabulary(settings.words)
        if before.audio != settings.audio:
            self._audio.configure(settings.audio)
        is_new_way = before.audio.listening != settings.audio.listening
        if is_new_way or _keys(before) != _keys(settings) or self._faults & {_TALK, _DICTATE}:
            self._follow_keys()
        if before.history != settings.history:
            # An editor that saves by itself passes through 3 days on the way to 365.
            self._forgets_at = time.time() + _FORGETTING_SECONDS
        if before.quiet != settings.quiet:
            self._session.set_quiet(settings.quiet)
        if before.desktop.start_at_login != settings.desktop.start_at_login:
            self._follow_login()
        for watcher in self.watchers:
            watcher()

    def _follow_keys(self) -> None:
        if self._hotkeys:
            self._hotkeys.close()
        desktop, shortcuts = self.now.desktop, []
        if keys := _talking_keys(self.now):
            shortcuts.append(Shortcut(_TALK, "Talk to Meanwhile", keys, self._audio.set_talking))
        if (keys := desktop.dictation_hotkey) != NO_KEYS and not hotkey_clash(desktop):
            shortcuts.append(Shortcut(_DICTATE, "Dictate", keys, self.dictation.set_keys))
        self._hotkeys = Hotkeys(shortcuts, self._take_hotkey_news)
        self._report_hotkeys()

    def _take_hotkey_news(self) -> None:
        self._report_hotkeys()
        for watcher in self.watchers:
            watcher()

    def _report_hotkeys(self) -> None:
        """Many desktops allow no hotkey. That is no problem for a user who has asked for none."""
        desktop, usual = self.now.desktop, DesktopSettings()
        is_wanted = {
            _TALK: desktop.hotkey != usual.hotkey or self.now.audio.listening == "push-to-talk",
            _DICTATE: desktop.dictation_hotkey != usual.dictation_hotkey,
        }
        found = self._hotkeys.faults if self._hotkeys else {}
        faults = {name: fault for name, fault in found.items() if is_wanted[name]}
        if clash := hotkey_clash(desktop):
            faults[_DICTATE] = clash
        for name in is_wanted:
            if name in faults:
                self.report(name, faults[name])
            else:
                self.solve(name)

    async def _follow_state(self, event: StateChanged) -> None:
        self._audio.set_busy(event.state in ("starting", "thinking", "speaking"))

    def _follow_login(self) -> None:
        with self._reported("starting at login"):
            set_start_at_login(self.now.desktop.start_at_login)

    async def _follow_file(self) -> None:
        while True:
            stamp, _ = await next_change(
                lambda: self._stamp() or self._seen, lambda: self._seen, LOOK_SECONDS
            )
            async with self._using_file:
                if stamp and self._seen != stamp == self._stamp():
                    self._seen = stamp
                    with self._reported("settings", "The settings stay as they were."):
                        stored = await in_thread(self._file.load)
                        self._put_into_force(stored.overridden_by(self.overrides))

    async def _forget(self) -> None:
        """Deletes old history every hour, and whenever the Settings dialog saves."""
        while True:
            self._saved.clear()
            if time.time() >= self._forgets_at:
                self._forgets_at = time.time() + _FORGETTING_SECONDS
                await forget_old(
                    self._assembly.folders.data / FILE_NAME, self.now.history.keep_days
                )
            with suppress(TimeoutError):
                async with asyncio.timeout(self._forgets_at - time.time()):
                    await self._saved.wait()

    def _stamp(self) -> Stamp | None:
        return stamp_of(self._file.path)

    @contextmanager
    def _reported(self, source: str, consequence: str = "") -> Iterator[None]:
        try:
            yield
        except MeanwhileError as error:
            self.report(source, f"{error} {consequence}".strip())
        else:
            self.solve(source)

    def solve(self, source: str) -> None:
        if source in self._faults:
            self._faults.remove(source)
            self._session.bus.dispatch(ProblemSolved(source=source))


def _of_engine(settings: Settings) -> tuple[object, ...]:
    return settings.engine, settings.chosen, settings.speech, settings.instructions


def _keys(settings: Settings) -> tuple[str, str]:
    return settings.desktop.hotkey, settings.desktop.dictation_hotkey


def _talking_keys(settings: Settings) -> str | None:
    has_keys = settings.audio.listening in ("conversation", "push-to-talk")
    return settings.desktop.hotkey if has_keys else None
