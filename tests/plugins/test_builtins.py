import re
import runpy
from pathlib import Path

import pytest

from meanwhile import Problem
from meanwhile.plugin_host.folder import PluginFolder
from tests.support.tool_bench import tool_bench

ROOT = Path(__file__).parents[2]
notes = runpy.run_path(str(ROOT / "plugins/notes.py"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_notes_keep_what_the_user_wrote(tmp_path, monkeypatch, encoding):
    monkeypatch.setenv("MEANWHILE_DATA_DIR", str(tmp_path))
    file = tmp_path / "notes.md"
    file.write_text("# Mine\r\n\r\n* buy café", encoding=encoding, newline="")
    notes["note_add"]("buy milk")
    assert notes["note_list"]() == "You have 2 notes. buy café. buy milk."
    assert "deleted nothing" in notes["note_delete"]("buy")
    notes["note_delete"]("Milk")
    assert file.read_text(encoding="utf-8") == "# Mine\n\n* buy café\n"


async def test_the_built_ins_load_and_a_users_tool_wins(tmp_path):
    template = (ROOT / "resources/plugin_template.py").read_text()
    (tmp_path / "mine.py").write_text(template.replace("my_tool", "clock_date"))
    source = PluginFolder([tmp_path, ROOT / "plugins"], tmp_path / "cache", watch=False)
    async with tool_bench(source) as bench:
        assert not any(plugin.error for plugin in source.plugins)
        assert re.search(r"mine\.py is used.*clock\.py", (await bench.next_event(Problem)).message)
        calls = [bench.begin("clock_date", name="Ada"), bench.begin("countdown_start", seconds=1)]
        assert re.fullmatch(r"It is \d+:\d\d [AP]M\.", await bench.text("clock_time"))
        results = [(await bench.end(each)).message for each in calls]
        assert results == ["Hello, Ada.", "The 1 second countdown is over."]
