import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase, QGuiApplication

from meanwhile.core.events import ScriptWritten
from meanwhile_ui.views.card import CallCard
from meanwhile_ui.views.job import MORE_STEPS, STEPS_SHOWN
from tests.support.shown import shown_text
from tests.ui.stream import replied, started, updated

CODE = 'for name in ["a", "b"]:\n    await test(project=name)  # <b>'


def step(call_id, **arguments):
    return started(call_id, "test", job_id="j", parent_id="job", **arguments)


def ids(card):
    return [each.call.call_id for each in card.step_cards()]


@pytest.fixture
def job(window, play):
    play(started("job", "run_script", job_id="j"))
    play(ScriptWritten(call_id="job", job_id="j", code=CODE))
    return window.panel.cards()[0]


def test_the_code_is_monospaced_and_can_be_copied(job):
    assert CODE in shown_text(job)
    monospace = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    assert job.code.font().family() == monospace.family()
    job.copy_code_button.click()
    assert QGuiApplication.clipboard().text() == CODE


def test_steps_are_inside_their_job_and_are_never_to_be_spoken(window, play, job):
    play(step("a", project="api"), updated("a", "done", "12 passed"))
    play(step("b"), updated("b", "running", "Collecting", progress=0.4))
    first, second = job.step_cards()
    assert window.panel.cards() == [job]
    assert shown_text(first) == "Test · api\nDone · 0.0 s\n12 passed"
    assert shown_text(second).endswith("40%\nCollecting")
    assert window.tabs.tabText(0) == "Activity · 1 running"
    play(updated("b", "error", "No such folder"), updated("job", "done", "[]"))
    assert "2 steps · 1 failed" in shown_text(job)
    assert shown_text(job).count("Waiting to be spoken") == 1
    job.copy_button.click()
    assert all(text in QGuiApplication.clipboard().text() for text in (CODE, "No such folder"))


def test_pause_step_resume_and_cancel(play, job, controls):
    def enabled():
        return [each.accessibleName() for each in job.steering.buttons if each.isEnabled()]

    assert enabled() == ["Pause"]
    job.steering.pause_button.click()
    assert "Resume" in enabled()
    play(updated("job", "waiting", reason="paused"))
    assert enabled() == ["Step", "Resume"]
    for button in (job.steering.step_button, job.steering.resume_button, job.cancel_button):
        button.click()
    steered = [("steer", "job", action) for action in ("pause", "step", "resume")]
    assert controls.commands == [*steered, ("cancel", "job")]
    play(updated("job", "running"))
    assert enabled() == ["Pause"]
    play(updated("job", "cancelled"))
    assert not job.steering.isVisible()


@pytest.mark.parametrize(("reason", "words"), [("paused", "Paused"), ("time", "Waiting for its")])
def test_a_wait_is_told_until_an_empty_update_ends_it(play, job, reason, words):
    job.set_open(False)
    play(updated("job", "waiting", "Until 14:30", reason=reason))
    assert all(text in shown_text(job) for text in (words, "Until 14:30"))
    timeline = list(job.call.steps)
    play(updated("job", "running"))
    assert not any(text in shown_text(job) for text in (words, "Until 14:30"))
    assert list(job.call.steps) == timeline


def test_a_step_asks_for_approval_even_in_a_folded_job(play, job, controls, qtbot):
    job.set_open(False)
    play(step("a", to="Ada"), updated("a", "waiting", "It may have run.", reason="approval"))
    play(replied("a", "s", "approval", "completed", "Do you allow that?"))
    (card,) = job.step_cards()
    assert shown_text(job).splitlines()[1].startswith("Waiting for approval")
    assert 'It may have run.\nto: "Ada"' in shown_text(job)
    qtbot.waitUntil(lambda: card.approval.approve_button.is_settled)
    qtbot.mouseClick(card.approval.approve_button, Qt.MouseButton.LeftButton)
    assert controls.commands == [("approve", card.call.update_id, True)]
    card.set_open(True)
    assert "Do you allow that?" in shown_text(card)
    play(updated("a", "running"))
    assert shown_text(job).splitlines()[1].startswith("Running")


def test_of_a_thousand_steps_the_running_and_the_latest_are_shown(window, play, job):
    play(step("slow"))
    play(*(event for n in range(1000) for event in (step(str(n)), updated(str(n), "done"))))
    assert ids(job) == ["slow", "996", "997", "998", "999"]
    assert len(window.findChildren(CallCard)) <= STEPS_SHOWN + 1
    assert "1,001 steps · 1 running\nShow more steps (996)" in shown_text(job)
    job.more_button.click()
    assert len(ids(job)) == STEPS_SHOWN + MORE_STEPS


def test_a_step_whose_job_is_unknown_is_still_shown(window, play):
    play(step("a"), updated("a", "done", "42"))
    (card,) = window.panel.cards()
    assert "42" in shown_text(card)
    assert "spoken" not in shown_text(card)


def test_tab_reaches_all_of_a_job_at_the_smallest_size(window, play, job, qtbot):
    window.resize(window.minimumSize())
    play(step("a"), step("b", text="W" * 300), updated("b", "waiting", reason="approval"))
    play(updated("job", "waiting", reason="paused"))
    visited = []
    for _ in range(50):
        qtbot.keyClick(window.focusWidget(), Qt.Key.Key_Tab)
        visited.append(window.focusWidget())
    order = [each for each in job.focus_order() if each.isVisible() and each.isEnabled()]
    start = visited.index(order[0])
    assert visited[start : start + len(order)] == order
    assert job.step_cards()[0].approval.approve_button in order
    qtbot.waitUntil(lambda: window.panel.content.width() <= window.panel.viewport().width())
