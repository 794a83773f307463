"""The tray, notifications, starting at login, and what is loaded before the window shows."""

import asyncio
import plistlib
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from PySide6.QtWidgets import QApplication, QSystemTrayIcon

from meanwhile.core.events import Notification
from meanwhile_app.host import login
from meanwhile_app.host.login import linux, macos
from meanwhile_app.host.notification_service import notify_desktop
from meanwhile_app.host.terminal import Printer
from meanwhile_app.window.alerts import Alerts
from meanwhile_ui.tray import Tray
from tests.fakes.scripted_model import Reply
from tests.support.waiting import until
from tests.ui.stream import started, updated

pytestmark = pytest.mark.qt_log_ignore("This plugin does not support")


def test_it_lives_on_in_the_tray_only_if_asked_and_tells_its_results(run, app, file, monkeypatch):
    file.path.write_text("[desktop]\nkeep_in_tray = true")
    shown = []
    monkeypatch.setattr(QSystemTrayIcon, "isSystemTrayAvailable", lambda: True)
    monkeypatch.setattr(Tray, "show", lambda _: None)
    monkeypatch.setattr(Tray, "showMessage", lambda _, title, *rest: shown.append(title))

    async def story():
        window, ends = app.window, []
        window.closed.connect(lambda: ends.append(True))
        await until(lambda: window.session.state == "listening")
        tray = window.findChild(Tray)
        actions = {action.text(): action for action in tray.menu.actions()}
        assert not window.isVisible()
        actions["Show Meanwhile"].trigger()
        assert window.isVisible()
        window.close()
        assert (window.isVisible(), ends) == (False, [])

        listening = tray.icon().pixmap(32).toImage()
        actions["Mute"].trigger()
        await until(lambda: tray.toolTip() == "Meanwhile: Muted")
        assert actions["Mute"].isChecked()
        assert tray.icon().pixmap(32).toImage() != listening
        actions["Quiet mode"].trigger()
        await until(lambda: file.load().quiet)
        app.parts.script.answers.append(Reply(calls=(("back_up", "{}"),)))
        window.composer.entry.setText("Back up")
        window.composer.send_button.click()
        await until(lambda: shown == ["Back up failed"])

        file.path.write_text("")
        await until(lambda: not actions["Quiet mode"].isChecked())
        assert not window.outlives_closing
        actions["Quit"].trigger()
        assert ends == [True]

    run(story, "--hidden")


def test_with_no_tray_closing_quits_whatever_the_setting(run, app, file):
    file.path.write_text("[desktop]\nkeep_in_tray = true")

    async def story():
        ends = []
        app.window.closed.connect(lambda: ends.append(True))
        await until(lambda: app.window.session.state == "listening")
        app.window.close()
        assert ends == [True]

    run(story)


def test_the_systems_own_quit_ends_it_in_good_order(run, app, file, home):
    file.path.write_text("[desktop]\nkeep_in_tray = true")

    async def story():
        await until(lambda: app.window.session.state == "listening")
        app.window.outlives_closing = True
        QApplication.quit()
        with suppress(asyncio.CancelledError):
            await asyncio.Future()

    run(story)
    assert app.parts.closed
    assert not (home / "data" / "instance.json").exists()


@pytest.mark.parametrize("is_hidden", [False, True])
async def test_notifications_are_always_told_and_results_only_while_hidden(is_hidden):
    told = []
    alerts = Alerts(lambda: is_hidden, lambda *words: told.append(words))
    for event in (
        *(started(name, name) for name in ("back_up", "ring", "nap")),
        updated("back_up", "running", "Copying"),
        updated("back_up", "done", "12 files"),
        updated("nap", "cancelled", "Cancelled"),
        Notification(text="Tea is ready", at=0),
        updated("ring", "done", "Tea is ready.").model_copy(update={"at": 0.1}),
    ):
        await alerts.take(event)
    assert told == [("Back up", "12 files")] * is_hidden + [("Meanwhile", "Tea is ready")]


async def test_a_long_notification_is_cut_for_the_desktop():
    told = []
    await Alerts(bool, lambda _, text: told.append(text)).take(Notification(text="x" * 5000))
    assert told == ["x" * 300 + "… (4,700 more characters)"]


def test_a_terminal_prints_notifications(capsys):
    Printer(as_json=False).take(Notification(title="Timer", text="Tea\x1b[2J"))
    assert capsys.readouterr().out == "Notification: Timer: Tea [2J\n"


if sys.platform == "linux":
    from tests.fakes.notification_service import private_bus, serve_notifications

    def test_the_desktops_service_gets_text_and_never_markup(tmp_path, monkeypatch):
        with private_bus(tmp_path) as address:
            monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", address)
            assert not notify_desktop("Timer", "Nobody serves this", "icon")
            shown = serve_notifications(address)
            assert notify_desktop("Timer", "<b>Tea</b> & cake", "icon")
        assert shown == [("Timer", "&lt;b&gt;Tea&lt;/b&gt; &amp; cake")]
        assert not notify_desktop("Timer", "The bus has gone", "icon")

    def test_the_autostart_entry_is_quoted_and_keeps_the_users_changes(home):
        command = ["/opt/my $apps/100%", "--hidden"]
        entry = home / "config" / "autostart" / "meanwhile.desktop"
        linux.add("meanwhile", command, None)
        assert r'Exec="/opt/my \\$apps/100%%" --hidden' in entry.read_text().splitlines()
        entry.write_text(changed := entry.read_text() + "Hidden=true\n")
        linux.add("meanwhile", command, None)
        assert entry.read_text() == changed
        for _ in range(2):
            linux.remove("meanwhile")
        assert not entry.exists()


def test_a_launch_agent_starts_it_hidden_in_its_home(home, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: home)
    monkeypatch.setattr(login, "system", macos)
    login.set_start_at_login(True)
    [path] = (home / "Library" / "LaunchAgents").iterdir()
    agent = plistlib.loads(path.read_bytes())
    assert agent["ProgramArguments"][-3:] == ["-m", "meanwhile_app", "--hidden"]
    assert agent["EnvironmentVariables"] == {"MEANWHILE_HOME": str(home)}
    login.set_start_at_login(False)
    assert not path.exists()


def test_the_window_is_shown_before_any_heavy_library_is_imported():
    code = "import sys, meanwhile_app.main, meanwhile_app.cli.window; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "meanwhile_ui.settings.dialog" not in loaded
    assert not {"numpy", "httpx2", "rich", "onnxruntime", "meanwhile.session.session"} & set(loaded)
