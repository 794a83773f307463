import contextlib
import shlex
import sys
from pathlib import Path

import psutil
import pytest

from meanwhile.testing import Bench
from meanwhile.tools.plugins.folder import PluginFolder
from plugins import commands
from tests.support.tool_bench import eventually, tool_bench

STUBBORN = "trap '' TERM; echo $$; exec sleep 100"
LEAVES_THE_GROUP = "import os; os.setsid(); os.execlp('sh', 'sh', '-c', %r)"
CHILD = shlex.join(["sh", "-c", STUBBORN])
DAEMON = shlex.join([sys.executable, "-c", LEAVES_THE_GROUP % STUBBORN])


def is_gone(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


async def test_a_named_command_streams_its_output_from_its_folder(tmp_path):
    line = r"printf '\033[32ma.py .. [ 50%%]\033[0m\n'; until [ -e go ]; do sleep .01; done; "
    line += "echo '=== 1 failed, 3 passed ===' >&2; echo Bye; exit 1"
    bench = Bench(commands.tools, settings={"commands": {"tests": line}, "folder": str(tmp_path)})
    running = bench.start("command_run", name="the Test")
    first = await running.next_update()
    assert (first.message, first.progress) == ("a.py .. [ 50%]", 0.5)
    (tmp_path / "go").touch()
    result = await running
    assert (
        result.text == "The tests command failed with exit status 1. It said: 1 failed, 3 passed."
    )
    assert result.updates[-1].message == "Bye"


@pytest.mark.parametrize(
    ("line", "ending"),
    [
        ("cat", "succeeded."),
        ("kill -9 $$", "was ended by signal 9."),
        ("seq 50000", "succeeded. It said: 50000."),
        (r"printf '1%%\r2%%\rcaf\351'", "succeeded. It said: caf\ufffd."),
        (
            "echo KeyError: x; echo more; echo Stopped; exit 2",
            "failed with exit status 2. It said: KeyError: x. Stopped.",
        ),
    ],
)
async def test_it_says_how_a_command_ended(line, ending):
    result = await Bench(commands.tools).call("command_shell", command=line)
    assert result.text == f"The command {ending}"


async def test_only_a_name_from_the_settings_runs_unasked(tmp_path):
    bench = Bench(commands.tools, settings={"commands": {"tests": "true"}, "folder": str(tmp_path)})
    result = await bench.call("command_run", name="tests; touch ran")
    assert (result.status, "You have: tests." in result.text) == ("error", True)
    assert not (tmp_path / "ran").exists()


async def test_cancel_stops_a_grandchild_an_orphan_and_a_daemon_that_ignore_sigterm():
    line = f"{CHILD} & ({CHILD} &); {DAEMON} & wait"
    running = Bench(commands.tools).start("command_shell", command=line)
    family = [psutil.Process(int((await running.next_update()).message)) for _ in range(3)]
    assert (await running.cancel()).status == "cancelled"
    await eventually(lambda: all(map(is_gone, family)))


async def test_a_command_ends_with_its_worker(tmp_path):
    (tmp_path / "commands").symlink_to(Path(commands.__file__).parent)
    async with tool_bench(PluginFolder([tmp_path], tmp_path / ".cache", watch=False)) as bench:
        call_id = await bench.underway("command_shell", command=f"{CHILD} & wait")
        child = psutil.Process(int(bench.progress(call_id)[0].message))
        worker = child.parent().parent()
        assert psutil.Process() in worker.parents()
        worker.kill()
        await eventually(lambda: is_gone(child))
