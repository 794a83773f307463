"""Files that name our fake coding agent, and what that agent has been sent."""

import json
import sys
from pathlib import Path

import psutil

_AGENT = str(Path(__file__).parents[1] / "fakes" / "acp_agent.py")


class FakeAgents:
    """Keeps its log, and a home folder with two projects, under `root`."""

    def __init__(self, root):
        self.log, self.home = root / "agents.log", root / "user"
        self.shop, self.blog = self.project("code/shop"), self.project("code/blog")

    def project(self, path):
        (self.home / path / ".git").mkdir(parents=True)
        return self.home / path

    def entry(self, *args, env=None, **more):
        env = {"LOG": str(self.log), **(env or {})}
        return {"command": sys.executable, "args": ["-IS", _AGENT, *args], "env": env, **more}

    def write(self, folder, **entries):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "agents.json").write_text(json.dumps({"agent_servers": entries}, indent=2))

    @property
    def records(self):
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        return list(map(json.loads, lines))

    def got(self, method):
        return [each["params"] for each in self.records if each.get("method") == method]

    @property
    def prompts(self):
        return [(p["sessionId"], p["prompt"][0]["text"]) for p in self.got("session/prompt")]

    @property
    def permissions(self):
        outcomes = [each["result"]["outcome"] for each in self.records if "result" in each]
        return [each.get("optionId", each["outcome"]) for each in outcomes]

    @property
    def pids(self):
        return [each["pid"] for each in self.records if "pid" in each]

    @property
    def alive(self):
        return list(filter(is_alive, self.pids))


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
