import pytest

from tests.fakes.audio_rig import Rig


@pytest.fixture
async def rig():
    rig = Rig()
    yield rig
    await rig.audio.close()
