"""A plugin folder that a test saves files in."""

import psutil

from meanwhile.tools.plugins.folder import PluginFolder
from tests.support.tool_bench import tool_bench

HEAD = "import asyncio, os, sys, time\nfrom meanwhile import *\ntools = Tools()\n"


def tool(name, body, parameters="", kind="def"):
    return f"@tools.action('A tool')\n{kind} {name}(ctx: RunContext, {parameters}):\n    {body}\n"


def gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Folder:
    def __init__(self, root):
        self.path, self.cache = root / "my plugins", root / "cache"

    def save(self, name, text, head=HEAD, **options):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.with_suffix(".tmp").write_text(head + text, **options)
        file.with_suffix(".tmp").replace(file)

    def open(self, watch=False):
        self.source = PluginFolder([self.path], self.cache, watch=watch)
        return tool_bench(self.source)
