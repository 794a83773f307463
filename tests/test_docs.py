"""The manual's links lead somewhere, and the README's plugin is a real one."""

import re
from pathlib import Path

import pytest

from meanwhile.plugin_host.folder import PluginFolder
from tests.support.tool_bench import tool_bench

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


async def test_the_readmes_plugin_runs(tmp_path):
    [code] = re.findall(r"```python\n(.*?)```", PAGES[0].read_text("utf-8"), re.DOTALL)
    (tmp_path / "backup.py").write_text(code)
    async with tool_bench(PluginFolder([tmp_path], tmp_path / ".cache", watch=False)) as bench:
        call_id = await bench.underway("back_up", folder="photos")
        assert bench.progress(call_id)[0].message == "Copied 0 files"
