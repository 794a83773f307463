import pytest

from tests.support.plugin_folder import Folder


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)
