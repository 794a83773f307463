"""The guide, in the real window command."""

from pathlib import Path

import pytest
from PySide6.QtWidgets import QSystemTrayIcon

from meanwhile import MeanwhileError
from meanwhile.engines.local import loading
from meanwhile.engines.models import hub as hub_client
from meanwhile.engines.models import store
from meanwhile.engines.models.catalog import Model, Source, defaults
from meanwhile_app.config.options import Options
from meanwhile_app.window import first_run
from meanwhile_app.wiring import download_size as sizing
from meanwhile_app.wiring import live_settings
from meanwhile_app.wiring.assembly import Assembly
from meanwhile_ui.first_run import steps
from meanwhile_ui.first_run.guide import DEVICES, ENGINE
from meanwhile_ui.tray import Tray
from tests.agent.engines.models.conftest import hub  # noqa: F401
from tests.app.window_rig import shows
from tests.fakes.scripted_model import Reply
from tests.support.waiting import until

pytestmark = pytest.mark.qt_log_ignore("This plugin does not support")


def test_with_the_models_there_it_answers_behind_the_guide_which_ends_for_good(run, app, file):
    async def first():
        guide = app.window.guide
        await app.answers("With no click.")
        assert guide.isVisible()
        await shows(guide, "nothing more to download")
        guide.skip_button.click()
        app.window.resize(700, 570)

    async def second():
        await app.answers("Again.")
        assert not app.window.guide.isVisible()
        assert app.window.size().toTuple() == (700, 570)
        (await app.open_settings()).general.guide_button.click()
        await shows(app.window.guide, "Microphone and speaker")

    run(first)
    assert not file.path.exists()
    run(second)


def test_a_download_waits_for_the_user_who_then_tests_the_devices(run, app, file, missing):
    missing[0] = 2_100_000_000

    async def story():
        guide, devices = app.window.guide, app.window.guide.devices
        await shows(guide, "2.10 GB, which starts in")
        guide.engine.action.click()
        await shows(guide, "which waits for you")
        await shows(app.window.header, "Welcome")
        assert app.window.session.state == "starting"
        guide.next_button.click()
        await shows(app.window.header, "Listening")

        await until(devices.microphone.count)
        devices.microphone.setCurrentText("Headset")
        devices.microphone.activated.emit(0)
        await until(lambda: file.load().audio.microphone == "Headset")
        assert app.audio.choices.microphone == "Headset"
        app.audio.level = 0.6
        await shows(guide, "It picks up sound")
        devices.action.click()
        await shows(app.window.conversation, "This is how I sound.")
        assert ("chime", "test") in app.audio.commands

        guide.next_button.click()
        guide.next_button.click()
        app.parts.script.answers.append(Reply(calls=(("timer", "{}"),)))
        guide.trial.action.click()
        await shows(app.window.conversation, steps.SUGGESTION)
        await shows(guide, "There it is, under Activity")
        guide.next_button.click()
        assert not guide.isVisible()

    run(story)


def test_left_alone_the_download_goes_ahead(run, app, missing, monkeypatch):
    missing[0] = 10**9
    monkeypatch.setattr(steps, "COUNTDOWN_SECONDS", 1)

    async def story():
        await app.answers("By itself.")
        assert app.window.guide.step == DEVICES

    run(story)


def test_offline_it_says_so_and_the_cloud_can_be_chosen(run, app, monkeypatch):
    tries = []

    def offline(assembly):
        tries.append(assembly.settings.engine)
        if assembly.settings.engine == "local":
            raise MeanwhileError("There is no network.")
        return 0

    async def story():
        guide = app.window.guide
        await shows(app.window.problems, "There is no network.")
        app.window.problems.banners()[0].retry_button.click()
        await until(lambda: len(tries) == 2 and guide.engine.download == "unknown")
        guide.engine.cloud.click()
        guide.next_button.click()
        await until(lambda: app.window.settings.dialog)
        await app.save()
        await app.answers("From the cloud.")
        assert (guide.step, app.window.problems.banners()) == (DEVICES, [])

    monkeypatch.setattr(first_run, "_download_size", offline)
    run(story)
    assert app.engines[-1] == ("openai", None, None)


