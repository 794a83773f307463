"""JSON requests to a model server, and its streamed answers."""

import asyncio
import contextlib
import json
from collections.abc import AsyncGenerator, AsyncIterator
from typing import Any

import httpx2

from meanwhile.system import network

Json = dict[str, Any]

CONNECT_SECONDS = 5
SILENCE_SECONDS = 300
"""A first request may have to wait for the model to load."""
RETRY_SECONDS = (0.5, 2, 6)
LONGEST_WAIT_SECONDS = 30
_BUSY = (429, 529)


class UnreachableError(Exception):
    """The server is not there, or went away."""

    def __init__(self, cause: str, advice: str | None = None) -> None:
        super().__init__(cause)
        self.advice = advice


class RefusedError(Exception):
    """The server answered with an error. `status` is 200 for one in mid-stream."""

    def __init__(self, status: int, body: Any) -> None:
        detail = body.get("error", body) if isinstance(body, dict) else body
        kind = ""
        if isinstance(detail, dict):
            kind = f"{detail.get('type') or ''} {detail.get('code') or ''}"
            detail = detail.get("message") or detail.get("detail") or detail
        super().__init__(" ".join(str(detail).split())[:400])
        self.status = status
        self.clues = f"{kind} {self}".lower()


class Transport:
    """Sends JSON to one server, and waits a little if that is busy."""

    def __init__(self, url: str, key: str | None, headers: dict[str, str] | None = None) -> None:
        self._url = url
        # An idle connection is not kept, because the server may close it just as we use it.
        limits = httpx2.Limits(max_keepalive_connections=0)
        verify = httpx2.URL(url).scheme == "https"  # loading certificates blocks
        try:
            self._client = httpx2.AsyncClient(
                base_url=url,
                headers={"Authorization": f"Bearer {key}"} if key else headers,
                timeout=httpx2.Timeout(SILENCE_SECONDS, connect=CONNECT_SECONDS),
                limits=limits,
                # Naming the transport rules out proxies.
                transport=None
                if network.may_use_proxy(url)
                else httpx2.AsyncHTTPTransport(verify=verify, limits=limits),
            )
        except (OSError, ValueError, httpx2.InvalidURL) as error:
            raise UnreachableError(str(error), network.BAD_SETTINGS) from error

    async def fetch(self, path: str, body: Json | None = None) -> Json:
        """POST `body`, or GET if there is none."""
        async with self._open(path, body) as response:
            return _checked(await response.aread())

    async def stream(self, path: str, body: Json) -> AsyncGenerator[Json, None]:
        """The server's events. Closing the generator hangs up, which stops the model."""
        async with self._open(path, {**body, "stream": True}) as response:
            kind = response.headers.get("content-type", "")
            if "application/json" in kind:  # it does not stream
                yield _checked(await response.aread())
                return
            rest = b""
            # Not `aiter_lines`, which also splits at Unicode separators inside the JSON.
            async for received in response.aiter_bytes():
                *lines, rest = (rest + received).split(b"\n")
                for line in lines:
                    field, _, value = line.partition(b":")
                    if "ndjson" in kind:  # each line is an event
                        field, value = b"data", line
                    if value.strip() == b"[DONE]":
                        return
                    if field == b"error":
                        raise RefusedError(200, _decoded(value))
                    if field == b"data" and value.strip():
                        yield _checked(value)

    async def aclose(self) -> None:
        await self._client.aclose()

    @contextlib.asynccontextmanager
    async def _open(self, path: str, body: Json | None) -> AsyncIterator[httpx2.Response]:
        try:
            for pause in (*RETRY_SECONDS, None):
                async with self._client.stream(
                    "GET" if body is None else "POST",
                    path,
                    content=None if body is None else _encoded(body),
                    headers={"Content-Type": "application/json"},
                ) as response:
                    if response.is_success:
                        yield response
                        return
                    refusal = RefusedError(response.status_code, _decoded(await response.aread()))
                wait = network.retry_after(response.headers) or 0
                may_pass = refusal.status in _BUSY and "insufficient_quota" not in refusal.clues
                if not may_pass or pause is None or wait > LONGEST_WAIT_SECONDS:
                    raise refusal
                await asyncio.sleep(max(wait, pause))
        except httpx2.RequestError as error:
            cause = str(error) or type(error).__name__
            raise UnreachableError(cause, network.advice(error, self._url)) from error


def _encoded(body: Json) -> bytes:
    # Half a surrogate pair, as a file name may hold, becomes "?".
    return json.dumps(body, ensure_ascii=False).encode(errors="replace")


def _decoded(data: bytes) -> Any:
    try:
        return json.loads(data)
    except ValueError:
        return data.decode(errors="replace")


def _checked(data: bytes) -> Json:
    body = _decoded(data)
    if not isinstance(body, dict) or body.get("error") or body.get("object") == "error":
        raise RefusedError(200, body)
    return body
