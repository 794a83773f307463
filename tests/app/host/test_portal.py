"""Hotkeys on Wayland, against a stand-in for the portal on a bus of the test's own."""

import pytest

from meanwhile_app.host.hotkey.hotkeys import Hotkeys
from meanwhile_app.host.hotkey.keys import Shortcut
from tests.fakes.notification_service import private_bus
from tests.fakes.shortcuts_portal import ShortcutsPortal
from tests.support.waiting import until

TALK, DICTATE = "CTRL+ALT+space", "SHIFT+LOGO+F9"


@pytest.fixture
def bus(tmp_path, monkeypatch):
    with private_bus(tmp_path) as address:
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", address)
        monkeypatch.setenv("WAYLAND_DISPLAY", "none")
        yield address


@pytest.fixture
async def start(bus):
    started = []

    async def start():
        news, changes = [], []
        shortcuts = [
            Shortcut(name, name.title(), keys, lambda down, name=name: changes.append((name, down)))
            for name, keys in (("talk", "Ctrl+Alt+Space"), ("dictate", "Super+Shift+F9"))
        ]
        started.append(Hotkeys(shortcuts, lambda: news.append(None)))
        await until(lambda: news)
        return started[-1], changes

    yield start
    for hotkeys in started:
        hotkeys.close()


@pytest.mark.parametrize("without", [(), ("Register",)])
async def test_both_hotkeys_give_one_press_and_one_release(bus, start, without):
    with ShortcutsPortal(bus, without=without) as portal:
        hotkeys, changes = await start()
        assert portal.calls == ["Register", "CreateSession", "BindShortcuts"][len(without) :]
        assert hotkeys.held == {"talk": "Ctrl+Alt+Space", "dictate": "Shift+Logo+F9"}
        portal.press(DICTATE, True, session="/of/another/app")
        for trigger, down in [(TALK, True), (TALK, True), (TALK, False), (DICTATE, True)]:
            portal.press(trigger, down)
        await until(lambda: len(changes) == 3)
        hotkeys.close()
        await until(lambda: len(changes) == 4)
    assert changes == [("talk", True), ("talk", False), ("dictate", True), ("dictate", False)]


async def test_it_follows_the_desktops_own_settings(bus, start):
    with ShortcutsPortal(bus) as portal:
        hotkeys, changes = await start()
        portal.change({TALK: "Meta+T"})
        await until(lambda: hotkeys.faults)
        assert (hotkeys.held, list(hotkeys.faults)) == ({"talk": "Meta+T"}, ["dictate"])
        portal.press(TALK, True)
        portal.close_session()
        await until(lambda: "withdrawn" in hotkeys.faults.get("talk", ""))
    assert (hotkeys.held, changes) == ({}, [("talk", True), ("talk", False)])


async def test_a_portal_that_restarts_is_asked_again(bus, start):
    with ShortcutsPortal(bus) as portal:
        _, changes = await start()
        portal.press(TALK, True)
    await until(lambda: changes == [("talk", True), ("talk", False)])
    with ShortcutsPortal(bus) as portal:
        await until(lambda: portal.triggers)
        portal.press(DICTATE, True)
        await until(lambda: changes[-1] == ("dictate", True))


@pytest.mark.parametrize(
    ("how", "reason"),
    [({"response": 1}, "did not grant"), ({"without": ["CreateSession"]}, "no global shortcuts")],
)
async def test_a_refusal_points_to_the_commands(bus, start, how, reason):
    with ShortcutsPortal(bus, **how):
        hotkeys, _ = await start()
    assert hotkeys.held == {}
    assert all(words in hotkeys.faults["dictate"] for words in (reason, "meanwhile dictate"))


async def test_with_no_portal_or_no_bus_it_says_so(start, monkeypatch):
    assert "no global shortcuts" in (await start())[0].faults["talk"]
    monkeypatch.delenv("DBUS_SESSION_BUS_ADDRESS")
    assert "no global shortcuts" in (await start())[0].faults["talk"]


@pytest.mark.qt_log_ignore("This plugin does not support")
def test_the_window_names_the_desktops_keys_and_obeys_them(bus, run, app, file):
    file.path.touch()

    async def story():
        await until(lambda: app.window.session.way.keys == "Ctrl+Alt+Space")
        portal.change({TALK: "Meta+T"})
        await until(lambda: app.window.session.way.keys == "Meta+T")
        portal.press(TALK, True)
        portal.press(TALK, False)
        await until(lambda: app.audio.commands == [("set_talking", True), ("set_talking", False)])

    with ShortcutsPortal(bus) as portal:
        run(story)
