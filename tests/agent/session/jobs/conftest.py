import pytest

from tests.support.job_rig import JobRig
from tests.support.promises import check_ends_once


@pytest.fixture
def start(tmp_path, caplog):
    """Each use is another run of the app on the same store."""
    rigs = []

    def start(*tools):
        rigs.append(JobRig.local(tmp_path / "store"))
        for tool in tools:
            rigs[-1].tools.action("A tool", **getattr(tool, "options", {}))(tool)
        return rigs[-1].running()

    yield start
    for rig in rigs:
        check_ends_once(rig.events)
    assert not [record for record in caplog.get_records("call") if record.levelname == "ERROR"]
