"""The guide and Settings offer the models of servers on this computer: here, the test's own."""

import pytest

from meanwhile_app.config.settings import EngineSettings
from tests.app.window_rig import choose, shows
from tests.fakes.chat_server import ChatServer
from tests.support.waiting import until

pytestmark = pytest.mark.qt_log_ignore("This plugin does not support")


@pytest.fixture
def servers(monkeypatch):
    with ChatServer(["small", "large"]) as first, ChatServer(["other"]) as second:
        ports = [each.url.rpartition(":")[2] for each in (first, second)]
        monkeypatch.setenv("MEANWHILE_SERVER_PORTS", ",".join(ports))
        yield first, second


def test_the_guide_offers_a_running_servers_models(run, app, file, missing, servers):
    missing[0] = 2_000_000_000

    async def story():
        step = app.window.guide.engine
        await until(step.model.isVisible)
        await shows(step, "2.00 GB")
        assert [step.model.itemText(n).split()[0] for n in (1, 2, 3)] == ["small", "large", "other"]
        assert not file.path.exists()
        missing[0] = 500_000_000
        step.model.setCurrentIndex(2)
        step.model.activated.emit(2)
        await shows(step, "500 MB, which waits for you")
        await shows(step, "Your words go to your server")
        assert file.load().chosen == EngineSettings("large", servers[0].url)
        assert app.engines[-1] == ("local", "large", servers[0].url)

    run(story)


def test_with_no_server_there_is_no_such_choice(run, app):
    async def story():
        step = app.window.guide.engine
        await until(step.model.count)
        assert not step.model.isVisible()

    run(story)


def test_settings_fill_in_a_running_server_and_offer_the_others(run, app, file, servers):
    async def story():
        form = choose((await app.open_settings()).engine, "Your own model server")
        await shows(form, "The server has 2 models.")
        assert form.address.text() == servers[0].url
        form.model.setCurrentText("large")
        form.found.setCurrentIndex(1)
        form.found.activated.emit(1)
        await shows(form, "The server has 1 model.")
        await app.save()
        assert file.load().chosen == EngineSettings(None, servers[1].url)

        form = (await app.open_settings()).engine.form
        await until(form.found.count)
        assert form.address.text() == form.found.currentData() == servers[1].url

    run(story)
