"""Files from the Hugging Face hub, or from the mirror that HF_ENDPOINT names.

huggingface_hub's own download discards a partial file when it fails and cannot be cancelled, and
its headers report on the user's environment. So it supplies only addresses, the token and settings.
"""

import hashlib
import math
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path, PurePosixPath

import httpx2
from huggingface_hub import constants, get_token, hf_hub_url, try_to_load_from_cache
from huggingface_hub.utils import parse_ratelimit_headers  # type: ignore[attr-defined]

from meanwhile.engines.models.manifest import sha256
from meanwhile.engines.models.progress import Progress
from meanwhile.system import keys, network

_REFUSALS = (401, 403, 404, 410, 451)
_CONNECT_SECONDS = 10
_TRIES_WITHOUT_PROGRESS = 3
_RETRY_SECONDS = 0.5
_LONGEST_WAIT_SECONDS = 60


class RefusedError(Exception):
    """The hub answered that it will not serve this file. Another model may do."""


class UnavailableError(Exception):
    """The hub could not be asked, or failed. The same file may work later."""

    def __init__(self, cause: str, advice: str | None = None, wait: float = 0) -> None:
        super().__init__(cause)
        self.advice = advice or "Check the connection."
        self.wait = wait
        """The seconds that the hub asked us to wait."""


class _BusyError(UnavailableError):
    """The hub is there, but is failing or limits our requests."""


@dataclass(frozen=True)
class RemoteFile:
    repo: str
    path: str
    size: int
    etag: str

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name

    @property
    def partial_name(self) -> str:
        """Differs between versions of the file, so that their parts are never joined."""
        return f"{self.name}.{hashlib.sha256(self.etag.encode()).hexdigest()[:12]}"

    def matches(self, path: Path) -> bool:
        if path.stat().st_size != self.size:
            return False
        # A large file's tag is its SHA-256.
        return not re.fullmatch("[0-9a-f]{64}", self.etag) or sha256(path) == self.etag


def connect() -> httpx2.Client:
    if constants.HF_HUB_OFFLINE:
        raise UnavailableError("HF_HUB_OFFLINE is set, which forbids downloads", "Unset it.")
    headers = {"user-agent": "meanwhile", "accept-encoding": "identity"}
    token = None if constants.HF_HUB_DISABLE_IMPLICIT_TOKEN else get_token()
    if token and token.isascii():
        headers["authorization"] = f"Bearer {token}"
    try:
        return httpx2.Client(
            headers=headers,
            timeout=httpx2.Timeout(constants.HF_HUB_DOWNLOAD_TIMEOUT, connect=_CONNECT_SECONDS),
            follow_redirects=True,
        )
    except (OSError, ValueError, httpx2.InvalidURL) as error:
        raise UnavailableError(
            f"the proxy or certificate settings are wrong ({error})", network.BAD_SETTINGS
        ) from error


def describe(
    client: httpx2.Client, repo: str, path: str, pause: Callable[[float], None] = time.sleep
) -> RemoteFile:
    failures = 0
    while True:
        try:
            return _describe(client, repo, path)
        except _BusyError as error:
            failures += 1
            pause(_seconds_before_retry(error, failures))


def _head(client: httpx2.Client, url: str) -> httpx2.Response:
    try:
        response = client.head(url, follow_redirects=False)
        for _ in range(client.max_redirects):
            # Stop short of the storage server: only the hub knows a file's checksum.
            if response.next_request is None or "x-linked-size" in response.headers:
                break
            response = client.send(response.next_request, follow_redirects=False)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise _unreachable(error, url) from error
    if response.status_code == HTTPStatus.UNAUTHORIZED and "authorization" in client.headers:
        del client.headers["authorization"]  # a stale token is refused even for public files
        return _head(client, url)
    return response


def _describe(client: httpx2.Client, repo: str, path: str) -> RemoteFile:
    response = _head(client, hf_hub_url(repo, path))
    _check_status(response)
    size = response.headers.get("x-linked-size") or response.headers.get("content-length", "")
    etag = response.headers.get("x-linked-etag") or response.headers.get("etag")
    if not etag or not size.isdecimal() or "text/html" in _own_content_type(response):
        raise UnavailableError(
            f"{constants.ENDPOINT} did not answer as a model hub does; the network may need a login"
        )
    return RemoteFile(repo, path, int(size), etag.removeprefix("W/").strip('"'))


