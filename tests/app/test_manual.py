"""The manual's commands, run as they are printed, on the plugin that their page shows."""

import re
import shlex
from pathlib import Path

import pytest

from meanwhile.engines.local.understanding.router import Router

DOCS = Path(__file__).parents[2] / "docs/plugins"


@pytest.mark.parametrize(
    ("page", "command", "shown"),
    [("plugins.md", "plugins call", "I copied 12 files."), ("phrases.md", "route", "(by phrase)")],
)
def test_a_command_works_on_its_pages_plugin(meanwhile, home, parts, page, command, shown):
    parts.language_model = Router(parts, None)
    text = (DOCS / page).read_text("utf-8")
    (home / "plugins").mkdir()
    (home / "plugins" / "example.py").write_text(re.search(r"(?s)```python\n(.*?)```", text)[1])
    line = re.search(f"`meanwhile ({command} .*?)`", text)[1]
    outcome = meanwhile(*shlex.split(line), "--no-builtins")
    assert outcome.status == 0
    assert shown in outcome.out
