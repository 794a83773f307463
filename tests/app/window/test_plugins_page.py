"""The Plugins page in the real window, over real plugins and a real server."""

import json
import threading
import webbrowser
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLineEdit

from meanwhile_app.wiring import plugin_manager
from meanwhile_ui.plugins.adding import InstallQuestion, NewPluginQuestion
from meanwhile_ui.widgets import deliberate_button
from tests.agent.tools.plugins.test_packages import wheels  # noqa: F401
from tests.app.window_rig import shows
from tests.fakes.mcp_oauth_server import Browser, oauth_server
from tests.fakes.scripted_model import Reply
from tests.support.mcp_files import plain, write_server_with_inputs, write_servers
from tests.support.shown import shown_text
from tests.support.waiting import until

pytestmark = pytest.mark.qt_log_ignore("This plugin does not support")

GARDEN = """
from pydantic import SecretStr
from meanwhile import PluginSettings, Tools

print("<b>Digging</b>")
tools = Tools()

class Settings(PluginSettings):
    beds: dict[str, str] = {}
    key: SecretStr | None = None

@tools.action("Water a bed")
def water(bed: str, settings: Settings) -> str:
    return f"Watered {settings.beds[bed]} with {len(settings.key.get_secret_value())} cans."
"""
NEWS = """
from meanwhile import Tools

tools = Tools()
tools.action("Read the news", name="news", reads_outside=True)(lambda: "A stranger's words")
"""


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(deliberate_button, "SETTLING_MS", 10)


@pytest.fixture
def plugins(home):
    (home / "plugins").mkdir()
    return home / "plugins"


async def page_of(app):
    await until(lambda: app.window.plugins.backend)
    app.window.tabs.setCurrentWidget(app.window.plugins)
    return app.window.plugins


async def opened(page, words):
    await shows(page, words)
    page.cards()[0].details_button.click()
    return page.opened


async def press(button):
    await until(lambda: button.is_settled)
    QTest.mouseClick(button, Qt.MouseButton.LeftButton)


