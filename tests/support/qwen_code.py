"""Qwen Code, a real coding agent, with a scripted model of ours and no other network."""

import json
import subprocess
import threading
from pathlib import Path

from tests.fakes.chat_server import ChatServer, fragment

VERSION = "0.15.10"
"""The last for Node 20. It has no dependencies."""
FOLDER = Path(__file__).parents[2] / ".tools" / f"qwen-code-{VERSION}"
SETTINGS = {
    "general": {"enableAutoUpdate": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "memory": {"enableManagedAutoMemory": False},
}
LOOPBACK_ONLY = """
const { Socket } = require("net"), connect = Socket.prototype.connect;
Socket.prototype.connect = function (...given) {
  const { host } = [given[0]].flat()[0];
  if (host === "127.0.0.1") return connect.apply(this, given);
  require("fs").appendFileSync(process.env.HOME + "/refused", `${host}\\n`);
  throw new Error("Only loopback is allowed");
};
"""
CART = "def total(price, tax):\n    return price - tax\n"
CHECK = "python3 test_cart.py"
PLAN = ("Find why the test fails", "Fix the total", "Run the test")


def entry(home, url):
    """Its entry in `agent_servers`. With no `url`, it is signed out."""
    program = FOLDER / "node_modules" / "@qwen-code" / "qwen-code" / "cli.js"
    if not program.exists():
        options = ["--omit=optional", "--ignore-scripts", "--no-audit", "--no-fund", "--silent"]
        package = f"@qwen-code/qwen-code@{VERSION}"
        subprocess.run(["npm", "install", "--prefix", FOLDER, *options, package], check=True)
    (home / ".qwen").mkdir(parents=True, exist_ok=True)
    (home / ".qwen" / "settings.json").write_text(json.dumps(SETTINGS))
    (home / "guard.cjs").write_text(LOOPBACK_ONLY)
    env = {"HOME": str(home), "NODE_OPTIONS": f'--require "{home / "guard.cjs"}"'}
    env |= {"QWEN_CODE_DISABLE_PRECONNECT": "1", "QWEN_DISABLE_AUTO_TITLE": "1"}
    if url:
        env |= {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_MODEL": "coder"}
        env |= {"OPENAI_API_KEY": "made-up-for-this-test"}
    return {"type": "custom", "command": "node", "args": [str(program), "--acp"], "env": env}


class Coder(ChatServer):
    """A model that fixes a project's failing test. It pauses before its edit until `may_edit`."""

    def __init__(self, project):
        super().__init__()
        self.may_edit = threading.Event()
        self.cart = project / "cart.py"
        self.cart.write_text(CART)
        test = "from cart import total\n\nassert total(10, 2) == 12\nprint('1 passed')\n"
        (project / "test_cart.py").write_text(test)
        file = {"file_path": str(self.cart)}
        self._steps = [
            _plan(0),
            ("read_file", file),
            _plan(1),
            ("edit", file | {"old_string": "price - tax", "new_string": "price + tax"}),
            _plan(2),
            ("run_shell_command", {"command": CHECK, "is_background": False}),
            _plan(3),
        ]

    def answer(self, request):
        self.requests.append(request)
        done = sum(message["role"] == "tool" for message in request["messages"])
        if done >= len(self._steps) or not request.get("tools"):
            return ["The total took the tax off instead of adding it. The test passes now.", _END]
        name, arguments = self._steps[done]
        if name == "edit":
            self.may_edit.wait(300)
        return [fragment(name, json.dumps(arguments), id=f"call_{done}", index=0), _END]


_END = {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}


def _plan(done):
    statuses = ["completed"] * done + ["in_progress"] + ["pending"] * len(PLAN)
    todos = [{"id": str(n), "content": text, "status": statuses[n]} for n, text in enumerate(PLAN)]
    return "todo_write", {"todos": todos}
