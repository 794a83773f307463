"""`envFile`, `${input:...}` and `${workspaceFolder}`, as VS Code and Cursor files have them."""

import json

import pytest
from keyring.backends.fail import Keyring as NoKeyring

from meanwhile.system.errors import MeanwhileError
from meanwhile.tools.servers.files import read_entries
from tests.fakes.key_stores import no_real_keys
from tests.support.mcp_files import plain, write_servers
from tests.support.tool_bench import eventually

DOTENV = """\
# For the shop
export API_KEY = "a#b c"  # from the site

CITY=Tromsø
FOLDER='C:\\new'
OURS=${OPENAI_API_KEY}
MODE=file
"""


def entry(folder, **fields):
    (only,) = read_entries(write_servers(folder, s=fields))
    return only


async def about(bench):
    return json.loads(await bench.text("p_about"))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_an_env_file_is_read_as_people_save_it(tmp_path, encoding, newline):
    (tmp_path / ".env").write_text(DOTENV, encoding, newline=newline)
    launch = entry(tmp_path, command="x", envFile=".env", env={"MODE": "entry"}).launch
    assert launch.env == {
        "API_KEY": "a#b c",
        "CITY": "Tromsø",
        "FOLDER": "C:\\new",
        "OURS": "${OPENAI_API_KEY}",
        "MODE": "entry",
    }
    assert launch.shown.endswith("\nwith API_KEY, CITY, FOLDER, OURS, MODE from .env")


def test_a_faulty_env_file_is_named_and_not_quoted(tmp_path):
    assert (
        f"there is no file {tmp_path / '.env'}"
        in entry(tmp_path, command="x", envFile=".env").error
    )
    (tmp_path / ".env").write_text('A=1\n\nKEY="hush\n')
    error = entry(tmp_path, command="x", envFile=".env").error
    assert error.endswith(f"line 3 of {tmp_path / '.env'} is not NAME=value.")
    assert 'Did you mean "envFile"?' in entry(tmp_path, command="x", env_file=".env").error


def test_a_link_to_a_projects_file_knows_its_workspace_folder(tmp_path):
    server = {"command": "x", "envFile": "${workspaceFolder}/.env"}
    (tmp_path / "link.json").symlink_to(write_servers(tmp_path / "shop" / ".vscode", s=server))
    (tmp_path / "shop" / ".env").write_text("A=1")
    assert read_entries(tmp_path / "link.json")[0].launch.env == {"A": "1"}
    assert "${workspaceFolder} has no meaning" in entry(tmp_path, **server).error


async def test_a_saved_env_file_takes_effect_and_a_new_name_asks_again(opened, plugins, tmp_path):
    dotenv = tmp_path / ".env"
    async with opened(allow=False, p=plain(envFile=str(dotenv))) as bench:
        server = bench.folder.server("p")
        dotenv.write_text("KEY=old")
        await eventually(lambda: server.needs_consent)
        bench.folder.allow("p", server.entry.launch.fingerprint)
        await server.started()
        assert (await about(bench))["env"]["KEY"] == "old"
        dotenv.write_text("KEY=newer")
        await eventually(lambda: server.entry.launch.env == {"KEY": "newer"})
        assert (await about(bench))["env"]["KEY"] == "newer"
        dotenv.write_text("KEY=newer\nNODE_OPTIONS=--inspect")
        await eventually(lambda: server.needs_consent)


async def test_inputs_are_asked_for_once_and_kept_in_the_keyring_alone(opened, keyring, tmp_path):
    server = plain("--city=${input:city}", cwd="${input:home}", env={"A": "${input:key}"})
    inputs = [{"id": "city"}, {"id": "home"}]  # `key` is not declared, and so is a password
    async with opened(inputs=inputs, p=server, q=plain(env={"KEY": "${input:key}"})) as bench:
        waiting = bench.folder.server("p")
        assert (waiting.status, waiting.needs, waiting.output) == ("waiting", "input", "")
        await bench.folder.save_inputs("p", {"city": "${input:key}", "home": str(tmp_path)})
        await waiting.started()
        assert waiting.message == "It needs a value for key."
        await bench.folder.save_inputs("p", {"key": "hush-hush"})
        await waiting.started()
        assert waiting.status == "loaded"
    async with opened(allow=False) as bench:
        seen = await about(bench)
        await bench.folder.started()
        assert bench.folder.server("q").needs == "input"
    assert (seen["args"], seen["cwd"]) == (["--city=${input:key}"], str(tmp_path))
    assert seen["env"]["A"] == "(hidden)"
    assert "hush-hush" in "".join(keyring.passwords.values())
    files = (path for path in tmp_path.rglob("*") if path.is_file())
    assert not any("hush" in path.read_text() for path in files)


async def test_without_a_keyring_only_a_server_with_inputs_fails(opened):
    with no_real_keys(NoKeyring()):
        async with opened(p=plain(), q=plain("${input:key}")) as bench:
            assert bench.folder.server("p").status == "loaded"
            assert "Unlock it, or write ${env:NAME}" in bench.folder.server("q").error


def test_an_input_in_an_address_or_a_header_is_checked_like_any_other(tmp_path):
    launch = entry(tmp_path, url="${input:url}", headers={"X-Key": "${input:key}"}).launch
    filled = launch.with_inputs({"url": "https://wiki.example", "key": "k"})
    assert (filled.url, filled.headers) == ("https://wiki.example", {"X-Key": "k"})
    with pytest.raises(MeanwhileError, match="unencrypted"):
        launch.with_inputs({"url": "http://wiki.example", "key": "k"})
    with pytest.raises(MeanwhileError, match="unusual characters"):
        launch.with_inputs({"url": "https://wiki.example", "key": "two\nlines"})
