import re
import time

import pytest
from PySide6.QtGui import QGuiApplication

from meanwhile_ui.models.calls import PROGRESS_KEPT
from meanwhile_ui.views.card import CallCard
from meanwhile_ui.views.panel import PAGE
from tests.support.shown import shown_text
from tests.ui.stream import replied, started, updated


def lines(window, index=0):
    return shown_text(window.panel.cards()[index]).splitlines()


def order(window):
    return [card.call.call_id for card in window.panel.cards()]


def test_a_card_reads_as_a_timeline(window, play):
    play(
        started("a", at=100, folder="Fotos/é"),
        replied("a", "s1", "holding", "scheduled", at=100.2),
        updated("a", "running", "Copying", at=101, progress=0.4),
        replied("a", "s1", "holding", "completed", "Starting.", at=102, heard=True),
        updated("a", "done", "12 files", at=175),
        replied("a", "s2", "result", "scheduled", at=176),
        replied("a", "s2", "result", "completed", "I copied 12.", at=178, heard=True),
    )
    assert lines(window) == [
        *("Back up · Fotos/é", "Done · 1 min 15 s", "Replay", "12 files"),
        *("Started", "0.0 s"),
        *("Holding phrase · completed", "Starting.", "0.2 s"),
        *("Copying", "1.0 s"),
        *("Done", "1 min 15 s"),
        *("Result reply · completed", "I copied 12.", "1 min 16 s"),
        "Heard",
    ]


def test_running_calls_stay_on_top_and_older_ones_fold(window, play):
    play(*(started(name) for name in "abcd"), updated("d", "done", "4"), updated("b", "error", "2"))
    assert order(window) == ["c", "a", "b", "d"]
    assert [card.is_open for card in window.panel.cards()] == [True, True, True, False]
    assert lines(window, 3) == ["Back up", "Done · 0.0 s", "Replay", "4", "Waiting to be spoken"]
    window.panel.cards()[3].fold_button.click()
    play(updated("a", "done"))
    assert "Started" in lines(window, 3)


def test_cancel_gives_way_to_replay(window, play, controls):
    play(started("a"))
    (card,) = window.panel.cards()
    assert not card.replay_button.isVisible()
    card.cancel_button.click()
    play(updated("a", "cancelled"))
    assert not card.cancel_button.isVisible()
    assert "Waiting to be spoken" not in lines(window)
    card.replay_button.click()
    assert controls.commands == [("cancel", "a"), ("replay", "a")]


def test_a_change_with_a_way_back_has_undo_until_it_is_undone(window, play, controls):
    play(started("plain"), updated("plain", "done"))
    play(started("a"), updated("a", "done", undoable=True))
    card, plain = window.panel.cards()
    assert (card.undo_button.isVisible(), plain.undo_button.isVisible()) == (True, False)
    card.undo_button.click()
    assert controls.commands == [("undo", "a")]
    play(started("first", undoes="a"))
    assert not card.undo_button.isVisible()
    play(updated("first", "error"))
    assert card.undo_button.isVisible()
    play(started("second", undoes="a"), updated("second", "done"))
    assert (card.undo_button.isVisible(), card.call.headline.words) == (False, "Undone")


def test_a_result_is_not_heard_until_a_replay_is(window, play):
    play(started("a"), updated("a", "done", "42"))
    assert lines(window)[-1] == "Waiting to be spoken"
    for speech, status, fields, expected in [
        ("1", "scheduled", {}, "Being spoken"),
        ("1", "interrupted", {"will_retry": True}, "Will be offered again"),
        ("2", "skipped", {"reason": "no speaker"}, "Not heard (no speaker)"),
        ("3", "scheduled", {}, "Not heard (no speaker)"),
        ("3", "interrupted", {"heard": True}, "Heard"),
        ("4", "interrupted", {"reason": "dismissed"}, "Heard"),
    ]:
        play(replied("a", speech, "result", status, **fields))
        assert lines(window)[-1] == expected
    assert "Result reply · skipped (no speaker)" in lines(window)


def test_a_merged_reply_is_on_each_card(window, play):
    play(started("a"), started("b"), replied("a b unknown", "s", "holding", "scheduled", "Wait."))
    assert "Wait." in lines(window, 0)
    assert "Wait." in lines(window, 1)


def test_repeated_and_stray_events_change_nothing(window, play):
    play(started("a"), updated("a", "done", "42"))
    before = lines(window)
    play(started("a"), updated("a", "running", "late"), updated("unknown", "done"))
    assert order(window) == ["a"]
    assert lines(window) == before


@pytest.mark.parametrize(("progress", "percent"), [(0.4, 40), (7, 100), (-1, 0)])
def test_the_progress_bar_keeps_its_last_value(window, play, progress, percent):
    play(started("a"), updated("a", "running", progress=progress), updated("a", "running", "On"))
    assert window.panel.cards()[0].progress_bar.value() == percent
    assert f"{percent}%" in lines(window)


@pytest.mark.parametrize("count", [20, 1000])
def test_a_long_timeline_shows_its_latest_progress_and_the_rest_on_request(window, play, count):
    def shown():
        return [line for line in lines(window) if re.match(r"file|\d+ earlier", line)]

    files = [f"file {n}" for n in range(count)]
    play(started("a"), *(updated("a", "running", file) for file in files))
    assert shown() == [f"{count - 10} earlier updates", *files[-10:]]
    [card] = window.panel.cards()
    assert not card.all_updates_button.isVisible()
    play(updated("a", "done", "All copied"))
    assert card.all_updates_button.isVisible()
    card.all_updates_button.click()
    dropped = [f"{count - PROGRESS_KEPT} earlier updates not kept"] * (count > PROGRESS_KEPT)
    assert shown() == [*dropped, *files[-PROGRESS_KEPT:]]
    assert not card.all_updates_button.isVisible()


def test_elapsed_time_ticks_with_no_event(window, play, qtbot):
    play(started("a", at=time.time()))
    (card,) = window.panel.cards()
    first = shown_text(card)
    qtbot.waitUntil(lambda: shown_text(card) != first)


def test_ten_thousand_calls_make_one_page_of_widgets(window, play, qtbot):
    play(started("slow"))
    for number in map(str, range(10_000)):
        window.apply(started(number))
        window.apply(updated(number, "done"))
    window.refresh()
    assert len(window.findChildren(CallCard)) < PAGE, "they are spread over several frames"
    qtbot.waitUntil(lambda: len(window.findChildren(CallCard)) == PAGE, timeout=30_000)
    window.panel.more_button.click()
    assert order(window) == ["slow", *(str(9999 - n) for n in range(2 * PAGE - 1))]


def test_a_long_result_is_cut_on_the_card_and_copied_whole(window, play):
    result = "word " * 10_000 + "end"
    play(started("a"), updated("a", "done", result))
    (card,) = window.panel.cards()
    assert "more characters" in shown_text(card)
    card.copy_button.click()
    assert result in QGuiApplication.clipboard().text()
