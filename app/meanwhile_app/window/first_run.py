"""The guide's other side: it holds back a download, and lists and tests the devices."""

from collections.abc import Iterator
from contextlib import contextmanager

from meanwhile.audio.live import LiveAudio
from meanwhile.session.session import Session
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.threads import in_thread
from meanwhile_app.config.settings import EngineSettings
from meanwhile_app.window.settings_backend import device_offers, local_servers, shown_values
from meanwhile_app.window.tasks import TaskSet
from meanwhile_app.wiring.assembly import Assembly
from meanwhile_app.wiring.live_settings import LiveSettings
from meanwhile_ui.first_run.guide import DEVICES, ENGINE
from meanwhile_ui.window import MainWindow


class FirstRun:
    """Make it before the session is entered."""

    def __init__(
        self,
        window: MainWindow,
        assembly: Assembly,
        session: Session,
        audio: LiveAudio,
        live: LiveSettings,
        tasks: TaskSet,
    ) -> None:
        self._window, self._guide, self._assembly = window, window.guide, assembly
        self._session, self._audio, self._live, self._tasks = session, audio, live, tasks
        self._engine = (live.now.engine, live.now.chosen)
        guide = self._guide
        guide.download_allowed.connect(self._release)
        guide.ended.connect(self._release)
        guide.moved.connect(self._follow_step)
        guide.next_button.clicked.connect(lambda: audio.set_shown(True))  # a step invites speech
        guide.engine.model_chosen.connect(lambda *chosen: tasks.run(self._use_model(*chosen)))
        guide.devices.chosen.connect(lambda name, value: tasks.run(live.change({name: value})))
        guide.listening.chosen.connect(lambda way: tasks.run(live.change({"audio.listening": way})))
        guide.devices.action.clicked.connect(self._test_speaker)
        window.downloads.cancel_button.clicked.connect(self._cancel_download)
        window.settings.guide_requested.connect(lambda: guide.present(DEVICES))
        window.settings.guide_requested.connect(lambda: audio.set_shown(True))
        window.problems.retry_requested.connect(self._measure_again)
        live.watchers.append(self._follow_settings)
        if guide.step is None and not live.is_guessing:
            guide.engine.cloud.setChecked(live.now.engine != "local")
            guide.engine.show_download(0)
        else:
            session.engine_may_start.clear()
            self._measure_again()
            self._follow_step()

    async def _offer_servers(self) -> None:
        with self._reported():
            servers, local = await local_servers(), self._live.now.engines["local"]
            model = local.model if local.url else None
            self._guide.engine.offer_servers(servers, local.url or "", model or "")

    async def _use_model(self, url: str, model: str) -> None:
        if url or self._live.now.engines["local"].url:  # else a named built-in model would be lost
            chosen = EngineSettings(model or None, url or None)
            with self._reported():
                await self._live.save(lambda settings: settings.with_engine("local", chosen))

    @contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            yield
        except MeanwhileError as error:
            self._live.report("settings", str(error))

    def _cancel_download(self) -> None:
        """An engine that has to wait takes the place of the one that is downloading."""
        self._session.engine_may_start.clear()
        self._session.use_engine(self._assembly.engine())
        self._ask_first()
        self._measure_again()

    def _ask_first(self) -> None:
        self._guide.engine.stop_counting()
        self._guide.present(ENGINE)

    def _measure_again(self) -> None:
        if not self._session.engine_may_start.is_set():
            self._guide.engine.show_download("checking")
            self._tasks.run(self._measure(), replacing="measure")

    async def _measure(self) -> None:
        try:
            size = await in_thread(_download_size, self._assembly)
        except Exception as error:
            failure = MeanwhileError.wrap(error, "The models could not be looked for")
            self._guide.engine.show_download("unknown")
            self._live.report("engine", str(failure))
            return
        self._live.solve("engine")
        if size:
            if self._guide.step is None:
                self._ask_first()
            self._guide.engine.show_download(size)
            self._show_held(True)
        else:
            self._release()

    def _release(self) -> None:
        self._tasks.cancel("measure")
        self._live.solve("engine")
        self._session.engine_may_start.set()
        self._guide.engine.show_download(0)
        self._show_held(False)

    def _show_held(self, is_held: bool) -> None:
        self._window.session.is_held = is_held
        self._window.refresh()
        self._window.status_changed.emit()

    def _follow_settings(self) -> None:
        now = self._live.now
        before, self._engine = self._engine, (now.engine, now.chosen)
        self._measure_again()
        if before != self._engine:
            step = self._guide.engine
            (step.local if now.engine == "local" else step.cloud).setChecked(True)
            if now.engine != "local" and self._guide.step == ENGINE:
                self._guide.present(DEVICES)
        self._follow_step()

    def _follow_step(self) -> None:
        if self._guide.step == ENGINE:
            self._tasks.run(self._offer_servers(), replacing="servers")
        if self._guide.step == DEVICES:
            self._tasks.run(self._offer_devices(), replacing="devices")

    async def _offer_devices(self) -> None:
        self._guide.devices.offer(await device_offers(self._audio), shown_values(self._live.now))

    def _test_speaker(self) -> None:
        self._audio.chime("test")
        if self._window.session.state in ("listening", "muted"):
            self._session.say_aloud("This is how I sound.")


def _download_size(assembly: Assembly) -> int:
    from meanwhile_app.wiring.download_size import (
        download_size,  # the hub's library is slow to import
    )

    return download_size(assembly)
