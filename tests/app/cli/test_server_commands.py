"""`meanwhile plugins` and `doctor`, with servers and plugins that need consent."""

import getpass
import io
import sys
import webbrowser

import pytest

from meanwhile_app.cli import doctor
from tests.agent.tools.plugins.test_packages import build, wheels  # noqa: F401
from tests.fakes.mcp_oauth_server import Browser, oauth_server
from tests.support.mcp_files import plain, write_server_with_inputs, write_servers
from tests.support.plugin_folder import HEAD


@pytest.fixture
def plugins(meanwhile, home):
    write_servers(home / "plugins", p=plain(), off=plain(disabled=True))
    return lambda *arguments: meanwhile("--no-builtins", "plugins", *arguments)


def states(plugins):
    return {record["plugin"]: record["status"] for record in plugins("list", "--json").records}


@pytest.fixture
def answer(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    return lambda words: monkeypatch.setattr(sys, "stdin", Terminal(words))


def test_a_server_is_used_only_after_a_yes(plugins, answer):
    assert "meanwhile plugins allow mcp:p" in plugins("call", "p_about").err
    assert "add --yes" in plugins("allow", "p").err
    answer("\n")
    refused = plugins("allow", "p")
    assert (refused.status, "mcp_plain_server.py" in refused.out) == (1, True)
    assert states(plugins) == {"mcp:p": "waiting", "mcp:off": "disabled"}

    answer("y\n")
    assert "mcp:p is now in use. Its tools: p_about" in plugins("allow", "p").out
    assert "p_about(): about" in plugins("list").out
    called = plugins("call", "p_about")
    assert (called.status, '"pid"' in called.out) == (0, True)


def test_allow_says_what_is_wrong(plugins, home):
    assert "Waiting for consent: mcp:p" in plugins("allow", "q").err
    write_servers(home / "plugins", p={"command": "no-such-program"})
    outcome = plugins("allow", "mcp:p", "--yes")
    assert (outcome.status, '"no-such-program" was not found' in outcome.err) == (1, True)


def test_allow_installs_the_packages_of_a_plugin(plugins, home, wheels):  # noqa: F811
    build(wheels, "thing", "1.0")
    code = '# /// script\n# dependencies = ["thing"]\n# ///\nimport thing\n'
    code += (
        "from meanwhile import Tools\ntools = Tools()\ntools.action('T', name='tick')(lambda: 1)"
    )
    (home / "plugins" / "needy.py").write_text(code)
    outcome = plugins("allow", "needy", "--yes")
    assert outcome.out.endswith("  thing\nneedy is now in use. Its tools: tick\n")


def test_doctor_covers_servers(meanwhile, plugins, home, monkeypatch):
    monkeypatch.setattr(doctor, "check_devices", lambda **_: [])
    monkeypatch.setattr(doctor._Checks, "_check_models", lambda _: False)
    (home / "plugins" / "bad.json").write_text('{"mcpServers": {\n,,}}')
    out = meanwhile("doctor", "--no-builtins").out
    assert "PROBLEM plugin mcp:p: It needs your consent." in out
    assert "ok      plugin mcp:off: disabled" in out
    assert "bad.json, line 2" in out


def test_the_list_marks_hidden_tools_and_names_optional_types(meanwhile, home):
    (home / "plugins").mkdir()
    (home / "plugins" / "tea.py").write_text(
        f"{HEAD}@tools.action('Ring', hidden=True)\ndef ring(cups: int | None = None): ..."
    )
    listed = meanwhile("--no-builtins", "plugins", "list")
    assert "ring(cups?: integer) [hidden]: Ring" in listed.out


def test_a_new_plugin_breaks_and_replaces_nothing_without_a_word(meanwhile, home):
    (home / "plugins" / "mine").mkdir(parents=True)
    (home / "plugins" / "mine" / "__init__.py").touch()
    assert [meanwhile("plugins", "new", name).status for name in ("tools", "mine")] == [1, 1]
    assert "place of the built-in timers" in meanwhile("plugins", "new", "timers").err


def test_a_key_that_a_failing_server_prints_stays_out_of_its_error(plugins, home):
    script = "import os, sys; sys.exit('Refused ' + os.environ['API_KEY'])"
    server = {"command": sys.executable, "args": ["-c", script], "env": {"API_KEY": "hush-hush"}}
    write_servers(home / "plugins", p=server)
    assert "Refused (hidden)" in plugins("allow", "p", "--yes").err


def test_allow_asks_for_inputs_and_a_command_changes_them(
    plugins, home, answer, keyring, monkeypatch
):
    write_server_with_inputs(home / "plugins")
    assert "allow mcp:p" in plugins("inputs", "p").err
    unasked = plugins("allow", "p", "--yes")
    assert unasked.status == 1
    assert "value for api-key, region, shop. Run `meanwhile plugins inputs mcp:p`" in unasked.err

    assert "It needs a value for api-key" in plugins("list").out

    monkeypatch.setattr(getpass, "getpass", lambda _: "hush-hush")
    answer("mars\n\n")
    assert "region is one of eu, us. Nothing was saved." in plugins("allow", "p").err
    assert keyring.passwords == {}
    answer("us\n\n")
    assert "mcp:p is now in use" in plugins("allow", "p").out
    assert '"REGION": "us", "SHOP": "main"' in plugins("call", "p_about").out

    monkeypatch.setattr(sys, "stdin", io.StringIO("\n\noutlet\n"))
    assert plugins("inputs", "p").status == 0
    assert '"A": "(hidden)", "REGION": "us", "SHOP": "outlet"' in plugins("call", "p_about").out
    assert "hush-hush" in "".join(keyring.passwords.values())
    assert not keyring.used_on_main_thread


def test_a_password_that_a_failing_server_prints_stays_out_of_its_error(plugins, home, monkeypatch):
    script = "import sys; sys.exit('Refused ' + sys.argv[1])"
    write_servers(
        home / "plugins", p={"command": sys.executable, "args": ["-c", script, "${input:k}"]}
    )
    plugins("allow", "p", "--yes")
    monkeypatch.setattr(sys, "stdin", io.StringIO("open-sesame\n"))
    assert "Refused (hidden)" in plugins("inputs", "p").err


def test_signing_in_and_out(plugins, home, answer, keyring, monkeypatch):
    monkeypatch.setattr(webbrowser, "open", browser := Browser())
    with oauth_server() as wiki:
        write_servers(home / "plugins", w={"url": wiki.url})
        assert "`meanwhile plugins sign-in mcp:w`" in plugins("allow", "w", "--yes").err
        assert "It needs you to sign in." in plugins("list").out
        assert browser.opened == []

        signed_in = plugins("sign-in", "w")
        assert "mcp:w is now in use. Its tools: w_scopes" in signed_in.out
        assert browser.opened[0] in signed_in.err
        assert "read" in plugins("call", "w_scopes").out

        assert plugins("sign-out", "w").out == "You are signed out of mcp:w.\n"
        assert (keyring.passwords, states(plugins)) == ({}, {"mcp:w": "waiting"})
        answer("y\n")
        assert "mcp:w is now in use" in plugins("allow", "w").out