def find_in_hub_cache(file: RemoteFile) -> Path | None:
    """A good copy that another program has downloaded. It is only ever read."""
    found = try_to_load_from_cache(file.repo, file.path)
    return Path(found) if isinstance(found, str) and file.matches(Path(found)) else None


def download(client: httpx2.Client, file: RemoteFile, target: Path, progress: Progress) -> None:
    """Complete `target`, keeping what it already holds unless that turns out to be wrong."""
    was_resumed = size_of(target) > 0
    _complete(client, file, target, progress)
    if file.matches(target):
        return
    progress.advance(-size_of(target))
    target.unlink()
    if not was_resumed:
        raise UnavailableError(f"{file.name} arrived damaged")
    download(client, file, target, progress)


def size_of(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _complete(client: httpx2.Client, file: RemoteFile, target: Path, progress: Progress) -> None:
    target.touch()
    furthest, failures = size_of(target), 0
    while size_of(target) < file.size:
        try:
            _append(client, file, target, progress)
        except UnavailableError as error:
            failures = 0 if size_of(target) > furthest else failures + 1
            furthest = max(furthest, size_of(target))
            progress.pause(_seconds_before_retry(error, failures))


def _seconds_before_retry(error: UnavailableError, failures: int) -> float:
    if failures == _TRIES_WITHOUT_PROGRESS or error.wait > _LONGEST_WAIT_SECONDS:
        raise error
    return max(error.wait, _RETRY_SECONDS * failures)


def _append(client: httpx2.Client, file: RemoteFile, target: Path, progress: Progress) -> None:
    start = size_of(target)
    headers = {"range": f"bytes={start}-"} if start else {}
    try:
        with client.stream("GET", hf_hub_url(file.repo, file.path), headers=headers) as response:
            _check_storage(response)
            _check_status(response)
            resumes = response.status_code == HTTPStatus.PARTIAL_CONTENT
            if not resumes:
                progress.advance(-start)
            with target.open("ab" if resumes else "wb") as output:
                for chunk in response.iter_bytes():
                    output.write(chunk)
                    progress.advance(len(chunk))
    except httpx2.RequestError as error:
        raise _unreachable(error, str(error.request.url)) from error
    if size_of(target) < file.size:
        raise UnavailableError(f"{constants.ENDPOINT} sent only part of {file.name}")


def _own_content_type(response: httpx2.Response) -> str:
    return "" if response.is_redirect else str(response.headers.get("content-type", ""))


def _check_status(response: httpx2.Response) -> None:
    status = f"HTTP {response.status_code}"
    if response.status_code in _REFUSALS:
        raise RefusedError(status)
    wait = network.retry_after(response.headers) or 0
    if response.status_code == HTTPStatus.TOO_MANY_REQUESTS:
        limit = parse_ratelimit_headers(response.headers)
        wait = wait or (limit.reset_in_seconds if limit else 0)
        raise _BusyError(
            f"{constants.ENDPOINT} has had too many requests from this network ({status})",
            f"Wait {math.ceil(wait / 60) or 5} min, or log in with `hf auth login`.",
            wait,
        )
    if response.is_error:
        cause = f"{constants.ENDPOINT} is not working just now ({status})"
        raise _BusyError(cause, "Wait a few minutes.", wait)


def _check_storage(response: httpx2.Response) -> None:
    """The hub has just offered this file, so a refusal from another host is a firewall's."""
    is_page = response.is_success and "text/html" in _own_content_type(response)
    if not _is_hub(str(response.url)) and (is_page or response.status_code in _REFUSALS):
        answer = "a web page" if is_page else f"HTTP {response.status_code}"
        raise _blocked(str(response.url), answer)


def _is_hub(url: str) -> bool:
    return httpx2.URL(url).netloc == httpx2.URL(constants.ENDPOINT).netloc


def _blocked(url: str, cause: str, advice: str | None = None) -> UnavailableError:
    host = keys.host_of(url)
    return UnavailableError(
        f"the hub keeps this file at {host}, which is blocked or down ({cause})",
        advice or f"Have the firewall allow {host}, or set HF_ENDPOINT to a mirror.",
    )


def _unreachable(error: Exception, url: str) -> UnavailableError:
    cause, advice = str(error) or type(error).__name__, network.advice(error, url)
    could_not_connect = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)
    if isinstance(error, could_not_connect) and not _is_hub(url):
        return _blocked(url, cause, advice)
    if advice:
        return UnavailableError(f"{constants.ENDPOINT} could not be reached ({cause})", advice)
    return UnavailableError(f"there is no network connection to {constants.ENDPOINT} ({cause})")
