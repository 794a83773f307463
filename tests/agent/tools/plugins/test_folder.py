import asyncio
import shutil
import sys

from meanwhile import CustomEvent, PluginUpdated, Problem, ProblemSolved, UserSaid
from meanwhile.conversation import Turn
from meanwhile.tools.plugins import client
from tests.support.plugin_folder import gone, tool
from tests.support.tool_bench import eventually


async def test_a_broken_save_keeps_the_last_good_version(folder):
    folder.save("a.py", tool("a", "return 'old'"))
    folder.save("b.py", tool("b", "return 'other'"))
    async with folder.open(watch=True) as bench:
        for text, fault in [
            ("def (", "SyntaxError"),
            (tool("a", "pass", "x: Tools"), "parameter x"),
        ]:
            folder.save("a.py", text)
            problem = await bench.next_event(Problem)
            assert "a.py, line 4" in problem.message
            assert fault in problem.message
            assert [await bench.text("a"), await bench.text("b")] == ["old", "other"]
        folder.save("a.py", tool("a", "return 'new'"))
        assert (await bench.next_event(ProblemSolved)).source == "plugin:a"
        assert [spec.name for spec in bench.runner.specs] == ["a", "b"]
        assert await bench.text("a") == "new"
    folder.save("a.py", "def (")
    async with folder.open() as bench:
        assert await bench.text("a") == "new"


async def test_a_call_finishes_on_its_code_and_a_new_folder_is_watched(folder, tmp_path):
    go = tmp_path / "go"
    body = "ctx.update('')\n    while not os.path.exists(go): time.sleep(.01)\n    "
    folder.save("pack/__init__.py", tool("a", body + "from pack.late import X; return X", "go"))
    folder.save("pack/late.py", "X = 'old'")
    async with folder.open(watch=True) as bench:
        call_id = await bench.underway("a", go=str(go))
        shutil.rmtree(folder.path)
        await eventually(lambda: not bench.runner.specs)
        go.touch()
        assert (await bench.end(call_id)).message == "old"
        folder.save("b.py", tool("b", "pass"))
        await eventually(lambda: bench.runner.specs)


async def test_libraries_odd_names_and_encodings(folder):
    uses = "import calendar, csv, html.parser, sqlite3, zoneinfo\n"
    folder.save(
        "calendar.py", uses + tool("a", "return calendar.isleap(2024)"), encoding="utf-8-sig"
    )
    folder.save("mon café.py", tool("b", "return 'é'"), encoding="utf-16", newline="\r\n")
    folder.save("needy.py", "import not_installed")
    folder.save("plain.py", "", head="")
    for ignored in ("_x.py", ".#x.py", "x.py~"):
        folder.save(ignored, "def (")
    async with folder.open() as bench:
        assert [await bench.text("a"), await bench.text("b")] == ["true", "é"]
        errors = {each.name: each.error for each in folder.source.plugins if each.error}
        assert "Traceback" in folder.source.plugin("needy").output
    assert errors.keys() == {"needy", "plain"}
    assert "not_installed" in errors["needy"]
    assert "no Tools object" in errors["plain"]


async def test_a_plugin_that_hangs_at_import_fails(folder, monkeypatch):
    monkeypatch.setattr(client, "IMPORT_LIMIT", 0.1)
    folder.save("a.py", "time.sleep(600)")
    async with folder.open() as bench:
        assert "still loading" in (await bench.next_event(PluginUpdated)).error


