"""Files from the Hugging Face hub, or from the mirror that HF_ENDPOINT names.

huggingface_hub's own download discards a partial file when it fails and cannot be cancelled, so
that library supplies only the address, the headers and the settings.
"""

import hashlib
import re
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path, PurePosixPath

import httpx
from huggingface_hub import constants, hf_hub_url, try_to_load_from_cache
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

from meanwhile.engines.models.manifest import sha256
from meanwhile.engines.models.progress import Progress

_REFUSALS = (401, 403, 404, 410, 451)
_CONNECT_SECONDS = 10
_TRIES_WITHOUT_PROGRESS = 3
_RETRY_SECONDS = 0.5


class RefusedError(Exception):
    """The hub answered that it will not serve this file. Another model may do."""


class UnavailableError(Exception):
    """The hub could not be asked, or failed. The same file may work later."""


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


def connect() -> httpx.Client:
    if constants.HF_HUB_OFFLINE:
        raise UnavailableError("HF_HUB_OFFLINE is set, which forbids downloads")
    try:
        return httpx.Client(
            headers={**build_hf_headers(library_name="meanwhile"), "accept-encoding": "identity"},
            timeout=httpx.Timeout(constants.HF_HUB_DOWNLOAD_TIMEOUT, connect=_CONNECT_SECONDS),
            follow_redirects=True,
        )
    except (ImportError, OSError, ValueError, httpx.InvalidURL) as error:
        raise UnavailableError(f"the proxy or certificate settings are wrong ({error})") from error


def describe(client: httpx.Client, repo: str, path: str) -> RemoteFile:
    try:
        response = client.head(hf_hub_url(repo, path), follow_redirects=False)
        for _ in range(client.max_redirects):
            # Stop short of the storage server: only the hub knows a file's checksum.
            if response.next_request is None or "x-linked-size" in response.headers:
                break
            response = client.send(response.next_request, follow_redirects=False)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise _unreachable(error) from error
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


def download(client: httpx.Client, file: RemoteFile, target: Path, progress: Progress) -> None:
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


def _complete(client: httpx.Client, file: RemoteFile, target: Path, progress: Progress) -> None:
    target.touch()
    furthest, failures = size_of(target), 0
    while size_of(target) < file.size:
        try:
            _append(client, file, target, progress)
        except UnavailableError:
            failures = 0 if size_of(target) > furthest else failures + 1
            furthest = max(furthest, size_of(target))
            if failures == _TRIES_WITHOUT_PROGRESS:
                raise
            progress.pause(_RETRY_SECONDS * failures)


def _append(client: httpx.Client, file: RemoteFile, target: Path, progress: Progress) -> None:
    start = size_of(target)
    headers = {"range": f"bytes={start}-"} if start else {}
    try:
        with client.stream("GET", hf_hub_url(file.repo, file.path), headers=headers) as response:
            _check_status(response)
            resumes = response.status_code == HTTPStatus.PARTIAL_CONTENT
            if not resumes:
                progress.advance(-start)
            with target.open("ab" if resumes else "wb") as output:
                for chunk in response.iter_bytes():
                    output.write(chunk)
                    progress.advance(len(chunk))
    except httpx.HTTPError as error:
        raise _unreachable(error) from error
    if size_of(target) < file.size:
        raise UnavailableError(f"{constants.ENDPOINT} sent only part of {file.name}")


def _own_content_type(response: httpx.Response) -> str:
    return "" if response.is_redirect else str(response.headers.get("content-type", ""))


def _check_status(response: httpx.Response) -> None:
    status = f"HTTP {response.status_code}"
    if response.status_code in _REFUSALS:
        raise RefusedError(status)
    if response.is_error:
        raise UnavailableError(f"{constants.ENDPOINT} is not working just now ({status})")


def _unreachable(error: Exception) -> UnavailableError:
    cause = str(error) or type(error).__name__
    return UnavailableError(f"there is no network connection to {constants.ENDPOINT} ({cause})")
