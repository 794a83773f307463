"""The real app's overlay under a window manager, worked by a real pointer and keyboard."""

import asyncio
import os
import subprocess

import pytest

from tests.end_to_end.driver import App
from tests.fakes.openai_server import OpenAIServer
from tests.fakes.scripted_model import Reply, ScriptedModel
from tests.support.desk import OtherApp, managed_screen, wait_for

MAIL = """
from meanwhile import Tools

tools = Tools()

@tools.action("Send a mail", confirm=True)
def send(to: str) -> str:
    return f"Sent to {to}."
"""


@pytest.fixture
def screen():
    with managed_screen() as variables:
        yield variables


async def test_the_program_in_front_keeps_its_focus_and_keys(screen, card, tmp_path):
    (tmp_path / "plugins").mkdir()
    (tmp_path / "plugins" / "mail.py").write_text(MAIL)
    model = ScriptedModel()
    model.answers += (Reply(calls=(("send", f'{{"to": "{to}"}}'),)) for to in ("Ada", "Bob"))

    def xdotool(*words):
        subprocess.run(["xdotool", *map(str, words)], env=os.environ | screen, check=True)

    def overlay_with(app, button):
        wait_for(lambda: button in (app.do("look")["overlay"] or ()), True)
        return app.do("look")["overlay"]

    def story(app, editor):
        app.reaches("listening")
        editor.raise_window()
        losses = editor.do("look")["focus_losses"]
        app.do("type", "Mail Ada")
        overlay = overlay_with(app, "Approve")
        assert 'to: "Ada"' in overlay["text"]
        xdotool("type", "appeared ")

        left, top, *_ = overlay["area"]
        xdotool("mousemove", left + 40, top + 20, "mousedown", 1)
        xdotool("mousemove", left - 160, top - 80, "mouseup", 1, "type", "dragged ")
        wait_for(lambda: app.do("look")["overlay"]["area"][0], left - 200)
        wait_for((tmp_path / "data" / "window.ini").exists, True)

        x, y = overlay_with(app, "Approve")["Approve"]
        values = (x - 280, y - 44)
        xdotool("mousemove", *values, "click", 3, "click", "--repeat", 2, 1)
        xdotool("mousemove", x, y, "click", 1, "type", "clicked")
        app.sees("done send")
        editor.shows("appeared dragged clicked")
        assert editor.do("look")["focus_losses"] == losses

        app.do("type", "Mail Bob")
        overlay_with(app, "Deny")
        xdotool("mousemove", *overlay_with(app, "Open the window")["Open the window"], "click", 1)
        wait_for(lambda: app.do("look")["overlay"], None)
        editor.raise_window()
        assert 'to: "Bob"' in overlay_with(app, "Deny")["text"]

        assert app.do("close")["overlay"] is None
        assert app.wait_for_exit() == 0

    async with OpenAIServer(model) as server:
        options = ("--no-builtins", "--engine", "openai", "--url", server.url)
        with App(tmp_path, card.env | screen, *options) as app, OtherApp(screen) as editor:
            await asyncio.to_thread(story, app, editor)