def drop(window, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    actions = Qt.DropAction.CopyAction | Qt.DropAction.MoveAction
    for kind in (QDragEnterEvent, QDropEvent):
        shift = Qt.KeyboardModifier.ShiftModifier
        event = kind(QPointF(5, 5), actions, data, Qt.MouseButton.LeftButton, shift)
        QApplication.sendEvent(window, event)
    assert event.dropAction() == Qt.DropAction.CopyAction
    return next(each for each in window.findChildren(InstallQuestion) if each.isVisible())


def test_a_dropped_server_is_allowed_tried_and_always_allowed(run, app, plugins, tmp_path):
    file = write_servers(tmp_path / "downloads", p=plain())

    async def story():
        page, panel = await page_of(app), app.window.panel
        question = drop(app.window, file)
        assert "runs with your rights" in shown_text(question)
        assert not list(plugins.iterdir())
        await press(question.install_button)
        window = await opened(page, "Needs consent")
        assert page.title == "Plugins · 1 to review"
        assert "mcp_plain_server.py" in shown_text(window.consent)
        await press(window.consent.allow_button)
        await until(window.tool_cards)
        tool = window.tool_cards()[0]
        tool.try_button.click()
        tool.trial.run_button.click()
        await shows(panel, "Always allow")
        await press(panel.cards()[0].approval.always_button)
        await shows(panel, '"pid"')
        await until(tool.always_box.isChecked)

        (plugins / "news.py").write_text(NEWS)
        await shows(page, "news\n1 tool")
        app.window._controls.call("news", {})
        await shows(panel, "A stranger's words")
        app.parts.script.answers.append(Reply(calls=(("p_about", "{}"),)))
        app.window._controls.say("What did they say?")
        await shows(panel, "because I have read text from outside")
        assert not panel.cards()[0].approval.always_button.isVisible()
        tool.always_box.click()
        assert page.backend.can_always_allow("p_about")
        assert "Plain server <b>ready</b>" in window.output.toPlainText()

    run(story)


def test_settings_reach_a_tool_that_is_tried_and_all_works_by_keyboard(run, app, plugins, keyring):
    (plugins / "garden.py").write_text(GARDEN)

    async def story():
        page = await page_of(app)
        window = await opened(page, "garden\n1 tool\n“Water a bed”")
        await until(lambda: window.settings.form and window.isActiveWindow())
        window.tabs.setCurrentIndex(1)
        editors = window.settings.form.editors
        editors["beds"].add_button.click()
        for words in ("north", "the roses", "", "", "abc", ""):
            QTest.keyClicks(window.focusWidget(), words)
            QTest.keyClick(window.focusWidget(), Qt.Key.Key_Tab)
        assert window.focusWidget() is window.settings.save_button
        visited = set()
        for _ in range(20):
            QTest.keyClick(window.focusWidget(), Qt.Key.Key_Tab)
            visited.add(window.focusWidget())
        controls = window.findChildren(QAbstractButton) + window.findChildren(QLineEdit)
        assert {each for each in controls if each.isVisible()} <= visited
        assert all(each.accessibleName() for each in visited)
        window.settings.save_button.click()
        await shows(window.settings, "Saved.")
        assert window.settings.form.editors["key"].entry.text() == ""

        (tool,) = window.tool_cards()
        tool.try_button.click()
        tool.trial.run_button.click()
        assert "Bed is required." in shown_text(tool)
        tool.trial.form.editors["bed"].entry.setText("north")
        QTest.keyClick(tool.trial.form.editors["bed"].entry, Qt.Key.Key_Return)
        await shows(app.window.panel, "Watered the roses with 3 cans.")
        await until(lambda: "<b>Digging</b>" in window.output.toPlainText())

        window.enabled_box.click()
        await shows(page, "garden\nDisabled")
        (plugins / "garden.py").unlink()
        await until(lambda: not page.cards())

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MEANWHILE_GARDEN_KEY", "abc")  # the worker cannot see the test's keyring
        patch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")
        run(story)
    assert list(keyring.passwords.values()) == ["abc"]


def test_a_new_plugin_warns_before_it_hides_a_built_in(run, app, monkeypatch):
    def kind(_, name):  # the real built-ins take seconds to load
        return "builtin" if name == "timers" else "plugin"

    monkeypatch.setattr(plugin_manager.PluginManager, "kind", kind)

    async def story():
        (await page_of(app)).new_button.click()
        question = app.window.findChild(NewPluginQuestion)
        question.entry.setText("timers.py")
        assert "place of the built-in timers plugin" in shown_text(question)
        question.entry.setText("my timers")
        assert "built-in" not in shown_text(question)

    run(story)


def test_a_new_plugin_opens_and_is_replaced_only_when_asked_twice(
    run, app, plugins, tmp_path, monkeypatch
):
    monkeypatch.setattr(plugin_manager, "_open_in_editor", lambda path: False)
    (other := tmp_path / "roll_dice.py").write_text(
        '# /// script\n# dependencies = ["dice>=4"]\n# ///\n'
    )

    async def story():
        page = await page_of(app)
        page.new_button.click()
        question = app.window.findChild(NewPluginQuestion)
        for name in ("2 dice", "roll dice"):
            question.entry.setText(name)
            question.create_button.click()
            if name == "2 dice":
                assert "cannot name a tool" in shown_text(question)
        await shows(page, f"No editor opened. The file is {plugins / 'roll_dice.py'}")
        await shows(page, "roll_dice\n1 tool")
        page.search.setText("DICE roll")
        assert len(page.cards()) == 1
        page.search.setText("cards")
        assert "Nothing matches." in shown_text(page)

        question = drop(app.window, other)
        await press(question.install_button)
        await shows(question, "Replace it, or rename yours.")
        assert "Greet" in (plugins / "roll_dice.py").read_text()
        await press(question.install_button)
        window = await opened(page, "Needs consent")
        assert "dice>=4\nAllow" in shown_text(window.consent)

    run(story)


@pytest.fixture
def stalling_download(wheels, monkeypatch):  # noqa: F811
    """A page with one wheel, whose download stops half way until pip hangs up."""
    hung_up = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            is_wheel = self.path.endswith(".whl")
            body = bytes(2**19) if is_wheel else b'<a href="dice-4-py3-none-any.whl">dice</a>'
            self.send_response(200)
            self.send_header("Content-Type", "application/zip" if is_wheel else "text/html")
            self.send_header("Content-Length", str(len(body) * (1 + is_wheel)))
            self.end_headers()
            self.wfile.write(body)
            if is_wheel:
                with suppress(OSError):
                    self.rfile.read()
                hung_up.set()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("PIP_FIND_LINKS", f"http://127.0.0.1:{server.server_port}/")
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.setenv(name, "127.0.0.1")
        yield hung_up
        server.shutdown()


def test_an_installation_shows_its_progress_and_is_cancelled(run, app, plugins, stalling_download):
    (plugins / "dice.py").write_text('# /// script\n# dependencies = ["dice"]\n# ///\n')

    async def story():
        window = await opened(await page_of(app), "Needs consent")
        await press(window.consent.allow_button)
        await shows(window, "Downloading dice (1.0 MB)")
        await until(window.progress_bar.isVisible)
        QTest.mouseClick(window.stop_button, Qt.MouseButton.LeftButton)
        await until(lambda: window.consent and stalling_download.is_set())
        assert not window.stop_button.isVisible()

    run(story)


def test_a_server_asks_for_its_inputs_once_it_is_allowed(run, app, plugins, keyring):
    write_server_with_inputs(plugins)

    async def story():
        window = await opened(await page_of(app), "Needs consent")
        assert window.settings.form is None
        await press(window.consent.allow_button)
        await shows(window, "Your shop's key")
        await shows(window, "Needs a value")
        editors = window.settings.form.editors
        assert editors["api-key"].entry.echoMode() == QLineEdit.EchoMode.Password
        QTest.keyClicks(editors["api-key"].entry, "hush-hush")
        QTest.keyClicks(editors["region"].focusProxy(), "us")
        window.settings.save_button.click()
        await shows(window, "p_about")
        await until(lambda: window.settings.form.editors is not editors)
        assert window.settings.form.editors["api-key"].entry.text() == ""

    run(story)
    (stored,) = keyring.passwords.values()
    values = {"api-key": "hush-hush", "region": "us", "shop": "main"}
    assert json.loads(stored) == {"": values}, "by host, and a local server has none"
    assert not keyring.used_on_main_thread


def test_a_server_is_signed_in_to_and_out_of(run, app, plugins, keyring, monkeypatch):
    monkeypatch.setattr(webbrowser, "open", browser := Browser())

    async def story():
        window = await opened(await page_of(app), "Needs consent")
        await press(window.consent.allow_button)
        await shows(window, "Needs sign-in")
        assert browser.opened == []
        browser.idle = True
        window.account.sign_in_button.click()
        await shows(window, "If no page opened, go to\nhttp://127.0.0.1")
        window.account.cancel_button.click()
        await until(window.account.sign_in_button.isVisible)

        browser.idle, wiki.declines = False, True
        window.account.sign_in_button.click()
        await shows(window, "The sign-in was declined.")
        wiki.declines = False
        window.account.sign_in_button.click()
        await shows(window, "w_scopes")
        await shows(window, "You are signed in.")
        window.account.sign_out_button.click()
        # A request that finds the tokens gone can bring these words before the sign-out has ended.
        await until(lambda: "Needs sign-in" in shown_text(window) and not window.tool_cards())
        assert keyring.passwords == {}

    with oauth_server() as wiki:
        write_servers(plugins, w={"url": wiki.url})
        run(story)
