import json
import re

import pytest

from meanwhile.tools.mcp.specs import parameters_of
from meanwhile.tools.servers.files import find_files, read_entries
from meanwhile.tools.servers.jsonc import ServerError
from meanwhile.tools.servers.names import tool_names
from tests.support.mcp_files import write_servers

WRITTEN = """\
// From my editor
{
  "inputs": [{"id": "a"}, {"id": "b"}],
  "servers": {
    "café": { /* the "good" one */
      "type": "stdio",
      "command": "uvx",
      "args": ["https://example.com/a,]", 1.10, "é /* b */",],
    },
  },
}
"""


def entry(tmp_path, **fields):
    (only,) = read_entries(write_servers(tmp_path, s=fields))
    return only


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_people_save_them(tmp_path, encoding, newline):
    path = tmp_path / "mes serveurs à moi.json"
    path.write_text(WRITTEN, encoding, newline=newline)
    (found,) = read_entries(path)
    assert found.name == "café"
    assert found.launch.command == ("uvx", "https://example.com/a,]", "1.10", "é /* b */")


def test_links_count_and_backups_and_data_do_not(tmp_path):
    real = write_servers(tmp_path / "elsewhere", s={"command": "x"})
    (tmp_path / "link.JSON").symlink_to(real)
    (tmp_path / "broken.json").symlink_to(tmp_path / "nothing")
    for name in (".mcp.json", "mcp.json~", ".#mcp.json", "mcp.json.bak", "_off.json", "data.json"):
        (tmp_path / name).write_text('{"scores": [1]}')
    for name in ("a.bak.json", "a (conflicted copy).json", "a.sync-conflict-2030.jsonc"):
        (tmp_path / name).write_bytes(real.read_bytes())
    assert {path.name for path in find_files(tmp_path)} == {".mcp.json", "data.json", "link.JSON"}
    assert read_entries(tmp_path / "data.json") == []


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"mcpServers": {\n"a": {}\n"b": {}}}', "line 3: this is not valid JSON"),
        ('{"mcpServers": {\n"a": {"command": "C:\\Users"}}}', "line 2: a backslash must be"),
        ('{"mcpServers": {\n\u201ca\u201d: {}}}', "line 2: JSON needs straight double quotes"),
        ('{"mcpServers": {\n"a": {},\n"a": {}}}', 'line 3: "a" is already on line 2'),
        ('{"mcpServers": {\n"a": {"command": "C:\\users"}}}', "line 2: a backslash must be"),
        ("{\n'mcpServers': {}}", "line 2: JSON needs straight double quotes"),
        ('{\n"mcpServers": []}', 'line 2: "mcpServers" must be an object'),
        ("", 'line 1: there is no "mcpServers"'),
        ('{"time": {"command": "uvx"}}', 'line 1: there is no "mcpServers"'),
    ],
)
def test_a_faulty_file_is_named_with_its_line(tmp_path, text, said):
    (tmp_path / "a.json").write_text(text, "utf-8")
    with pytest.raises(ServerError, match=re.escape(f"a.json, {said}")):
        read_entries(tmp_path / "a.json")


@pytest.mark.parametrize(
    ("fields", "line", "said"),
    [
        ({}, 3, 'either a "command" or a "url"'),
        ({"command": "x", "args": "-y"}, 5, '"args" must be a list'),
        ({"command": "x", "arg": []}, 5, 'Did you mean "args"?'),
        ({"command": "x", "type": "http"}, 5, '"type" is "http"'),
        ({"command": "x", "env": {"A": "${env:NEVER_SET}"}}, 5, "NEVER_SET is not set"),
        ({"command": "x", "env": {"A": "${config:key}"}}, 5, "${config:key} has no meaning"),
        ({"command": "x", "env": {"A": "${OPENAI_API_KEY}"}}, 5, "is kept from servers"),
        ({"url": "example.com"}, 4, "must start with http"),
        ({"url": "http://example.com", "headers": {"X-Mine": "s"}}, 4, "unencrypted"),
        ({"url": "http://example.com/?apiKey=s"}, 4, "unencrypted"),
        ({"url": "http://me:s@example.com"}, 4, "unencrypted"),
    ],
)
def test_a_faulty_server_is_named_with_its_line(tmp_path, fields, line, said):
    found = entry(tmp_path, **fields)
    assert found.launch is None
    assert f'mcp.json, line {line}, server "s"' in found.error
    assert said in found.error


@pytest.mark.parametrize("url", ["https://example.com/mcp", "http://localhost:1/mcp"])
def test_a_secret_may_go_encrypted_or_stay_on_this_computer(tmp_path, url):
    launch = entry(tmp_path, serverUrl=url, headers={"Authorization": "Bearer s"}).launch
    assert launch.headers == {"Authorization": "Bearer s"}
    assert launch.shown == f"{url}\nwith Authorization: (hidden)"


def test_consent_shows_all_that_runs_and_outlasts_a_new_token(tmp_path, monkeypatch):
    fields = {"command": "x", "args": ["a b\r\x1b[2K"], "env": {"TOKEN": "${T}", "M": "${U:-1}"}}
    launches = []
    for token in ("old", "new"):
        monkeypatch.setenv("T", token)
        launches.append(entry(tmp_path, **fields).launch)
    assert launches[0].shown == "x 'a b\\r\\x1b[2K'\nwith TOKEN=${T}\nwith M=${U:-1}"
    assert launches[0].fingerprint == launches[1].fingerprint
    assert launches[1].env == {"TOKEN": "new", "M": "1"}


def test_tool_names_are_valid_and_distinct():
    tools = ["a.b", "a_b", "a b", "天気", "時間", "x" * 100, "x" * 101, "3d_view"]
    names = tool_names("3d", tools)
    assert (names["a_b"], names["3d_view"]) == ("_3d_a_b", "_3d_view")
    assert len(set(names.values())) == len(tools)
    assert all(re.fullmatch(r"[a-zA-Z_]\w{0,63}", name, re.ASCII) for name in names.values())


def test_references_are_spelled_out_and_cannot_blow_up():
    knot = {str(n): {"$ref": f"#/definitions/{n}"} for n in range(30)}
    schema = {
        "properties": {
            "definitions": {"type": "integer"},
            "same": {"$ref": "#/properties/definitions", "description": "Again"},
            "away": {"$ref": "other.json"},
            "knot": knot["0"],
        },
        "definitions": {name: {"type": "object", "properties": knot} for name in knot},
    }
    plain = parameters_of(schema)
    assert plain["properties"]["same"] == {"type": "integer", "description": "Again"}
    assert plain["properties"]["knot"]["properties"]["0"] == {"type": "object"}
    assert "$ref" not in json.dumps(plain)
    assert len(json.dumps(plain)) < 100_000
    assert parameters_of({"properties": 3}) == {"type": "object", "properties": {}}
