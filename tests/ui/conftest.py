from pathlib import Path

import pytest

from meanwhile_ui.window import MainWindow
from tests.fakes.recording_controls import RecordingControls

ICONS = Path(__file__).parents[2] / "resources" / "icons"


@pytest.fixture
def controls():
    return RecordingControls()


@pytest.fixture
def plugin_folder(tmp_path):
    return tmp_path / "my plugins"


@pytest.fixture
def window(qtbot, controls, plugin_folder):
    window = MainWindow(controls, plugin_folder=plugin_folder, icons=ICONS)
    qtbot.addWidget(window)
    with qtbot.waitActive(window):
        window.show()
    return window


@pytest.fixture
def play(window):
    def play(*events):
        for event in events:
            window.apply(event)
        window.refresh()
        window.panel.cards()  # or they would be drawn over several frames

    return play
