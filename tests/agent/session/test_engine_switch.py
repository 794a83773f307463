import pytest

from meanwhile.engines.local.engine import LocalEngine
from tests.conformance.rig import Rig
from tests.fakes.local_parts import FakeParts
from tests.fakes.scripted_model import ScriptedModel


class FailsToClose(LocalEngine):
    async def close(self):
        await super().close()
        raise OSError("stuck")


async def test_an_engine_that_fails_to_close_does_not_keep_the_next_from_starting():
    parts = FakeParts(ScriptedModel())
    session = Rig(FailsToClose(parts), parts.script).session
    await session.__aenter__()
    await session.ready()
    session.use_engine(LocalEngine(FakeParts(ScriptedModel())))
    assert await session.started() is None
    with pytest.raises(OSError, match="stuck"):
        await session.__aexit__()
