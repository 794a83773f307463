import pytest

from meanwhile.core.bus import EventBus
from meanwhile.engines.local.engine import LocalEngine
from meanwhile.session.remote.server import serve
from tests.agent.session.remote.support import PAGE, TOKEN, RecordedControls
from tests.conformance.rig import Rig
from tests.fakes.local_parts import FakeParts
from tests.fakes.scripted_model import ScriptedModel


@pytest.fixture
def bus():
    return EventBus()


@pytest.fixture
def controls():
    return RecordedControls()


@pytest.fixture
async def server(bus, controls):
    async with serve(bus, controls, port=0, token=TOKEN, page=PAGE) as server:
        yield server


@pytest.fixture
async def served_session():
    """A real session's rig, and the server in front of it."""
    model = ScriptedModel()
    rig = Rig(LocalEngine(FakeParts(model)), model)
    serving = serve(rig.session.bus, rig.session, port=0, token=TOKEN, page=PAGE)
    async with serving as server, rig.session:
        await rig.session.ready()
        await rig.reaches("listening")
        yield rig, server
