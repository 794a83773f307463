"""A site on loopback, behind a fence: while it is up, this process can connect to nothing else."""

import os
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import httpcore2
import pytest

from plugins.web import addresses

PUBLIC = "203.0.113.7"
"""An address kept for documentation, which stands for the public internet."""


class Site(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages = {}
        """By path: (status, headers, body), or a function from the request's target to that."""
        self.names = {"site.test": [PUBLIC]}
        self.requests = []
        self.dialled = []

    def page(self, path, body, kind="text/html", **headers):
        body = body.encode() if isinstance(body, str) else body
        self.pages[path] = 200, {"Content-Type": kind, **headers}, body

    def redirect(self, path, to):
        self.pages[path] = 302, {"Location": to}, b""

    def handle_error(self, request, client_address):
        """A client that has had enough hangs up."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.headers["Host"], self.path))
        page = self.server.pages.get(urlsplit(self.path).path, (404, {}, b""))
        status, headers, body = page(self.path) if callable(page) else page
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def fenced_site():
    """Names come from `site.names`. Whatever address is dialled, it is the site that answers."""
    real_dial, real_connect = httpcore2.AnyIOBackend.connect_tcp, socket.socket.connect
    real_is_public = addresses.is_public

    async def dial(backend, host, port, **options):
        site.dialled.append(host)
        return await real_dial(backend, *site.server_address, **options)

    def connect(sock, address):
        assert address == site.server_address, f"The fence stopped a connection to {address}"
        return real_connect(sock, address)

    def resolve(host, *arguments, **options):
        if host not in site.names:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [(0, 0, 0, "", (address, 0)) for address in site.names[host]]

    with Site() as site, pytest.MonkeyPatch.context() as patch:
        patch.setattr(httpcore2.AnyIOBackend, "connect_tcp", dial)
        patch.setattr(socket.socket, "connect", connect)
        patch.setattr(socket, "getaddrinfo", resolve)
        patch.setattr(addresses, "is_public", lambda at: str(at) == PUBLIC or real_is_public(at))
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            patch.delenv(name)
        threading.Thread(target=site.serve_forever, args=[0.005], daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()
