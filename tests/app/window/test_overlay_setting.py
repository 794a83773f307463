import pytest
from PySide6.QtWidgets import QApplication

from meanwhile_ui.overlay.view import Overlay
from tests.app.window.test_window import MAIL
from tests.fakes.scripted_model import Reply
from tests.support.shown import shown_text
from tests.support.waiting import until

pytestmark = pytest.mark.qt_log_ignore("This plugin does not support")


def overlays():
    windows = QApplication.topLevelWidgets()
    return [shown_text(each) for each in windows if isinstance(each, Overlay) and each.isVisible()]


def test_it_is_on_for_a_file_that_does_not_name_it_and_can_be_turned_off(run, app, file, home):
    file.path.write_text("format = 1\n[desktop]\nkeep_in_tray = false\n")
    (home / "plugins").mkdir()
    (home / "plugins" / "mail.py").write_text(MAIL)

    async def story():
        await until(lambda: app.window.session.state == "listening")
        app.parts.script.answers.append(Reply(calls=(("send", '{"to": "Ada"}'),)))
        app.window.composer.entry.setText("Mail Ada")
        app.window.composer.send_button.click()
        await until(lambda: 'to: "Ada"' in "".join(overlays()))
        file.path.write_text("[desktop]\noverlay = false\n")
        await until(lambda: not overlays())
        assert app.window.session.calls.asking
        (await app.open_settings()).general.overlay.click()
        await app.save()
        assert file.load().desktop.overlay

    run(story, "--hidden")
