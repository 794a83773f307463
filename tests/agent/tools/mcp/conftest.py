from contextlib import asynccontextmanager

import pytest

from meanwhile.system import watching
from meanwhile.tools import server_folder
from meanwhile.tools.server_folder import ServerFolder
from tests.fakes.key_stores import no_real_keys
from tests.support.mcp_files import write_servers
from tests.support.tool_bench import tool_bench


@pytest.fixture(autouse=True)
def keyring():
    with no_real_keys() as backend:
        yield backend


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(server_folder, "LOOK_EVERY", 0.02)
    monkeypatch.setattr(watching, "SETTLE", 0.01)


@pytest.fixture
def plugins(tmp_path):
    return tmp_path / "my plügins"


@pytest.fixture
def opened(tmp_path, plugins):
    @asynccontextmanager
    async def opened(*, allow=True, watch=True, **servers):
        if servers:
            write_servers(plugins, **servers)
        source = ServerFolder(plugins, tmp_path / "state", watch=watch)
        async with tool_bench(source) as bench:
            bench.folder = source
            if allow:
                for server in source.servers:
                    source.allow(server.name, server.entry.launch.fingerprint)
                await source.started()
            yield bench

    return opened