def test_an_engine_on_the_command_line_means_no_guide(run, app, missing):
    missing[0] = 10**9

    async def story():
        assert app.window.guide.step is None
        await app.answers("At once.")

    run(story, "--engine", "local")


def test_the_size_is_that_of_what_is_missing_and_served(hub, monkeypatch):  # noqa: F811
    def model(name):
        return Model(name, "any", (Source(f"maker/{name}", ("weights", "words")),))

    here = store.ModelFiles("here", Path())
    for name, size in (("second", 1000), ("third", 50)):
        hub.add(f"maker/{name}", "weights", bytes(size))
        hub.add(f"maker/{name}", "words", bytes(7))
    monkeypatch.setattr(store, "locate", lambda role, *_: None if role == "language" else here)
    monkeypatch.setattr(
        sizing, "interpret", lambda *_: tuple(map(model, ("refused", "second", "third")))
    )
    assert sizing.download_size(Assembly(Options("window"))) == 1007
    assert hub.starts == []
    hub.close()
    assert sizing.download_size(Assembly(Options("window", engine="gemini"))) == 0
    with pytest.raises(MeanwhileError, match="Check the connection"):
        sizing.download_size(Assembly(Options("window")))


def test_a_download_from_a_hub_is_sized_shown_cancelled_and_resumed(run, app, hub, monkeypatch):  # noqa: F811
    source, load = defaults("voice")[0].sources[0], app.parts.load
    for path, content in zip(source.files, (bytes(5_000_000), b"{}"), strict=True):
        hub.add(source.repo, path, content)
    hub.breaks_at = 2_000_000
    monkeypatch.setattr(hub_client, "_RETRY_SECONDS", 600)  # so that it stays under way
    monkeypatch.setattr(first_run, "_download_size", sizing.download_size)

    async def download_and_load(prompt, report):
        await loading._obtain("voice", None, report)
        return await load(prompt, report)

    async def story():
        window, guide = app.window, app.window.guide
        await shows(guide, "one download of 5 MB")
        assert hub.starts == []
        guide.next_button.click()
        await shows(window.downloads, "of 5 MB\nCancel")
        await until(lambda: len(hub.starts) > 1)
        window.downloads.cancel_button.click()
        await shows(guide, "which waits for you")
        await until(window.downloads.isHidden)
        assert guide.step == ENGINE

        monkeypatch.setattr(hub_client, "_RETRY_SECONDS", 0)
        guide.next_button.click()
        await shows(window.problems, "the download carries on where it stopped")
        hub.breaks_at = None
        window.problems.banners()[0].retry_button.click()
        await app.answers("Downloaded.")

    app.parts.load = download_and_load
    run(story)
    assert hub.starts.count(0) == len(source.files)


def test_a_broken_settings_file_starts_no_download_and_hides_no_microphone(
    run, app, file, missing, monkeypatch
):
    file.path.write_text('engine = "gemini"\n[desktop]\nstart_at_login = yes')
    missing[0], logins = 10**9, []
    monkeypatch.setattr(QSystemTrayIcon, "isSystemTrayAvailable", lambda: True)
    monkeypatch.setattr(Tray, "show", lambda _: None)
    monkeypatch.setattr(live_settings, "set_start_at_login", logins.append)

    async def story():
        await shows(app.window.guide, "1.00 GB, which waits for you")
        assert app.window.guide.isVisible()
        assert (app.window.session.state, logins) == ("starting", [])
        missing[0] = 0
        file.path.write_text('engine = "gemini"')
        await until(lambda: app.window.session.state == "listening")

    run(story, "--hidden")


def test_the_cloud_can_be_chosen_before_the_session_is_there(run, app, missing):
    missing[0] = 10**9

    async def story():
        guide = app.window.guide
        assert app.window.plugins.backend is None
        guide.engine.cloud.click()
        guide.next_button.click()
        await until(lambda: app.window.settings.dialog)
        assert app.window.settings.dialog.engine.form.choice.service == "openai"

    run(story)
