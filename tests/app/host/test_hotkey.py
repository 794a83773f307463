import asyncio
import subprocess

import pytest

from meanwhile.system.errors import MeanwhileError
from meanwhile_app.host.hotkey import Hotkey
from meanwhile_app.host.hotkey.keys import parse_keys
from tests.end_to_end.driver import virtual_screen


@pytest.fixture(scope="module")
def screen():
    with virtual_screen() as variables:
        yield variables["DISPLAY"]


@pytest.fixture
async def start(screen, monkeypatch):
    monkeypatch.setenv("DISPLAY", screen)
    for name in ("WAYLAND_DISPLAY", "XDG_SESSION_TYPE"):
        monkeypatch.delenv(name, raising=False)
    started = []

    def start(keys):
        changes = asyncio.Queue()
        started.append(Hotkey(keys, changes.put_nowait))
        started[-1].start()
        return started[-1], changes

    yield start
    for hotkey in started:
        hotkey.close()


async def xdotool(script):
    await asyncio.to_thread(subprocess.run, ["xdotool", *script.split()], check=True)


async def take(changes):
    return await asyncio.wait_for(changes.get(), 10)


async def test_a_held_key_is_one_press_however_it_repeats_and_whichever_key_is_let_go_first(start):
    _, changes = start("Ctrl+Alt+Space")
    await xdotool("key space key ctrl+space keydown ctrl+alt+space sleep 1 keyup ctrl keyup alt")
    assert await take(changes) is True
    assert changes.empty()
    await xdotool("keyup space")
    assert await take(changes) is False


async def test_it_works_with_num_lock_on(start):
    _, changes = start("f9")
    await xdotool("key Num_Lock key F9 key Num_Lock")
    assert [await take(changes), await take(changes)] == [True, False]


async def test_a_letter_means_its_key_in_the_first_of_two_layouts(start):
    start("F9")  # an X server forgets its layout when its last client leaves
    await asyncio.to_thread(subprocess.run, ["setxkbmap", "us,de"], check=True)
    try:
        _, changes = start("Ctrl+Z")
        await xdotool("key ctrl+52")  # Z on a US keyboard, and Y on a German one
        assert await take(changes) is True
    finally:
        await asyncio.to_thread(subprocess.run, ["setxkbmap", "us"], check=True)


async def test_keys_that_are_taken_are_refused_until_they_are_free(start):
    first, changes = start("Super+M")
    with pytest.raises(MeanwhileError, match=r"already uses Meta\+m"):
        start("Meta+m")
    await xdotool("keydown super+m")
    assert await take(changes) is True
    first.close()
    assert await take(changes) is False
    await xdotool("keyup super+m")
    start("Super+M")


async def test_without_x11_it_points_to_the_toggle_command(start, monkeypatch):
    monkeypatch.setenv("DISPLAY", "")
    with pytest.raises(MeanwhileError, match="meanwhile toggle"):
        start("Ctrl+Alt+Space")


@pytest.mark.parametrize("keys", ["", "Ctrl+", "Ctrl+Alt", "Hyper+Space", "A", "Shift+Space"])
def test_keys_that_would_not_do_are_refused(keys):
    with pytest.raises(MeanwhileError, match="Ctrl"):
        Hotkey(keys, print)


@pytest.mark.parametrize(("key", "code"), [("a", 0), ("b", 11), ("0", 29), ("k", 40), ("m", 46)])
def test_a_mac_key_has_its_code(key, code):
    assert parse_keys(f"Cmd+{key}").key.macos == code
