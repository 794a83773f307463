"""The real window, real speech and real models, with nothing scripted."""

import signal
import sys
from difflib import SequenceMatcher

import pytest

from meanwhile import AssistantSaid, Problem, ToolCallStarted, UserSaid
from meanwhile.audio.files import read_sound
from tests.end_to_end import story
from tests.end_to_end.driver import App, Program, recording_of, still_running
from tests.support.promises import check_ends_once
from tests.support.speech_models import real_recogniser
from tests.support.trace import of_type
from tests.support.words import normalise

pytestmark = [pytest.mark.models, pytest.mark.timeout(600)]

SCRIPT = """
import asyncio, sys
from meanwhile import ConversationHistory, RealtimeAgent, Tools

tools = Tools()

@tools.action("Tell the secret word")
def secret_word(context, conversation_history: ConversationHistory) -> str:
    assert conversation_history.format().startswith("[USER]: ")
    assert not any(name.startswith("PySide6") for name in sys.modules)
    return f"The word is {context}."

agent = RealtimeAgent(instructions="Be brief.", tools=tools, context="banana")
agent.event_bus.subscribe(lambda event: print(event.model_dump_json(), flush=True))
asyncio.run(agent.run())
"""


def assert_in_order(text, *phrases):
    rest = normalise(text)
    for phrase in phrases:
        _, found, rest = rest.partition(normalise(phrase))
        assert found, f"{phrase!r} is missing or out of order in {text!r}"


def assert_spoken(transcript, sentences):
    """Each in its turn and nothing else. By letters, as "Paris" may be misheard as "Harris"."""
    heard, wanted = normalise(transcript), [normalise(sentence) + " " for sentence in sentences]
    blocks = SequenceMatcher(None, "".join(wanted), heard, autojunk=False).get_matching_blocks()
    found = {start + offset for start, _, size in blocks for offset in range(size)}
    start = 0
    for sentence in wanted:
        share = len(found & set(range(start, start + len(sentence)))) / len(sentence)
        assert share >= 0.5, f"{sentence!r} is not in {transcript!r}"
        start += len(sentence)
    assert len(heard) - len(found) <= 20, transcript


def test_a_spoken_request_runs_a_dropped_in_plugin_and_the_panel_shows_it(screen, card, tmp_path):
    with App(tmp_path, card.env | screen) as app, card.record(tmp_path / "speaker.wav"):
        story.begin(app, card, tmp_path)
        [running] = app.do("look")["cards"]
        story.finish(app, tmp_path)
        view = app.do("look")
        family = app.family()
        app.do("close")
        assert app.wait_for_exit() == 0
    assert not still_running(family)

    assert app.trace == [
        "started back_up",
        "holding back_up scheduled",
        "holding back_up completed",
        "running back_up",
        "progress back_up scheduled",
        "progress back_up completed",
        "done back_up",
        "result back_up scheduled",
        "result back_up completed",
    ]
    check_ends_once(app.events)
    # Until it is spoken into, the virtual microphone gives exact zeros, as a dead one does.
    assert all("only silence" in each.message for each in of_type(app.events, Problem))
    assert "photo" in of_type(app.events, ToolCallStarted)[0].arguments["folder"].lower()
    turns = of_type(app.events, UserSaid | AssistantSaid)
    assert [turn.type.split("_")[0] for turn in turns] == [
        "user", "assistant", "user", "assistant", "assistant", "assistant",
    ]  # fmt: skip

    assert_in_order(running, "Back up", "photo", "Starting the backup", "holiday pictures")
    assert "Cancel" in running
    [done] = view["cards"]
    assert_in_order(done, "I copied 42 files", "Starting the backup", "holiday pictures")
    assert done.lower().count("completed") == 3
    assert "Replay" in done
    assert_in_order(view["text"], "Starting the backup", "capital of France", "Paris", "42 files")

    spoken = real_recogniser().transcribe(read_sound(tmp_path / "speaker.wav"))
    expected = ["Starting the backup.", app.said[1], "Copying the holiday pictures.", story.RESULT]
    assert_spoken(spoken, expected)


def test_the_agent_talks_in_a_plain_asyncio_script(card, tmp_path):
    env = card.env | {"MEANWHILE_HOME": str(tmp_path)}
    with Program([sys.executable, "-c", SCRIPT], env) as script:
        script.reaches("listening")
        card.speak(recording_of("Tell me the secret word.", tmp_path))
        script.sees("result secret_word completed")
        family = script.family()
        script.process.send_signal(signal.SIGINT)
        script.wait_for_exit()
    assert script.said == ["The word is banana."]
    assert not still_running(family)
