"""The history browser, on a real store."""

import asyncio
import json

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QKeySequence, QPalette
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QLineEdit, QToolButton

from meanwhile.core import prompts
from meanwhile.core.events import AssistantSaid, UserSaid
from meanwhile_app.window.history_backend import StoredHistory, history_for
from meanwhile_ui import theme
from meanwhile_ui.history import browser as browser_module
from meanwhile_ui.history.backend import HistoryError
from meanwhile_ui.history.browser import HistoryBrowser
from meanwhile_ui.views.header import HISTORY_KEYS
from meanwhile_ui.widgets.icons import use_icons
from tests.support.shown import shown_text
from tests.support.stores import job_started, record, run_on
from tests.ui.conftest import ICONS
from tests.ui.stream import started, updated

# Qt's offscreen platform has no window manager to ask.
pytestmark = pytest.mark.qt_log_ignore("This plugin does not support (raise|propagateSizeHints)")

Key = Qt.Key
CONTROL = Qt.KeyboardModifier.ControlModifier


class User:
    def __init__(self, qtbot, backend):
        self.qtbot, self.backend = qtbot, backend
        self.browser = HistoryBrowser(backend)
        self.view = self.browser.view
        qtbot.addWidget(self.browser)

    async def opens(self):
        with self.qtbot.waitActive(self.browser):
            self.browser.present()
        await self.browser.settled()

    async def presses(self, *keys, modifier=Qt.KeyboardModifier.NoModifier):
        for key in keys:
            self.qtbot.keyClick(QApplication.focusWidget(), key, modifier)
            await self.browser.settled()

    async def clicks(self, *buttons):
        for button in buttons:
            assert button.isVisible()
            button.click()
            await self.browser.settled()

    async def searches(self, query):
        await self.presses(Key.Key_F, modifier=CONTROL)
        self.qtbot.keyClicks(QApplication.focusWidget(), query)
        await self.presses(Key.Key_Return)

    async def exports(self, file, kind="Markdown (*.md)"):
        self.view.export_button.click()
        (dialog,) = (each for each in self.browser.findChildren(QFileDialog) if each.isVisible())
        dialog.selectNameFilter(kind)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(file))
        dialog.accept()
        await self.browser.settled()

    @property
    def titles(self):
        rows = map(self.view.list.item, range(self.view.list.count()))
        return [row.text().split("\n")[0] for row in rows]

    @property
    def reads(self):
        return [shown_text(bubble) for bubble in self.view.reader.conversation.bubbles()]

    @property
    def notice(self):
        return self.view.notice.words.toPlainText() if self.view.notice.isVisible() else ""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data" / "store"


@pytest.fixture
async def user(qtbot, path):
    use_icons(ICONS)
    user = User(qtbot, StoredHistory(path))
    yield user
    await user.backend.close()


@pytest.fixture
async def two(path, user):
    await record(
        path,
        UserSaid(text="Back up my photos"),
        started("c", folder="holiday"),
        AssistantSaid(text="Backing up.", speech_id="s"),
    )
    await record(path, UserSaid(text="<b>Tell</b> a joke"))
    await user.opens()


async def test_with_nothing_stored_it_says_so(user):
    await user.opens()
    assert "No conversations yet" in shown_text(user.view.page)
    assert not user.view.export_button.isVisible()
    assert not user.view.delete_all_button.isEnabled()


async def test_the_keyboard_walks_from_the_newest_to_a_crashed_one_and_its_panel(user, two):
    assert user.titles == ["<b>Tell</b> a joke", "Back up my photos"]
    assert user.reads == ["<b>Tell</b> a joke"]
    assert "Today" in user.view.list.item(0).text()
    await user.presses(Key.Key_Down, Key.Key_Down)
    assert user.reads == ["Back up my photos", "Backing up."]
    (card,) = user.view.reader.panel.cards()
    assert prompts.CUT_OFF in shown_text(card)
    assert "Not heard" in shown_text(card)


