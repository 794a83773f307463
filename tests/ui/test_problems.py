import os
import sys

import pytest
from PySide6.QtGui import QDesktopServices

from meanwhile.core.events import Problem, ProblemSolved
from tests.support.shown import shown_text


def messages(window):
    return [shown_text(banner) for banner in window.problems.banners()]


def test_a_source_has_one_banner_until_it_is_solved(window, play):
    play(*(Problem(source=text[0], message=text) for text in ("a1", "b1", "a2")))
    assert messages(window) == ["a2", "b1"]
    play(ProblemSolved(source="a"), ProblemSolved(source="unknown"))
    assert messages(window) == ["b1"]


def test_a_dismissed_banner_can_be_brought_back(window, play):
    play(Problem(source="a", message="Broken"))
    window.problems.banners()[0].dismiss_button.click()
    assert not window.problems.isVisible()
    window.header.problems_button.click()
    assert messages(window) == ["Broken"]


def test_the_engines_problem_comes_first_and_can_be_retried(window, play, controls):
    play(Problem(source="engine", message="No network"), Problem(source="a", message="Broken"))
    assert messages(window) == ["No network\nTry again\nSettings", "Broken"]
    assert window.header.state_label.text() == "Could not start"
    window.problems.banners()[0].retry_button.click()
    assert controls.commands == [("retry",)]
    assert messages(window) == ["Broken"]


def test_many_problems_do_not_swamp_the_window(window, play, qtbot):
    play(*(Problem(source=str(n), message="Broken " * 50) for n in range(100)))
    qtbot.waitUntil(lambda: window.problems.verticalScrollBar().maximum() > 0)
    assert window.problems.height() <= window.height() / 4


@pytest.mark.parametrize("script", [None, "#!/bin/sh\nexit 3\n"], ids=["absent", "failing"])
def test_the_path_is_given_if_no_file_manager_opens(
    window, plugin_folder, tmp_path, monkeypatch, qtbot, script
):
    monkeypatch.setenv("PATH", os.fspath(tmp_path))
    if sys.platform != "linux":
        monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: False)
    if script:
        (tmp_path / "xdg-open").write_text(script)
        (tmp_path / "xdg-open").chmod(0o755)
    window.header.folder_button.click()
    expected = [f"No file manager opened. Put your plugins in {plugin_folder}"]
    qtbot.waitUntil(lambda: messages(window) == expected)
    assert plugin_folder.is_dir()


def test_a_folder_that_cannot_be_made_is_reported(window, plugin_folder):
    plugin_folder.write_text("a file in the way")
    window.header.folder_button.click()
    assert messages(window)[0].startswith(f"Could not create the folder {plugin_folder}")
