import pytest

from meanwhile.session.store.store import FILE_NAME, Store


@pytest.fixture
def path(tmp_path):
    # Each of these characters means something in SQLite's file addresses.
    return tmp_path / "my data #1 100%" / FILE_NAME


@pytest.fixture
async def store(path):
    async with Store(path) as store:
        yield store
