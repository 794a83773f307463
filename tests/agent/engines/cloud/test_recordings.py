"""Frames recorded from the real services, through the real engines in a real session."""

import json

import pytest

from meanwhile import ToolCallStarted, ToolReplyUpdated, UserSaid
from meanwhile.core.events import TokensUsed
from meanwhile.core.model_history import AssistantWords, UserWords
from meanwhile.engines.cloud.timeouts import Timeouts
from tests.conformance.backends import CLOUD
from tests.conformance.rig import Rig
from tests.fakes.key_stores import no_real_keys
from tests.fakes.scripted_model import ScriptedModel
from tests.support.cloud import problems
from tests.support.promises import check_ends_once
from tests.support.recordings import NAMES, Output, ReplyRequest, Spoken, Typed, read_recording
from tests.support.shared_data import shared_data
from tests.support.trace import of_type

# No wait may run out because the computer is busy. On Gemini, the grace ends a turn of calls.
TIMEOUTS = {
    "openai": Timeouts(grace=60, transcript=60, reaction=60),
    "gemini": Timeouts(transcript=60, reaction=60),
}


def add_recorded_tools(tools):
    @tools.action("Look up the weather for a city")
    async def get_weather(city: str):
        return f"It is foggy and 12 degrees in {city}."

    @tools.action("Store a name")
    async def remember_name(name: str):
        return f"Stored {name}."

    @tools.action("Store a sensor's value")
    async def record_reading(zqx_measurement: int, qbf_note: str | None = None):
        return f"Recorded {zqx_measurement} ({qbf_note})."

    @tools.action("Queue a follow-up")
    async def queue_followup():
        return "armed"


async def only_listen(session):
    """The stand-in still checks what Meanwhile sends, but the recording does the talking."""

    def handle(message):
        if "setup" in message:
            session.send({"setupComplete": {}})

    session.handle, session.check_outgoing = handle, lambda message: None


def asks_for_reply(message):
    is_history = "turns" in message.get("clientContent", {}) and any(
        turn["role"] == "model" for turn in message["clientContent"]["turns"]
    )
    return (
        message.get("type") == "response.create"
        or (message.get("clientContent", {}).get("turnComplete") and not is_history)
        or "activityEnd" in message.get("realtimeInput", {})
    )


class Replay:
    def __init__(self, rig, server):
        self.rig, self.server = rig, server
        self._requests = 0

    @property
    def received(self):
        return self.server.session.received if self.server.sessions else []

    def has_sent(self, *texts):
        """All of them in one message."""
        messages = map(json.dumps, self.received)
        return any(all(json.dumps(text) in message for text in texts) for message in messages)

    async def take(self, step):
        rig, server = self.rig, self.server
        match step:
            case Typed(text, earlier):
                await rig.settles()
                for number, (role, words) in enumerate(earlier):
                    said = AssistantWords(f"earlier_{number}", "answer", words)
                    rig.session.history.add(UserWords(words, True) if role == "user" else said)
                rig.types(text)
                await server.until(lambda: self.has_sent(text))
                assert all(self.has_sent(words) for _, words in earlier)
            case Spoken():
                await rig.settles()
                before = len(self.received)
                rig.audio.begin_speaking()
                rig.audio.stop_speaking()
                await server.until(lambda: len(self.received) > before + 20)
            case ReplyRequest():
                self._requests += 1
                await server.until(
                    lambda: len(list(filter(asks_for_reply, self.received))) >= self._requests
                )
            case Output(call_id, text):
                await server.until(lambda: self.has_sent(call_id, text))
            case frame:
                server.session.send(frame)


def test_all_the_recordings_are_found():
    assert len(list(shared_data("realtime").iterdir())) == len(NAMES) > 0


@pytest.mark.parametrize("name", NAMES)
async def test_a_recorded_conversation_is_heard_whole_and_once(name, caplog):
    recording = read_recording(name)
    engine_class, server_class = CLOUD[recording.engine]
    sounds = []
    with no_real_keys():
        async with server_class(ScriptedModel()) as server:
            server.on_connect = only_listen
            engine = engine_class(url=server.url, timeouts=TIMEOUTS[recording.engine])
            rig = Rig(engine, server.model)
            add_recorded_tools(rig.tools)
            play = rig.audio.add
            rig.audio.add = lambda speech_id, sound: (sounds.append(sound), play(speech_id, sound))
            async with rig.session:
                await rig.session.ready()
                replay = Replay(rig, server)
                for step in recording.steps:
                    await replay.take(step)
                await rig.until(
                    lambda: len(of_type(rig.events, TokensUsed)) == len(recording.tokens_read)
                )
                await rig.settles()

    assert [event.text for event in of_type(rig.events, UserSaid)] == recording.user_said
    assert rig.said == recording.model_said != []
    assert sum(len(sound.pcm) for sound in sounds) == recording.audio_bytes
    calls = of_type(rig.events, ToolCallStarted)
    assert [(call.name, call.arguments) for call in calls] == recording.calls
    ends = [r for r in of_type(rig.events, ToolReplyUpdated) if r.status != "scheduled"]
    assert [(r.kind, r.heard) for r in ends] == [("result", True)] * len(calls)
    assert [e.input_tokens for e in of_type(rig.events, TokensUsed)] == recording.tokens_read
    assert ["no deployment named" in message for message in problems(rig)] == (
        [True] if recording.transcriber_failed else []
    )
    assert len(server.sessions) == 1
    assert [record for record in caplog.records if record.levelname in ("WARNING", "ERROR")] == []
    check_ends_once(rig.events)
