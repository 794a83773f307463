"""An MCP server of the older protocol, with no SDK: quick to start, and able to misbehave."""

import json
import os
import signal
import subprocess
import sys
import time

tools = ["about", "big", "die", "hang", "learn", "spawn"]


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def call(name, token):
    if name == "die":
        sys.exit("out of cheese")
    if name == "big":
        return "x" * 5_000_000
    if name == "learn":
        tools.append("get wéather.now")
        send(method="notifications/tools/list_changed")
    if name == "spawn":
        return str(subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"]).pid)
    if name == "hang":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        send(method="notifications/progress", params={"progressToken": token, "progress": 7})
        time.sleep(600)
    about = {"pid": os.getpid(), "cwd": os.path.realpath("."), "args": sys.argv[1:]}
    return json.dumps(about | {"env": {k: v for k, v in os.environ.items() if "PATH" not in k}})


def answer(method, params):
    if method == "initialize":
        return {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {"listChanged": True}},
            "serverInfo": {"name": "plain", "version": "1"},
        }
    if method == "tools/list":  # one to a page
        index = int(params.get("cursor", 0))
        page = {"tools": [{"name": tools[index], "inputSchema": {"type": "object"}}]}
        return page | ({"nextCursor": str(index + 1)} if index + 1 < len(tools) else {})
    if method == "tools/call":
        text = call(params["name"], params["_meta"]["progressToken"])
        return {"content": [{"type": "text", "text": text}]}
    return None


if __name__ == "__main__":
    print("Plain server <b>ready</b>", flush=True)
    while "mute" in sys.argv:
        time.sleep(600)
    for request in map(json.loads, sys.stdin):
        if "id" not in request:
            continue
        if result := answer(request["method"], request.get("params") or {}):
            send(id=request["id"], result=result)
        else:
            send(id=request["id"], error={"code": -32601, "message": "Method not found"})
