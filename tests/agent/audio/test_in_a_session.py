"""`LiveAudio` under a real session."""

import asyncio

import pytest

from meanwhile import AssistantSaid, Problem, StateChanged, Tools
from meanwhile.audio.live import LiveAudio
from meanwhile.engines.local.engine import LocalEngine
from meanwhile.session.session import Session
from meanwhile.tools.local_source import LocalSource
from tests.conformance.rig import call, calling
from tests.fakes.local_parts import FakeParts
from tests.fakes.scripted_model import ScriptedModel
from tests.support.trace import of_type


@pytest.mark.parametrize("with_error", [True, False])
async def test_a_tool_outlives_the_microphone_and_its_result_is_spoken(rig, with_error):
    tools, model, events = Tools(), ScriptedModel(), []
    started, released = asyncio.Event(), asyncio.Event()

    @tools.action("Book a table")
    async def book():
        started.set()
        await released.wait()
        return "Booked."

    async def record(event):
        events.append(event)

    def is_in(state):
        return [event.state for event in of_type(events, StateChanged)][-1:] == [state]

    rig.audio = LiveAudio(rig.card, look_every=0.008)
    engine, sources = LocalEngine(FakeParts(model)), [LocalSource(tools)]
    session = Session(engine=engine, audio=rig.audio, sources=sources, instructions="")
    session.bus.subscribe(record)
    async with session:
        await rig.run(lambda: is_in("listening"))
        model.answers.append(calling(call("book")))
        session.say("Book a table")
        await rig.run(started.is_set)
        rig.library.unplug(rig.microphone, with_error=with_error)
        await rig.run(lambda: any(p.source == "microphone" for p in of_type(events, Problem)))
        released.set()
        await rig.run(lambda: is_in("muted") and of_type(events, AssistantSaid))
        rig.library.devices.append(rig.microphone)
        await rig.run(lambda: is_in("listening"))
    assert [(e.text, e.interrupted) for e in of_type(events, AssistantSaid)] == [("Booked.", False)]
    assert rig.speaker.samples.any()