async def test_tab_reaches_everything_and_everything_has_a_name(user, two):
    user.view.list.setCurrentRow(1)
    await user.browser.settled()
    names = []
    for _ in range(9):
        names.append(QApplication.focusWidget().accessibleName())
        await user.presses(Key.Key_Tab)
    assert names[:5] == [
        "Search conversations",
        "Conversations",
        "Delete all…",
        "Export…",
        "Delete…",
    ]
    assert names[5:] == ["Conversation", "Tool calls", "Hide details", "Show the call"]


async def test_no_card_can_act_even_in_a_conversation_that_goes_on(user, path):
    async with run_on(path) as run:
        await run.record(
            *(started("ended"), updated("ended", "done", "42")),
            *(started("asks"), updated("asks", "waiting", reason="approval")),
            *(job_started("job", "j"), job_started("step", "j", "add", parent_id="job")),
            updated("step", "waiting", reason="approval"),
        )
        await user.opens()
    panel = user.view.reader.panel
    for is_open in (True, False, True):
        for card in panel.cards():
            card.set_open(is_open)
        shown = {b.accessibleName() for b in panel.findChildren(QAbstractButton) if b.isVisible()}
        assert ("Copy details" if is_open else "Show details") in shown
        assert {name.split()[0] for name in shown} <= {"Copy", "Show", "Hide"}


async def test_search_narrows_the_list_and_escape_backs_out(user, two):
    await user.searches("HOLIDAY?")
    assert user.titles == ["Back up my photos"]
    assert "folder holiday" in user.view.list.item(0).text()
    await user.searches('"(* AND')
    assert "Nothing found" in shown_text(user.view.page)
    await user.presses(Key.Key_Escape)
    user.qtbot.waitUntil(lambda: not user.browser._typing.isActive())
    await user.browser.settled()
    assert len(user.titles) == 2
    await user.presses(Key.Key_Escape)
    assert not user.browser.isVisible()


async def test_a_slow_answer_is_never_drawn_over_a_later_choice(user, two, monkeypatch):
    asked, answer, events = asyncio.Event(), asyncio.Event(), user.backend.events

    async def slow_for_the_first(number):
        if number == 1:
            asked.set()
            await answer.wait()
        return await events(number)

    monkeypatch.setattr(user.backend, "events", slow_for_the_first)
    user.view.list.setCurrentRow(1)
    await asked.wait()
    assert user.view.reader is None
    user.view.list.setCurrentRow(0)
    await asyncio.sleep(0)
    answer.set()
    await user.browser.settled()
    assert user.reads == ["<b>Tell</b> a joke"]


async def test_older_conversations_come_a_page_at_a_time(user, path, monkeypatch):
    monkeypatch.setattr(browser_module, "PAGE", 2)
    for number in range(4):
        await record(path, UserSaid(text=str(number)))
    await user.opens()
    assert user.titles == ["3", "2"]
    await user.clicks(user.view.more_button)
    assert (user.titles, user.reads) == (["3", "2", "1", "0"], ["1"])
    assert not user.view.more_button.isVisible()


async def test_deleting_asks_first_and_enter_alone_means_no(user, two):
    await user.presses(Key.Key_Down, Key.Key_Delete)
    assert "<b>Tell</b> a joke" in user.notice
    await user.presses(Key.Key_Return)
    assert (len(await user.backend.find("", 9, None)), user.notice) == (2, "")
    await user.presses(Key.Key_Delete, Key.Key_Backtab, Key.Key_Return)
    assert user.titles == ["Back up my photos"]
    assert user.reads[0] == "Back up my photos"
    assert user.view.list.hasFocus()


async def test_the_question_goes_when_another_conversation_is_chosen(user, two):
    await user.clicks(user.view.delete_button)
    user.view.list.setCurrentRow(1)
    await user.browser.settled()
    assert user.notice == ""


