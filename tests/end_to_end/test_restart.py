"""Scripts and timers in the real window, with real speech. Only the language model is scripted."""

import pytest

from meanwhile import Notification, ToolCallStarted
from tests.end_to_end.driver import App, recording_of, still_running
from tests.fakes.chat_server import ChatServer, fragment
from tests.support.promises import check_ends_once
from tests.support.trace import of_type

pytestmark = [pytest.mark.models, pytest.mark.timeout(600)]

PLUGIN = """
import asyncio
from pathlib import Path
from meanwhile import Tools

tools = Tools()
HOME = Path(__file__).parents[1]

@tools.action("Run a project's tests")
async def run_tests(project: str) -> bool:
    with (HOME / "ran").open("a") as log:
        print(project, file=log)
    while not (HOME / "finish").exists():
        await asyncio.sleep(0.05)
    return project != "website"

@tools.action("Publish a report", confirm=True)
def publish(failing: list[str]) -> None:
    (HOME / "published").write_text(" ".join(failing))
"""
SCRIPT = """
failing = []
for project in ["shop", "website", "blog"]:
    if not await run_tests(project=project):
        failing.append(project)
await publish(failing=failing)
f"The tests fail in {', '.join(failing)}."
"""


def test_a_script_is_paused_the_app_restarted_and_the_script_resumed_by_voice(
    screen, card, tmp_path
):
    (tmp_path / "plugins").mkdir()
    (tmp_path / "plugins" / "projects.py").write_text(PLUGIN)
    with ChatServer() as server:
        with App(tmp_path, card.env | screen, "--url", server.url) as first:
            first.reaches("listening")
            server.reply(fragment("script_run", '{"task": "Test my projects"}', id="1", index=0))
            server.reply(SCRIPT)
            card.speak(recording_of("Run the tests in each of my projects.", tmp_path))
            first.sees("started run_tests")
            first.do("click", "Pause")
            (tmp_path / "finish").touch()
            first.sees("waiting script_run")
            family = first.family()
            first.do("close")
            assert first.wait_for_exit() == 0
        assert not still_running(family)

        requests = len(server.requests)
        with App(tmp_path, card.env | screen, "--url", server.url) as second:
            second.sees("waiting script_run")
            second.reaches("listening")
            [paused] = second.do("look")["cards"]
            assert (tmp_path / "ran").read_text().split() == ["shop"]
            card.speak(recording_of("Resume the script.", tmp_path))
            second.sees("approval publish completed")
            [asking] = second.do("look")["cards"]
            card.speak(recording_of("Yes, go ahead.", tmp_path))
            second.hears("type your answer or click")  # as the script is from an earlier run
            assert not (tmp_path / "published").exists()
            second.do("type", "Yes")
            second.sees("result script_run completed")
            second.do("close")
            second.wait_for_exit()
        assert len(server.requests) == requests

    assert "Paused" in paused
    assert 'for project in ["shop", "website", "blog"]' in paused
    assert all(words in asking for words in ("Run tests", "publish", "website", "Approve"))
    assert (tmp_path / "ran").read_text().split() == ["shop", "website", "blog"]
    assert (tmp_path / "published").read_text() == "website"
    assert second.said[-1] == "The tests fail in website."
    before, after = (of_type(run.events, ToolCallStarted)[0] for run in (first, second))
    assert (before.job_id, before.call_id != after.call_id) == (after.job_id, True)
    check_ends_once(first.events)
    check_ends_once(second.events)


def test_a_timer_set_by_voice_rings_after_a_crash_and_though_muted(screen, card, tmp_path):
    with ChatServer() as server:
        with App(tmp_path, card.env | screen, "--url", server.url) as first:
            first.reaches("listening")
            card.speak(recording_of("Set a pasta timer for ten seconds.", tmp_path))
            first.sees("done timer_start")
        with App(tmp_path, card.env | screen, "--url", server.url) as second:
            second.do("click", "Mute")
            second.sees("alert timer_ring completed")
            second.reaches("muted")
            second.do("close")
            second.wait_for_exit()
    assert any(text.startswith("Your") and "timer" in text for text in second.said)
    assert second.trace.count("started timer_ring") == 1
    assert [each.ring for each in of_type(second.events, Notification)] == [True]
