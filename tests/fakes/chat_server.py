"""A scripted OpenAI-compatible chat server on loopback, as strict as the chat templates are."""

import json
import re
import threading
from collections import deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG = object()
"""In a reply: send nothing more until the client hangs up."""
DROP = object()
"""In a reply: break the connection."""


@dataclass
class Refusal:
    status: int
    message: str
    type: str = "invalid_request_error"


def delta(**fields):
    return {"choices": [{"index": 0, "delta": fields}]}


def fragment(name=None, arguments="", **fields):
    """A tool call or part of one. `fields` may hold `id` and `index`."""
    function = {"arguments": arguments} | ({"name": name} if name else {})
    return delta(tool_calls=[{"function": function, **fields}])


class ChatServer:
    """Use it in a `with` block. A request with no reply scripted gets "OK."."""

    def __init__(self, models=("chat-model",), key=None):
        self.models, self.key = list(models), key
        self.context_characters = None
        self.requests = []
        self.hung_up = threading.Event()
        self._replies = deque()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    def reply(self, *parts):
        """Script one reply, of text, chunks, raw bytes, HANG or DROP; or one `Refusal`."""
        self._replies.append(parts)

    def own_answer(self, path, request):
        """What a particular server has beside OpenAI's API: a status and a body, or a stream."""

    def answer(self, request):
        self.requests.append(request)
        if request["model"] not in self.models:
            return [Refusal(404, f"model '{request['model']}' not found")]
        if fault := history_fault(request["messages"]):
            return [Refusal(400, fault)]
        size = len(json.dumps(request["messages"]))
        if self.context_characters and size > self.context_characters:
            return [Refusal(400, "the request is too large", "exceed_context_size_error")]
        return self._replies.popleft() if self._replies else ["OK."]


def history_fault(messages):
    """What Qwen's or Mistral's template would object to, if anything."""
    follows = {
        None: ("system", "user"),
        "system": ("user",),
        "user": ("assistant",),
        "assistant": ("user",),
        "tool": ("assistant",),
    }
    last, unanswered = None, []
    for message in messages:
        role = message["role"]
        if not isinstance(message.get("content"), str):
            return "content must be a string"
        if unanswered:
            if role != "tool" or message["tool_call_id"] != unanswered.pop(0):
                return "each tool call must be followed by its result"
        elif role not in follows[last]:
            return f"unexpected role {role} after {last}"
        for call in message.get("tool_calls", []):
            if not re.fullmatch(r"[A-Za-z0-9]{9}", call["id"]):
                return "a tool call id must be 9 letters or digits"
            if not isinstance(json.loads(call["function"]["arguments"]), dict):
                return "arguments must be a JSON object"
            unanswered.append(call["id"])
        last = role
    if unanswered or last not in ("user", "tool"):
        return "the last role must be user or tool"
    return None


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        if not self._answered_its_own_way(None) and self._admitted("/v1/models"):
            self._send(200, {"data": [{"id": name} for name in self.server.owner.models]})

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self._answered_its_own_way(request) or not self._admitted("/v1/chat/completions"):
            return
        match self.server.owner.answer(request):
            case [Refusal(status, message, kind)]:
                self._send(status, {"error": {"message": message, "type": kind}})
            case parts:
                self._stream([*parts, b"data: [DONE]\n\n"], "text/event-stream")

    def log_message(self, *_):
        pass

    def _answered_its_own_way(self, request):
        answer = self.server.owner.own_answer(self.path.partition("?")[0], request)
        if isinstance(answer, tuple):
            self._send(*answer)
        elif answer:
            self._stream(answer, "application/x-ndjson")
        return bool(answer)

    def _admitted(self, path):
        key = self.server.owner.key
        if self.path != path:
            self._send(404, {"error": "no such page"})
        elif key and self.headers["Authorization"] != f"Bearer {key}":
            self._send(401, {"error": {"message": "Invalid API key"}})
        else:
            return True
        return False

    def _send(self, status, body):
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def _stream(self, parts, kind):
        self.close_connection = True
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for part in [*parts, b""]:
            if part is HANG:
                self.rfile.read(1)
                self.server.owner.hung_up.set()
            if part is HANG or part is DROP:
                return
            data = part
            if not isinstance(part, bytes):
                chunk = delta(content=part) if isinstance(part, str) else part
                data = f"data: {json.dumps(chunk, ensure_ascii=False)}\n\n".encode()
            try:
                self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
            except ConnectionError:
                return