async def test_deleting_all_spares_the_current_one(user, two, path):
    async with run_on(path) as run:
        await run.record(UserSaid(text="Hello"))
        await user.opens()
        assert "going on now" in user.view.list.item(0).text()
        assert not user.view.delete_button.isEnabled()
        await user.presses(Key.Key_Down, Key.Key_Delete)
        assert "still going on" in user.notice
        await user.clicks(user.view.delete_all_button, user.view.notice.yes_button)
        assert user.titles == ["Hello"]


async def test_it_exports_markdown_and_json_lines(user, two, tmp_path):
    await user.exports(tmp_path / "joke")
    assert "a joke" in (tmp_path / "joke.md").read_text()
    assert user.notice == f"Exported to {tmp_path / 'joke.md'}"
    await user.exports(tmp_path / "joke", "JSON lines (*.jsonl)")
    await user.exports(tmp_path / "typed.jsonl")
    for name in ("joke.jsonl", "typed.jsonl"):
        assert json.loads((tmp_path / name).read_text())["text"] == "<b>Tell</b> a joke"


async def test_the_export_dialogs_black_arrows_show_in_the_dark(user, two, monkeypatch):
    monkeypatch.setattr("meanwhile_ui.theme.system_is_dark", lambda: True)
    user.view.export_button.click()
    dialog = user.browser.findChild(QFileDialog)
    dialog.setPalette(QPalette(QColor("#2b2b2b")))
    picture = dialog.findChild(QToolButton, "toParentButton").grab().toImage()
    assert picture.pixelColor(picture.width() // 2, 2).lightness() > 120


async def test_exporting_asks_before_it_replaces_a_file(user, two, tmp_path):
    (file := tmp_path / "notes.md").write_text("Mine")
    await user.exports(file)
    assert (file.read_text(), user.notice) == ("Mine", f"{file} exists. Replace it?")
    await user.clicks(user.view.notice.yes_button)
    assert "a joke" in file.read_text()


async def test_an_export_that_fails_says_why_and_leaves_nothing(user, two, tmp_path, path):
    (tmp_path / "taken.md").mkdir()
    await user.exports(tmp_path / "taken")
    await user.clicks(user.view.notice.yes_button)
    assert f"Could not write {tmp_path / 'taken.md'}" in user.notice
    assert sorted(each.name for each in tmp_path.iterdir()) == ["data", "taken.md"]
    with pytest.raises(HistoryError, match="is the store itself"):
        await user.backend.export(1, path, "markdown")


async def test_a_store_that_cannot_be_used_is_explained(user, path):
    path.parent.mkdir()
    path.write_text("Shopping list")
    await user.opens()
    assert f"{path} is not a Meanwhile store" in user.notice
    assert "Cannot show this" in shown_text(user.view.page)


async def test_one_that_was_deleted_elsewhere_is_explained(user, two):
    await user.backend.delete(1)
    await user.presses(Key.Key_Down, Key.Key_Down)
    assert user.notice == "That conversation has been deleted."


async def test_it_follows_the_system_into_the_dark(user, two, monkeypatch):
    def ground():
        return user.browser.grab().toImage().pixelColor(600, 500).name()

    assert ground() == theme.LIGHT["ground"]
    monkeypatch.setattr(theme, "system_is_dark", lambda: True)
    QApplication.styleHints().colorSchemeChanged.emit(Qt.ColorScheme.Dark)
    assert ground() == theme.DARK["ground"]


async def test_the_window_opens_it_from_the_keyboard_and_closes_it_too(qtbot, window, path):
    async with history_for(window, path):
        assert not path.exists()
        qtbot.keySequence(window.composer.entry, QKeySequence(HISTORY_KEYS))
        tops = QApplication.topLevelWidgets()
        (browser,) = (top for top in tops if isinstance(top, HistoryBrowser) and top.isVisible())
        qtbot.addWidget(browser)
        await browser.settled()
        assert "No conversations yet" in shown_text(browser.view.page)
        window.close()
        assert not browser.isVisible()
