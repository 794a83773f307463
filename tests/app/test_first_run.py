"""The guide, in the real window command."""

from pathlib import Path

import pytest
from huggingface_hub import constants

from meanwhile import MeanwhileError
from meanwhile.models import store
from meanwhile.models.catalog import Model, Source
from meanwhile_app import download_size as sizing
from meanwhile_app import first_run
from meanwhile_app.assembly import Assembly
from meanwhile_app.options import Options
from meanwhile_ui.first_run import steps
from meanwhile_ui.first_run.guide import DEVICES
from tests.app.window_rig import shows, until
from tests.fakes.model_hub import ModelHub
from tests.fakes.scripted_model import Reply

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


def test_the_size_is_that_of_what_is_missing_and_served(monkeypatch):
    def model(name):
        return Model(name, "any", (Source(f"maker/{name}", ("weights", "words")),))

    hub, here = ModelHub(), store.ModelFiles("here", Path())
    for name, size in (("second", 1000), ("third", 50)):
        hub.add(f"maker/{name}", "weights", bytes(size))
        hub.add(f"maker/{name}", "words", bytes(7))
    template = hub.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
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
