"""A stand-in for the Hugging Face hub on loopback, which can refuse, break off and corrupt."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class ModelHub(ThreadingHTTPServer):
    """Like the real one, it redirects to storage whose ETag is not the file's checksum."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}
        self.requests = []
        self.starts = []
        """The offset of each download."""
        self.status_of_unknown = 403
        self.breaks_at = None
        self.bytes_per_connection = None
        self.honours_ranges = True
        self.corrupts = False
        self.shows_login_page = False
        self.storage_url = ""
        """Where large files are kept, if that is another host."""
        self.token = None
        """The one that is valid. Any other is refused, even for a public file."""
        self.needs_token = False
        self.failures = []
        """The status and headers for each of the next requests. None lets one through."""
        self.headers = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def add(self, repo, path, content):
        self.files[f"/{repo}/resolve/main/{path}"] = content

    def close(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that hangs up is part of several tests."""


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self._answer()

    def do_GET(self):
        self.wfile.write(self._answer())

    def _answer(self):
        hub = self.server
        hub.requests.append(self.path)
        hub.headers.append(self.headers)
        if hub.failures and (failure := hub.failures.pop(0)):
            return self._head(*failure)
        sent = self.headers["Authorization"]
        if (sent or hub.needs_token) and sent != f"Bearer {hub.token}":
            return self._head(401, {})
        if hub.shows_login_page:
            return self._head(200, {"Content-Type": "text/html", "ETag": "1"}, b"<html>")
        content = hub.files.get(self.path.removeprefix("/storage"))
        if content is None:
            return self._head(hub.status_of_unknown, {})
        if not self.path.startswith("/storage"):
            checksum = hashlib.sha256(content).hexdigest()
            linked = {"X-Linked-Size": len(content), "X-Linked-ETag": f'"{checksum}"'}
            return self._head(302, {"Location": f"{hub.storage_url}/storage{self.path}", **linked})
        wanted = self.headers.get("Range", "") if hub.honours_ranges else ""
        start = int(wanted.removeprefix("bytes=").rstrip("-") or 0)
        hub.starts.append(start)
        if hub.corrupts:
            content = bytes(len(content))
        self._head(206 if start else 200, {"ETag": "f" * 64}, content[start:])
        return content[start : hub.breaks_at][: hub.bytes_per_connection]

    def _head(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        return body

    def log_message(self, *args):
        pass
