"""A coding agent that speaks the protocol by hand, and does what each line of a task names.

It appends every message that it gets, and each process id, to the file in $LOG.
"""

import json
import os
import queue
import subprocess
import sys
import threading
import time

MODE = "".join(sys.argv[1:2])
OPTIONS = [
    {"optionId": kind, "name": kind, "kind": kind}
    for kind in ("allow_always", "allow_once", "reject_always", "reject_once")
]
answers, interrupted, session = queue.Queue(), threading.Event(), {}


def log(record):
    with open(os.environ["LOG"], "a") as file:  # noqa: PTH123
        file.write(json.dumps(record) + "\n")


def send(**message):
    os.write(1, json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")


def update(kind, /, **fields):
    news = {"sessionUpdate": kind, **fields}
    send(method="session/update", params={"sessionId": session["id"], "update": news})


def say(text):
    for at in range(0, len(text), 7):
        update("agent_message_chunk", content={"type": "text", "text": text[at : at + 7]})


def plan(*statuses):
    steps = zip(("Find the fault", "Fix the sum"), statuses, strict=True)
    update("plan", entries=[{"content": c, "status": s, "priority": "high"} for c, s in steps])


def is_allowed(step, options=OPTIONS):
    update("tool_call", **step)
    asked = {"sessionId": session["id"], "toolCall": {"toolCallId": step["toolCallId"]}}
    send(id=1, method="session/request_permission", params=asked | {"options": options})
    allowed = answers.get().get("optionId", "").startswith("allow")
    status = "completed" if allowed else "failed"
    update("tool_call_update", toolCallId=step["toolCallId"], status=status)
    return allowed


def fix(_):
    plan("completed", "in_progress")
    path = os.path.join(session["cwd"], "cart.py")  # noqa: PTH118
    diff = {"type": "diff", "path": path, "oldText": "a - b\n", "newText": "a + b\n"}
    if is_allowed({"toolCallId": "e", "title": f"Edit {path}", "kind": "edit", "content": [diff]}):
        with open(path, "w") as file:  # noqa: PTH123
            file.write(diff["newText"])
        plan("completed", "completed")
        say("## Summary\nDone! The **sum** in `cart.py` is right now. All tests pass.")


def repair(_):
    """For the README's picture."""
    plan("completed", "in_progress")
    before = "def total(prices):\n    return sum(prices)\n"
    after = before.replace("sum(prices)", "round(sum(prices), 2)")
    diff = {"type": "diff", "path": "cart.py", "oldText": before, "newText": after}
    is_allowed({"toolCallId": "e", "title": "Edit cart.py", "kind": "edit", "content": [diff]})


def run(command, options=OPTIONS):
    step = {"toolCallId": command, "title": "Look around", "kind": "execute"}
    is_allowed(step | {"rawInput": {"command": command}}, options)


def wait(_):
    plan("in_progress", "pending")
    interrupted.wait()


def spawn(_):
    for apart in (False, True):
        log({"pid": subprocess.Popen(["sleep", "300"], start_new_session=apart).pid})
    plan("in_progress", "pending")


def crash(words):
    print(words.replace("$KEY", os.environ.get("KEY", "")), file=sys.stderr, flush=True)
    os._exit(3)


def write(path):
    params = {"sessionId": session["id"], "path": path, "content": "x"}
    send(id=2, method="fs/write_text_file", params=params)
    answers.get()


DEEDS = {
    "fix": fix,
    "repair": repair,
    "run": run,
    "always": lambda command: run(command, OPTIONS[::2]),
    "wait": wait,
    "think": lambda _: interrupted.wait(),
    "hang": lambda _: time.sleep(300),
    "spawn": spawn,
    "crash": crash,
    "write": write,
    "say": lambda words: say(words.replace("$KEY", os.environ.get("KEY", ""))),
}


def take_turn(number, text):
    for line in text.partition("\n\n")[0].splitlines():
        verb, _, rest = line.partition(" ")
        if verb == "fail":
            return send(id=number, error={"code": -32603, "message": rest})
        if verb == "end":
            return send(id=number, result={"stopReason": rest})
        DEEDS.get(verb, say)(rest)
    reason = "cancelled" if interrupted.is_set() else "end_turn"
    return send(id=number, result={"stopReason": reason})


def answer(method, number, params):
    if method == "initialize" and MODE != "silent":
        ways = [{"id": "cli", "name": "Log in", "description": "Run `bob login`"}]
        able = {"loadSession": MODE == "resumes"}
        about = {"protocolVersion": 1, "agentCapabilities": able, "authMethods": ways}
        send(id=number, result=about)
    elif method == "session/new" and MODE == "signed-out":
        send(id=number, error={"code": -32000, "message": "Authentication required"})
    elif method in ("session/new", "session/load"):
        session.update(id=params.get("sessionId", f"s{os.getpid()}"), cwd=params["cwd"])
        if method == "session/load":
            say("Words from an earlier turn.")
        send(id=number, result={"sessionId": session["id"]})
    elif method == "session/prompt":
        interrupted.clear()
        text = params["prompt"][0]["text"]
        threading.Thread(target=take_turn, args=(number, text), daemon=True).start()
    elif method == "session/cancel":
        interrupted.set()


log({"pid": os.getpid(), "cwd": os.getcwd()})  # noqa: PTH109
print("A banner that is no message", flush=True)
for message in map(json.loads, sys.stdin):
    log(message)
    if "method" in message:
        answer(message["method"], message.get("id"), message["params"])
    else:
        answers.put((message.get("result") or {}).get("outcome", {}))
