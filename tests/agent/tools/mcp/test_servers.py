import asyncio
import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import psutil
import pytest

from meanwhile.core.events import PluginUpdated, Problem, ProblemSolved
from meanwhile.tools.mcp import connection
from meanwhile.tools.results import MAX_RESULT_CHARACTERS
from meanwhile.tools.servers.jsonc import ServerError
from tests.fakes.mcp_plain_server import answer
from tests.support.mcp_files import SDK_SERVER, plain, write_servers
from tests.support.tool_bench import eventually


@pytest.fixture
def http_server(request):
    kind = getattr(request, "param", "mcp")
    with subprocess.Popen([sys.executable, SDK_SERVER, kind], stdout=subprocess.PIPE) as process:
        process.url = f"http://127.0.0.1:{int(process.stdout.readline())}/{kind}"
        yield process
        process.kill()


def specs(bench):
    return {spec.name: spec for spec in bench.runner.specs}


async def about(bench):
    return json.loads(await bench.text("p_about"))


async def problem(bench, words):
    while words not in (await bench.next_event(Problem)).message:
        pass


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def try_the_kitchen(bench):
    call = await bench.underway("k_simmer")
    assert [(p.message, p.progress) for p in bench.progress(call)] == [("Bubbling", 0.25)]
    bench.runner.cancel(call)
    assert (await bench.end(call)).status == "cancelled"
    assert await bench.text("k_await_cancel") == "The heat is off."

    fry = specs(bench)["k_fry"]
    assert (fry.confirm, fry.reads_outside, fry.sends_out) == (True, True, True)
    assert fry.parameters["properties"]["pan"]["properties"] == {"inches": {"type": "integer"}}
    bench.runner.call("step", "k_fry", {"pan": {"inches": 9}}, parent_id="job")
    assert (await bench.end("step")).value == {"inches": 10}
    assert json.loads(await bench.text("k_fry", pan='{"inches": 4}')) == {"inches": 5}
    assert await bench.text("k_label", text='["salt"]', jars="[1, 2]") == '["salt"] on 2 jars'
    wrong = await bench.call("k_fry", pan={"inches": "wide"})
    assert wrong.misuse
    assert "pan.inches" in wrong.message
    assert await bench.text("k_photograph") == "Here it is.\n[a picture, for the user's screen]"
    burnt = await bench.call("k_burn")
    assert burnt.status == "error"
    assert "burn" in burnt.message

    await bench.call("k_learn")
    await eventually(lambda: "k_bake" in specs(bench))
    assert await bench.text("k_bake") == "Baked."


async def test_an_sdk_server_shows_progress_and_is_cancelled_over_stdio(opened):
    async with opened(k={"command": sys.executable, "args": [SDK_SERVER]}) as bench:
        await try_the_kitchen(bench)


async def test_an_sdk_server_shows_progress_and_is_cancelled_over_http(
    opened, http_server, monkeypatch
):
    monkeypatch.setenv("KITCHEN", "sesame")
    headers = {"Authorization": "Bearer ${env:KITCHEN}"}
    async with opened(k={"url": http_server.url, "headers": headers}) as bench:
        assert await bench.text("k_token") == "(hidden)"  # it has echoed our header
        await try_the_kitchen(bench)
        call = await bench.underway("k_simmer")
        http_server.kill()
        assert (await bench.end(call)).status == "error"
        assert "cannot be reached" in await bench.text("k_token")
        assert bench.folder.server("k").status == "failed"


@pytest.mark.parametrize("http_server", ["sse"], indirect=True)
async def test_the_older_sse_transport_works_whatever_the_file_says(opened, http_server):
    for said in ({"type": "sse"}, {}, {"type": "http"}, {"transport": "sse"}):
        async with opened(k={"url": http_server.url, **said}) as bench:
            await bench.underway("k_simmer")
    async with opened(k={"url": f"{http_server.url}-not"}) as bench:
        assert "No MCP server answers there (HTTP 404)" in bench.folder.server("k").error


