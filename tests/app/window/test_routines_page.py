"""The Routines page in the real window, with no model."""

import pytest

from tests.app.window_rig import shows
from tests.support.waiting import until

pytestmark = pytest.mark.qt_log_ignore("This plugin does not support")


def test_a_routine_is_written_checked_run_scheduled_and_deleted(
    app, qapp, missing, meanwhile, monkeypatch
):
    async def story():
        window, page = app.window, app.window.routines
        await until(page.new_button.isEnabled)
        await shows(window.plugins, "timers")
        await until(lambda: "timer_start" in page._backend.functions())
        window.tabs.setCurrentWidget(page)
        page.new_button.click()
        [editor] = page.editors
        example = editor.code.toPlainText()
        editor.code.setPlainText("await timer_strat()")
        editor.check_button.click()
        await shows(editor, "The closest are: timer_start")
        assert not editor.close(), "unsaved work gets a warning"
        editor.code.setPlainText(example)
        editor.name.setText("Tea")
        editor.run_button.click()
        await shows(window.panel, "Tea timer set for 4 minutes.")
        await shows(window.upcoming, "Tea timer")

        await page._backend.delete("Tea")  # as by voice
        await until(lambda: not page.cards())
        editor.save_button.click()
        await until(page.cards)

        editor.when.setText("every day at 8 am")
        editor.schedule_button.click()
        await shows(page, "Runs every day at 8 AM")
        await shows(window.upcoming, "Routine: Tea")
        editor.delete_button.click()
        editor.delete_button.click()
        await until(editor.delete_button.isEnabled)
        assert len(page.cards()) == 1, "a double click deletes nothing"
        editor.delete_button.click()
        await until(lambda: not page.cards() and len(window.upcoming.rows()) == 1)
        window.upcoming.rows()[0].cancel_button.click()
        await until(window.upcoming.isHidden)

    app.run(story, meanwhile, monkeypatch)
