import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from meanwhile.session.remote.token import TOKEN_FILE, load_token
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.keys import TOKEN_VARIABLE

HAS_MODE_BITS = sys.platform != "win32"


@pytest.fixture(autouse=True)
def _no_chosen_token(monkeypatch):
    monkeypatch.setenv(TOKEN_VARIABLE, "")


def test_a_token_is_random_private_and_kept(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        [token] = set(pool.map(load_token, [tmp_path / "new"] * 4))
    assert len(token) >= 32
    assert token != load_token(tmp_path / "other")
    assert not HAS_MODE_BITS or (tmp_path / "new" / TOKEN_FILE).stat().st_mode & 0o777 == 0o600


def test_the_environment_wins_and_is_not_written_down(tmp_path, monkeypatch):
    monkeypatch.setenv(TOKEN_VARIABLE, "chosen\n")
    assert load_token(tmp_path) == "chosen"
    assert list(tmp_path.iterdir()) == []


def test_a_token_that_fits_no_header_is_refused_and_not_shown(tmp_path, monkeypatch):
    monkeypatch.setenv(TOKEN_VARIABLE, "open sesame")
    with pytest.raises(MeanwhileError, match=TOKEN_VARIABLE) as refusal:
        load_token(tmp_path)
    assert "sesame" not in str(refusal.value)


@pytest.mark.parametrize("damaged", [b"", b"\xff\x00"])
def test_a_damaged_file_gets_a_new_token(tmp_path, damaged):
    load_token(tmp_path)
    (tmp_path / TOKEN_FILE).write_bytes(damaged)
    token = load_token(tmp_path)
    assert len(token) >= 32
    assert load_token(tmp_path) == token


def test_a_token_that_others_could_read_is_replaced(tmp_path):
    exposed = load_token(tmp_path)
    (tmp_path / TOKEN_FILE).chmod(0o644)
    assert (load_token(tmp_path) != exposed) == HAS_MODE_BITS


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(MeanwhileError, match=f"taken.*{TOKEN_VARIABLE}"):
        load_token(tmp_path / "taken")
