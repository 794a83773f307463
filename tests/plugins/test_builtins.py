import re
from pathlib import Path

import pytest

from meanwhile import Problem
from meanwhile.testing import Bench
from meanwhile.tools.plugins.folder import PluginFolder
from plugins import commands, downloads
from tests.support.tool_bench import tool_bench

ROOT = Path(__file__).parents[2]


async def test_the_built_ins_load_and_a_users_tool_wins(tmp_path):
    template = (ROOT / "resources/plugin_template.py").read_text()
    (tmp_path / "mine.py").write_text(template.replace("my_tool", "clock_date"))
    source = PluginFolder([tmp_path, ROOT / "plugins"], tmp_path / "cache", watch=False)
    async with tool_bench(source) as bench:
        assert not any(plugin.error for plugin in source.plugins)
        assert re.search(r"mine\.py is used.*clock\.py", (await bench.next_event(Problem)).message)
        calls = [bench.begin("clock_date", name="Ada"), bench.begin("countdown_start", seconds=1)]
        assert re.fullmatch(
            r"It is (\d+(:\d\d)? [AP]M|noon|midnight)\.", await bench.text("clock_time")
        )
        results = [(await bench.end(each)).message for each in calls]
        assert results == ["Hello, Ada.", "The 1 second countdown is over."]


@pytest.mark.parametrize(
    ("plugin", "tool", "arguments"),
    [(commands, "command_shell", {"command": "true"}), (downloads, "download_wait", {})],
)
async def test_a_folder_that_depends_on_the_current_one_is_refused(plugin, tool, arguments):
    result = await Bench(plugin.tools, settings={"folder": "."}).call(tool, **arguments)
    assert (result.status, "not a full path" in result.text) == ("error", True)
