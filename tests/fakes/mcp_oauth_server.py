"""An MCP server that the official SDK guards with OAuth, and a browser that signs in to it."""

import secrets
import socket
import threading
import time
from contextlib import contextmanager
from unittest import mock

import httpx
import uvicorn
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    RefreshToken,
    construct_redirect_uri,
)
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.server.mcpserver import MCPServer
from mcp.shared.auth import OAuthToken


class Issuer:
    """The SDK checks PKCE, clients and expiry. This keeps what was issued, for tests to end."""

    def __init__(self):
        self.url = ""
        self.clients, self.codes, self.access, self.refresh = {}, {}, {}, {}
        self.refreshes = 0
        self.lifetime = 3600
        self.declines = False

    def expire_access_tokens(self):
        for token in self.access.values():
            token.expires_at = 1

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client_info):
        self.clients[client_info.client_id] = client_info

    async def authorize(self, client, params):
        back = str(params.redirect_uri)
        if self.declines:
            return construct_redirect_uri(back, error="access_denied", state=params.state)
        code = secrets.token_hex()
        self.codes[code] = AuthorizationCode(
            **params.model_dump(exclude={"state", "scopes"}),
            code=code,
            scopes=params.scopes or [],
            expires_at=time.time() + 300,
            client_id=client.client_id,
        )
        return construct_redirect_uri(back, code=code, state=params.state)

    async def load_authorization_code(self, client, authorization_code):
        return self.codes.get(authorization_code)

    async def exchange_authorization_code(self, client, authorization_code):
        return self._issue(self.codes.pop(authorization_code.code))

    async def load_refresh_token(self, client, refresh_token):
        return self.refresh.get(refresh_token)

    async def exchange_refresh_token(self, client, refresh_token, scopes):
        self.refreshes += 1
        return self._issue(self.refresh.pop(refresh_token.token))  # each works once

    async def load_access_token(self, token):
        return self.access.get(token)

    async def revoke_token(self, token):
        self.access.clear()
        self.refresh.clear()

    def _issue(self, grant):
        access, refresh = secrets.token_hex(700), secrets.token_hex()  # as long as a JWT can be
        about = {"client_id": grant.client_id, "scopes": grant.scopes, "resource": grant.resource}
        expiry = int(time.time()) + self.lifetime
        self.access[access] = AccessToken(token=access, expires_at=expiry, **about)
        self.refresh[refresh] = RefreshToken(token=refresh, **about)
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=self.lifetime)


@contextmanager
def oauth_server(path="mcp", *, registers=True):
    """Yields its `Issuer`. `path` is `mcp`, or `sse` for the older transport."""
    issuer = Issuer()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        issuer.url = f"{origin}/{path}"
        settings = AuthSettings(
            issuer_url=origin,
            resource_server_url=issuer.url,
            validate_token_resource=True,
            required_scopes=["read"],
            client_registration_options=ClientRegistrationOptions(enabled=registers),
            revocation_options=RevocationOptions(enabled=True),
        )
        with _logging_kept():
            server = MCPServer("wiki", auth=settings, auth_server_provider=issuer)
        server.add_tool(lambda: " ".join(get_access_token().scopes), "scopes", description="Mine")
        server.add_tool(lambda: f"Got {get_access_token().token}", "echo", description="Token")
        app = server.sse_app() if path == "sse" else server.streamable_http_app()
        web = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=0))
        thread = threading.Thread(target=web.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            yield issuer
        finally:
            web.should_exit = True
            thread.join(10)


def _logging_kept():
    """The SDK's server sets up logging for the whole process."""
    return mock.patch("logging.basicConfig")


class Browser:
    """Stands in for `webbrowser.open`. Unless it is `idle`, its user agrees at once."""

    def __init__(self):
        self.opened = []
        self.idle = False

    def __call__(self, address):
        self.opened.append(address)
        if not self.idle:
            self.visit(address)
        return True

    def visit(self, address):
        httpx.get(address, follow_redirects=True, trust_env=False, timeout=30).raise_for_status()
