"""The SDK's OAuth client, with its tokens in the keyring. Imports the SDK."""

import contextlib
from collections.abc import Awaitable, Callable, Iterator
from typing import Any
from urllib.parse import urlsplit

import httpx2
from mcp.client.oauth import (
    AuthorizationRequiredError,
    Challenge,
    InMemoryOAuthStore,
    OAuthApp,
    OAuthError,
    PreRegistrationRequiredError,
    StoredTokens,
    StoreKey,
    UserAuth,
    authorize_in_browser,
)

from meanwhile.system import keys, network
from meanwhile.system.masking import register_secret
from meanwhile.system.threads import in_thread
from meanwhile.tools.results import cut
from meanwhile.tools.servers.credentials import KeyringText
from meanwhile.tools.servers.jsonc import ServerError

SIGN_IN_TIMEOUT = 300.0


class _KeyringStore(InMemoryOAuthStore):
    """Tokens go to the keyring. The rest is a sign-in under way, which ends with this process."""

    def __init__(self, url: str, tokens: KeyringText) -> None:
        super().__init__()
        self._url, self._tokens = url, tokens

    async def get(self, key: StoreKey) -> str | None:
        if key.kind != "tokens":
            return await super().get(key)
        stored = await in_thread(self._tokens.read)
        _register_secrets(stored)
        return self._if_ours(stored)

    async def compare_and_set(
        self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None
    ) -> bool:
        if key.kind != "tokens":
            return await super().compare_and_set(key, expected, value, ttl)
        _register_secrets(value)
        matches = False

        def change(stored: str) -> str:
            nonlocal matches
            matches = self._if_ours(stored) == expected
            return (value or "") if matches else stored

        await in_thread(self._tokens.update, change)
        return matches

    def _if_ours(self, stored: str) -> str | None:
        """Tokens for the address that the server had before an edit are never sent to this one."""
        record = _parse(stored)
        return stored if record and record.context.server_url == self._url else None


def http_client(url: str, **options: Any) -> httpx2.AsyncClient:
    """One that uses no proxy for a server on this computer."""
    is_remote = not keys.is_loopback(urlsplit(url).hostname or "")
    try:
        return httpx2.AsyncClient(trust_env=is_remote, **options)
    except (OSError, ValueError, httpx2.InvalidURL) as error:  # its text may quote a password
        raise ServerError(f"It cannot be reached. {network.BAD_SETTINGS}") from error


def user_auth(url: str, tokens: KeyringText) -> UserAuth:
    """It sends and refreshes the tokens. It has no handler, so it never opens a browser."""
    store = _KeyringStore(url, tokens)
    app = OAuthApp("Meanwhile", store=store, http_client_factory=lambda: http_client(url))
    return app.auth(url, user_id="local")


async def sign_in(
    url: str,
    tokens: KeyringText,
    challenge: Challenge | None,
    open_page: Callable[[str], Awaitable[object]],
) -> None:
    with _explained():
        auth = user_auth(url, tokens)
        await authorize_in_browser(auth, challenge, open_url=open_page, timeout=SIGN_IN_TIMEOUT)


async def sign_out(tokens: KeyringText) -> None:
    """Deletes the tokens, and asks their issuer to revoke them."""
    if record := _parse(await in_thread(tokens.read)):
        with _explained():
            await user_auth(record.context.server_url, tokens).delete_tokens()


def oauth_error_in(error: BaseException | None) -> OAuthError | None:
    """The SDK's transports wrap it in an error of their own."""
    while error is not None and not isinstance(error, OAuthError):
        error = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__
    return error


def asks_for_sign_in(error: BaseException) -> bool:
    return isinstance(oauth_error_in(error), AuthorizationRequiredError)


def explain(error: OAuthError) -> str:
    if isinstance(error.__cause__, ServerError):  # the keyring's
        return str(error.__cause__)
    if isinstance(error, PreRegistrationRequiredError):
        return 'It lets only apps that it knows sign in. Put a token of yours in "headers".'
    if error.reason == "insecure_server_url":
        return 'Its tokens would travel unencrypted. Use https:// in "url".'
    if error.reason == "access_denied":
        return "The sign-in was declined."
    return cut(f"The sign-in failed. {str(error).rstrip('.')}.", 500)


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OAuthError as error:
        raise ServerError(explain(error)) from error


def _parse(stored: str) -> StoredTokens | None:
    try:
        return StoredTokens.model_validate_json(stored)
    except ValueError:  # there are none, or a crash cut the writing short
        return None


def _register_secrets(stored: str | None) -> None:
    if (record := _parse(stored or "")) and (tokens := record.tokens):
        client_secret = tokens.client.client_secret if tokens.client else None
        for secret in filter(None, (tokens.access_token, tokens.refresh_token, client_secret)):
            register_secret(secret)
