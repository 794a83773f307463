"""Typing into another program's text box, under a window manager."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from Xlib import X

from meanwhile.system.x11 import opened_display
from meanwhile_app.host import keyboard

TEXT = "Zoë's café: É, 3 € (y/z @ 1%)? Да, 東 🙂!"


@pytest.fixture
def editor(desk, monkeypatch):
    variables, editor = desk
    monkeypatch.setenv("DISPLAY", variables["DISPLAY"])
    editor.do("clear")
    yield editor
    run("setxkbmap -layout us -option")


def run(command):
    subprocess.run(command.split(" "), check=True)


def press_caps_lock():
    with opened_display() as display:  # xdotool would put the layout back
        for kind in (X.KeyPress, X.KeyRelease):
            display.xtest_fake_input(kind, 66)
        display.sync()


def keyboard_state():
    with opened_display() as display:
        return display.get_keyboard_mapping(8, 248), display.screen().root.query_pointer().mask


@pytest.mark.parametrize(
    ("layout", "locks"),
    [("us", 0), ("fr", 0), ("de", 1), ("us,ru", 1), ("us,ru,de", 2)],
)
def test_every_character_arrives_on_any_layout_which_is_left_as_it_was(editor, layout, locks):
    """Caps Lock is pressed `locks` times. With several layouts, it changes to the next."""
    run("xdotool key shift")
    run(f"setxkbmap -layout {layout}" + " -option grp:caps_toggle" * ("," in layout))
    for _ in range(locks):
        press_caps_lock()
    before = keyboard_state()
    assert bool(before[1]) == bool(locks)
    assert keyboard.type_text(TEXT) == ""
    editor.shows(TEXT)
    assert keyboard_state() == before
    if locks:
        press_caps_lock()


def test_more_foreign_letters_than_there_are_spare_keys(editor):
    keyboard.type_text(text := "".join(map(chr, range(0x4E00, 0x4E00 + 25))))
    editor.shows(text)


def test_no_control_key_is_pressed_and_the_clipboard_stays(editor):
    editor.do("copy", "Copied before")
    keyboard.type_text("ls\r\nrm\tx\x1b\x08y\u2028z")
    editor.shows("ls rm x y z")
    state = editor.do("look")
    assert (state["control_keys"], state["clipboard"]) == ([], "Copied before")


@pytest.mark.parametrize("key", ["ctrl", "alt", "super", "shift", "F9"])
def test_it_waits_while_a_key_is_down_and_gives_back_what_it_could_not_type(
    editor, monkeypatch, key
):
    run(f"xdotool keydown {key}")
    with monkeypatch.context() as patch:
        patch.setattr(keyboard, "HELD_KEY_PATIENCE", 0.05)
        assert keyboard.type_text("quit") == "quit"
    with ThreadPoolExecutor() as pool:
        typing = pool.submit(keyboard.type_text, "wait")
        run(f"xdotool keyup {key}")
        assert typing.result() == ""
    editor.shows("wait")
    assert editor.do("look")["control_keys"] == []