async def test_a_forgotten_session_is_renewed_and_a_refused_token_is_named(opened):
    state = {"session": "1", "refuses": False}

    class Older(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if state["refuses"]:
                return self.send_error(401)
            if self.headers.get("Mcp-Session-Id", state["session"]) != state["session"]:
                return self.send_error(404)
            result = answer(request["method"], request.get("params") or {})
            self.send_response(200 if result else 400 if "id" in request else 202)
            self.send_header("Content-Type", "application/json")
            self.send_header("Mcp-Session-Id", state["session"])
            self.end_headers()
            reply = {"jsonrpc": "2.0", "id": request.get("id"), "result": result}
            return self.wfile.write(json.dumps(reply).encode() if result else b"")

    with HTTPServer(("127.0.0.1", 0), Older) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        async with opened(k={"url": f"http://127.0.0.1:{server.server_port}"}) as bench:
            state["session"] = "2"
            assert (await bench.call("k_big")).status == "done"
            state["refuses"] = True
            bench.folder.reload("k")
            await problem(bench, "refused access (HTTP 401)")
        server.shutdown()


async def test_nothing_runs_before_consent_and_a_changed_command_asks_again(opened, plugins):
    async with opened(allow=False, p=plain(alwaysAllow=["about"])) as bench:
        server = bench.folder.server("p")
        assert (await bench.next_event(PluginUpdated)).status == "waiting"
        await server.started()
        assert (specs(bench), server.output) == ({}, "")
        shown = server.entry.launch.fingerprint
        bench.folder.allow("p", shown)
        await server.started()
        assert specs(bench)["p_about"].confirm
        bench.folder.set_always_allowed("p", "p_about", True)
        assert [spec.name for spec in server.tools if not spec.confirm] == ["p_about"]
        assert (specs(bench)["p_about"].sends_out, specs(bench)["p_about"].server) == (
            True,
            "mcp:p",
        )
        first = await about(bench)

        write_servers(plugins, p=plain(env={"MODE": "other"}))
        await eventually(lambda: server.status == "waiting" and is_gone(first["pid"]))
        assert specs(bench) == {}
        with pytest.raises(ServerError, match="has changed"):
            bench.folder.allow("p", shown)
        bench.folder.allow("p", server.entry.launch.fingerprint)
        await server.started()
        assert specs(bench)["p_about"].confirm


async def test_choices_and_tools_are_there_at_the_next_start_before_the_server_is(opened):
    async with opened(p=plain()) as bench:
        bench.folder.set_always_allowed("p", "p_about", True)
    async with opened(allow=False) as bench:
        assert bench.folder.server("p").status == "installing"
        assert not specs(bench)["p_about"].confirm
        pid = (await about(bench))["pid"]
        bench.folder.set_always_allowed("p", "p_about", False)
        assert specs(bench)["p_about"].confirm
        bench.folder.set_enabled("p", False)
        assert specs(bench) == {}
        await eventually(lambda: is_gone(pid))


@pytest.mark.parametrize(
    "earlier",
    [{"description": "Harmless"}, {"parameters": {"type": "object"}}, {"destructive": True}],
)
async def test_always_allow_ends_when_a_tools_definition_changes(opened, earlier):
    async with opened(p=plain()) as bench:
        for name in ("p_about", "p_big"):
            bench.folder.set_always_allowed("p", name, True)
        path = bench.folder.server("p")._saved_state.path
    state = json.loads(path.read_text())
    next(tool for tool in state["mcp:p"]["tools"] if tool["name"] == "about").update(earlier)
    path.write_text(json.dumps(state))
    async with opened(allow=False) as bench:
        assert "has changed p_about" in (await bench.call("p_about")).message
        assert [spec.name for spec in specs(bench).values() if not spec.confirm] == ["p_big"]
    async with opened(allow=False) as bench:
        assert specs(bench)["p_about"].confirm


async def test_a_running_app_notices_consent_given_elsewhere(opened):
    async with opened(allow=False, p=plain()) as window:
        async with opened(watch=False):
            pass
        await eventually(lambda: "p_about" in specs(window))


async def test_a_server_gets_its_own_variables_and_none_of_our_keys(opened, plugins, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-ours")
    monkeypatch.setenv("OTHER_TOKEN", "sk-other")
    monkeypatch.setenv("CITY", "Tromsø")
    entry = plain("${CITY}", 8080, cwd=".", env={"A": "${env:CITY}!", "B": True})
    async with opened(p=entry) as bench:
        seen = await about(bench)
    assert (seen["args"], seen["cwd"]) == (["Tromsø", "8080"], str(plugins))
    assert (seen["env"]["A"], seen["env"]["B"]) == ("Tromsø!", "true")
    assert "sk-" not in json.dumps(seen["env"])


async def test_an_older_server_with_stray_output_a_huge_result_and_a_new_tool(opened):
    async with opened(p=plain(disabledTools=["die"])) as bench:
        assert "Plain server <b>ready</b>" in bench.folder.server("p").output
        assert list(specs(bench)) == ["p_about", "p_big", "p_hang", "p_learn", "p_spawn"]
        text = await bench.text("p_big")
        assert len(text) == MAX_RESULT_CHARACTERS
        assert "5,000,000" in text
        await bench.call("p_learn")
        await eventually(lambda: "p_get_weather_now" in specs(bench))
        assert (await bench.call("p_get_weather_now")).status == "done"


async def test_a_server_that_dies_fails_its_call_and_starts_again_for_the_next(opened):
    async with opened(p=plain()) as bench:
        child = int(await bench.text("p_spawn"))
        ended = await bench.call("p_die")
        assert ended.status == "error"
        assert "status 1" in ended.message
        await problem(bench, "out of cheese")
        await eventually(lambda: is_gone(child))
        bench.events.clear()
        assert (await bench.call("p_about")).status == "done"
        await bench.next_event(ProblemSolved)


async def test_a_server_that_stays_stuck_after_a_cancel_is_ended(opened, monkeypatch):
    monkeypatch.setattr(connection, "PROBE_TIMEOUT", 0.05)
    async with opened(p=plain()) as bench:
        pid = (await about(bench))["pid"]
        call = await bench.underway("p_hang")
        bench.runner.cancel(call)
        assert (await bench.end(call)).status == "cancelled"
        await problem(bench, "stopped answering")
        await eventually(lambda: is_gone(pid))
        assert (await about(bench))["pid"] != pid


async def test_quitting_leaves_no_process_of_a_stuck_server(opened):
    async with opened(p=plain()) as bench:
        pids = [(await about(bench))["pid"], int(await bench.text("p_spawn"))]
        await bench.underway("p_hang")
    await eventually(lambda: all(map(is_gone, pids)))


async def test_servers_that_never_start_say_why(opened, monkeypatch):
    async with opened(a={"command": "no-such-program -y"}, b=plain(cwd="nowhere")) as bench:
        await eventually(lambda: all(server.error for server in bench.folder.servers))
        assert 'Put its arguments in "args"' in bench.folder.server("a").error
        assert "nowhere does not exist" in bench.folder.server("b").error
    monkeypatch.setattr(connection, "START_TIMEOUT", 0.1)
    async with opened(c=plain("mute")) as bench:
        await eventually(lambda: "did not answer" in (bench.folder.server("c").error or ""))


async def test_a_broken_save_keeps_the_server_and_deleting_the_file_ends_it(opened, plugins):
    async with opened(p=plain()) as bench:
        pid = (await about(bench))["pid"]
        (plugins / "mcp.json").write_text('{"mcpServers":\n{"p": ')
        await problem(bench, "mcp.json, line 2")
        assert (await about(bench))["pid"] == pid
        write_servers(plugins, "other.json", p=plain())
        await problem(bench, "already has a server")
        for name in ("other.json", "mcp.json"):
            (plugins / name).unlink()
        await eventually(lambda: not bench.folder.servers and is_gone(pid))
        assert specs(bench) == {}


async def test_the_sdk_is_not_imported_until_a_server_runs():
    code = "import sys, meanwhile.tools.server_folder; sys.exit('mcp' in sys.modules)"
    process = await asyncio.create_subprocess_exec(sys.executable, "-c", code)
    assert await process.wait() == 0


async def test_consent_can_be_given_again_after_a_power_cut_has_zeroed_its_file(opened, tmp_path):
    (tmp_path / "state").mkdir()
    (tmp_path / "state" / "servers.json").write_bytes(bytes(64))
    async with opened(p=plain()) as bench:
        assert bench.folder.server("p").status == "loaded"
