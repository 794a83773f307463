import pytest

from tests.conformance.backends import BACKENDS
from tests.conformance.rig import Rig
from tests.fakes.scripted_model import ScriptedModel
from tests.support.promises import check_ends_once


@pytest.fixture(params=BACKENDS)
async def rig(request, caplog):
    model = ScriptedModel()
    async with BACKENDS[request.param](model) as engine:
        rig = Rig(engine, model)
        async with rig.session:
            await rig.session.ready()
            await rig.reaches("listening")
            yield rig
            model.awake.set()
    check_ends_once(rig.events)
    assert not [record for record in caplog.get_records("call") if record.levelname == "ERROR"]
