"""The log tells what went wrong, and never what was said."""

import logging
import sys
import threading

import pytest
from PySide6.QtCore import qWarning

from meanwhile.core import events
from meanwhile_app.host import log_file
from meanwhile_app.host.log_file import logging_to, note_event
from meanwhile_app.window.qt_loop import qt_messages_logged
from tests.ui.stream import started, updated

ours = logging.getLogger("meanwhile.part")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "logs" / "meanwhile.log"


def fail():
    raise ValueError("PRIVATE") from KeyError("PRIVATE")


@pytest.mark.qt_log_ignore("Cannot draw")
async def test_faults_are_there_and_words_and_keys_are_not(path, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "PRIVATE-1")
    printed = []
    monkeypatch.setattr(sys, "excepthook", lambda *error: printed.append(error))
    monkeypatch.setattr(threading, "excepthook", printed.append)
    with logging_to(path), qt_messages_logged():
        sys.excepthook(OSError, OSError(28, "PRIVATE"), None)
        (thread := threading.Thread(target=fail)).start()
        thread.join()
        qWarning('Cannot draw "PRIVATE"')
        ours.warning("Failed: %s, %s", ValueError("PRIVATE"), b"PRIVATE")
        ours.warning("%s", "PRIVATE-1 wss://me:PRIVATE@a/?key=PRIVATE Bearer PRIVATE sk-PRIVATE12")
        logging.getLogger("library").error("Sent %s", "PRIVATE")
        logging.getLogger("asyncio").error("Exception in callback say('PRIVATE')")
        for event in (
            events.UserSaid(text="PRIVATE"),
            events.Problem(source="reply", message="The server refused PRIVATE"),
            events.Problem(source="microphone", message="None found"),
            started("a", "note_add", text="PRIVATE"),
            updated("a", "error", "PRIVATE"),
        ):
            await note_event(event)
    text = path.read_text(encoding="utf-8")
    assert "PRIVATE" not in text
    for part in (
        "No space left",
        "in fail",
        "KeyError",
        "Qt: Cannot draw",
        "note_add",
        "None found",
    ):
        assert part in text
    assert len(printed) == 2


def test_it_rotates(path, monkeypatch):
    monkeypatch.setattr(log_file, "MOST_BYTES", 1000)
    with logging_to(path):
        for _ in range(100):
            log_file.log.info("Something happened")
    assert [file.stat().st_size <= 1000 for file in path.parent.iterdir()] == [True] * 3


def test_a_log_that_cannot_be_written_stops_nothing(path, capsys):
    path.parent.touch()
    with logging_to(path):
        ours.warning("Still told")
    assert capsys.readouterr().err == "Still told\n"
