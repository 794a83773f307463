import pytest

from tests.conformance.backends import backends_for
from tests.conformance.rig import Rig
from tests.fakes.scripted_model import ScriptedModel
from tests.support.promises import check_ends_once


def pytest_generate_tests(metafunc):
    if "connect" in metafunc.fixturenames:
        backends = backends_for(metafunc.function.__name__)
        metafunc.parametrize("connect", backends.values(), ids=list(backends))


@pytest.fixture
async def rig(connect, caplog):
    model = ScriptedModel()
    async with connect(model) as engine:
        rig = Rig(engine, model)
        async with rig.session:
            await rig.session.ready()
            await rig.reaches("listening")
            yield rig
            model.awake.set()
    check_ends_once(rig.events)
    assert not [record for record in caplog.get_records("call") if record.levelname == "ERROR"]