async def test_printing_dying_and_blocking_harm_only_the_call(folder, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    noisy = "print('x'); os.write(1, b'{'); sys.stdin.read()\n    "
    folder.save(
        "a.py",
        tool(
            "noisy", noisy + "return [os.getenv(n) for n in ('OPENAI_API_KEY', 'MEANWHILE_PLUGIN')]"
        )
        + tool("die", "os._exit(3)")
        + tool("pid", "return os.getpid()")
        + tool("polite", "await ctx.update(''); await asyncio.sleep(600)", kind="async def")
        + tool("block", "ctx.update(''); time.sleep(600)", kind="async def"),
    )
    async with folder.open() as bench:
        assert "exit status 3" in await bench.text("die")
        assert await bench.text("noisy") == '[null,"a"]'
        pid = await bench.text("pid")
        for name, survives in [("polite", True), ("block", False)]:
            call_id = await bench.underway(name)
            bench.runner.cancel(call_id)
            assert (await bench.end(call_id)).status == "cancelled"
            assert (await bench.text("pid") == pid) is survives
        await eventually(lambda: gone(pid))


async def test_a_worker_shares_the_sessions_bus_and_history(folder):
    folder.save(
        "a.py",
        "context = 7\nclass Ping: pass\n"
        + tool(
            "a",
            """seen = asyncio.Queue()
    bus.subscribe(seen.put)
    bus.dispatch(Ping())
    kinds = [type(await seen.get()).__name__ for _ in range(2)]
    return [kinds, history.format(), context]""",
            "bus: EventBus, history: ConversationHistory, context",
            "async def",
        ),
    )
    async with folder.open() as bench:
        bench.services.history.add(Turn("user", "Hi"))
        call_id = bench.begin("a")
        assert (await bench.next_event(CustomEvent)).name == "Ping"
        bench.services.bus.dispatch(UserSaid(text="Hi"))
        assert (await bench.end(call_id)).message == '[["Ping","UserSaid"],"[USER]: Hi",7]'


STUCK = tool(
    "stuck",
    """import subprocess
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    ctx.update(f"{os.getpid()} {child.pid}")
    time.sleep(600)""",
)
HOST = """
import asyncio, sys
from pathlib import Path
from meanwhile.tools.plugins.folder import PluginFolder
from tests.support.tool_bench import tool_bench
async def main():
    async with tool_bench(PluginFolder([Path(sys.argv[1])], Path(sys.argv[2]), watch=False)) as b:
        print(b.progress(await b.underway("stuck"))[0].message, flush=True)
        await asyncio.sleep(600)
asyncio.run(main())
"""


async def test_closing_ends_the_call_the_worker_and_its_child(folder):
    folder.save("a.py", STUCK)
    async with folder.open() as bench:
        call_id = await bench.underway("stuck")
    assert (await bench.end(call_id)).status == "cancelled"
    await eventually(lambda: all(map(gone, bench.progress(call_id)[0].message.split())))


async def test_workers_die_with_a_host_that_is_killed(folder, pytestconfig):
    folder.save("a.py", STUCK)
    host = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", HOST, folder.path, folder.cache),
        stdout=asyncio.subprocess.PIPE,
        cwd=pytestconfig.rootpath,
    )
    pids = (await host.stdout.readline()).split()
    host.kill()
    await host.wait()
    assert len(pids) == 2
    await eventually(lambda: all(map(gone, pids)))


async def test_a_call_that_ignores_a_cancel_is_killed_after_its_neighbour_ends(folder, tmp_path):
    go = tmp_path / "go"
    body = "ctx.update('')\n    while not os.path.exists(go): time.sleep(.01)\n    return 'safe'"
    folder.save("a.py", STUCK + tool("neighbour", body, "go"))
    async with folder.open() as bench:
        stuck = await bench.underway("stuck")
        neighbour = await bench.underway("neighbour", go=str(go))
        bench.runner.cancel(stuck)
        assert (await bench.end(stuck)).status == "cancelled"
        go.touch()
        assert (await bench.end(neighbour)).message == "safe"
        await eventually(lambda: all(map(gone, bench.progress(stuck)[0].message.split())))


async def test_a_blocked_worker_is_killed_at_once_and_its_other_call_is_told_why(folder):
    folder.save(
        "a.py",
        tool("neighbour", "await ctx.update(''); await asyncio.sleep(600)", kind="async def")
        + tool("block", "ctx.update(''); time.sleep(600)", kind="async def"),
    )
    async with folder.open() as bench:
        neighbour = await bench.underway("neighbour")
        bench.runner.cancel(await bench.underway("block"))
        assert "killed to stop block" in (await bench.end(neighbour)).message
