import base64
import time

import pytest
from PySide6.QtGui import QImage

from meanwhile.core.events import Upcoming, UpcomingChanged
from meanwhile_ui.views.shown import Shown
from meanwhile_ui.widgets.markdown import MarkdownView
from tests.support.shown import shown_text
from tests.ui.stream import started, updated

PICTURE = "\N{OBJECT REPLACEMENT CHARACTER}"


@pytest.fixture
def drawn(window, play):
    def drawn(markdown):
        play(started(markdown), updated(markdown, "done", "raw", show=markdown))
        return window.panel.cards()[0].findChild(MarkdownView).toPlainText().strip()

    return drawn


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        ('<img src="x.png"><b>hi</b>', '<img src="x.png"><b>hi</b>'),
        ("```\n</pre><h1>x\n```", "</pre><h1>x"),
        ("[my bank](https://evil.invalid/)", "my bank (https://evil.invalid/)"),
        ("[x](javascript:go)", "x (javascript:go)"),
        ("<https://a.invalid>", "https://a.invalid"),
        ("![cat](https://a.invalid/c.png)", "cat (picture not shown: https://a.invalid/c.png)"),
        ("![cat](data:image/png;base64,!)", "cat (picture not shown)"),
    ],
)
def test_html_stays_text_a_link_shows_its_address_and_nothing_is_fetched(drawn, markdown, text):
    assert drawn(markdown) == text


def test_a_table_that_would_freeze_the_window_stays_lines_of_text(drawn):
    table = "|a|b|\n|-|-|" + "\n|1|2|" * 1500
    assert drawn(table) == table


def test_a_picture_comes_from_a_local_file_or_from_the_text(drawn, tmp_path):
    path = tmp_path / "a chart.png"
    QImage(8, 8, QImage.Format.Format_RGB32).save(str(path))
    data = f"data:image/png;base64,{base64.b64encode(path.read_bytes()).decode()}"
    for source in (path.as_uri(), f"<{path}>", data):
        assert drawn(f"![chart]({source})") == PICTURE
    assert "not shown" in drawn(f"![chart](</{path}>)"), "on Windows that is a network share"


def test_a_card_leads_with_plain_words_and_folds_the_call_away(window, play):
    play(started("a", "git_diff", branch="main", depth=3), updated("a", "running", show="Live"))
    [card] = window.panel.cards()
    assert "Live" in shown_text(card)
    play(updated("a", "done", "RAW", say="Two files changed.", show="- one\n" * 80))
    text = shown_text(card)
    assert text.startswith("Git diff · main")
    assert text.index("Two files changed.") < text.index("\none") < text.index("Started")
    assert not {"RAW", "Live", "git_diff", "depth: 3"} & set(text.splitlines())
    assert card.findChild(Shown).more_button.isVisible()
    card.raw_button.click()
    assert {"git_diff", "depth: 3"} <= set(shown_text(card).splitlines())


def test_upcoming_counts_down_and_cancels(window, play, controls, qtbot):
    assert not window.upcoming.isVisible()
    timer = Upcoming(id="t", label="<b>Tea", tool="ring", due=time.time() + 100)
    play(UpcomingChanged(items=(timer, Upcoming(id="w", label="CI", tool="poll", every=300))))
    tea, watcher = window.upcoming.rows()
    first = shown_text(tea)
    assert first.startswith("<b>Tea")
    assert "\n1:" in first
    qtbot.waitUntil(lambda: shown_text(tea) != first)
    assert shown_text(watcher).splitlines() == ["CI", "Every 5 minutes", "Cancel"]
    watcher.cancel_button.click()
    assert controls.commands == [("cancel", "w")]
    play(UpcomingChanged(items=(Upcoming(id="t", label="Tea", tool="ring", paused_with=90),)))
    [tea] = window.upcoming.rows()
    assert shown_text(tea).splitlines() == ["Tea", "Paused with 1:30 left", "Cancel"]
    play(UpcomingChanged(items=()))
    assert not window.upcoming.isVisible()
