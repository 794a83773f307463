"""Fetches a page within limits, and only from an address that was checked."""

import asyncio
import re
import urllib.request
import zlib
from dataclasses import dataclass

import httpx2

from meanwhile import MeanwhileError

from .addresses import public_addresses

MAX_BYTES = 2_000_000
MAX_REDIRECTS = 5
SECONDS = 20
CONNECT_SECONDS = 5
HEADERS = {"User-Agent": "Meanwhile", "Accept": "text/html, text/*", "Accept-Encoding": "gzip"}
TEXT_TYPES = re.compile(r"text/|application/([\w.-]+\+)?(xml|json)\b")


@dataclass(frozen=True)
class Page:
    """A fetched page, not yet decoded."""

    body: bytes
    is_html: bool
    charset: str | None


async def fetch(address: str) -> Page:
    address = re.sub(r"(?i) slash ", "/", re.sub(r"(?i) dot ", ".", address.strip()))
    has_scheme = re.match(r"(?i)[a-z][a-z+-]*:(?!\d)", address)
    try:
        url = httpx2.URL(address if has_scheme else f"https://{address}")
        async with asyncio.timeout(SECONDS):
            for _ in range(MAX_REDIRECTS + 1):
                answer = await _visit(url)
                if isinstance(answer, Page):
                    return answer
                url = url.join(answer)
    except (httpx2.InvalidURL, UnicodeError):
        raise MeanwhileError("That is not a web address. Give one like example.com.") from None
    except TimeoutError:
        raise MeanwhileError(f"The page took more than {SECONDS} seconds to load.") from None
    except httpx2.ProxyError as error:
        raise MeanwhileError(f"The proxy refused to reach the page: {error}.") from None
    except (httpx2.HTTPError, zlib.error, ValueError) as error:
        raise MeanwhileError(f"I could not load the page: {str(error) or 'no answer'}.") from None
    raise MeanwhileError(f"The page redirects more than {MAX_REDIRECTS} times.")


async def _visit(url: httpx2.URL) -> Page | str:
    """The page, or where it redirects to."""
    if url.scheme not in ("http", "https"):
        raise MeanwhileError("I read only http and https pages.")
    host = url.raw_host.decode("ascii")
    if not re.fullmatch(r"[\w.:-]+", host) or not 0 < (url.port or 80) < 2**16:
        raise httpx2.InvalidURL(host)
    *others, last = await public_addresses(host)
    for address in others:
        try:
            return await _get(url, str(address))
        except (httpx2.ConnectError, httpx2.ConnectTimeout):
            continue
    return await _get(url, str(last))


async def _get(url: httpx2.URL, address: str) -> Page | str:
    request = httpx2.Request(
        "GET",
        url.copy_with(host=address, userinfo=b""),
        headers=HEADERS | {"Host": url.netloc.decode("ascii")},
        extensions={
            "sni_hostname": url.raw_host.decode("ascii"),  # the certificate must be for the name
            "timeout": {"connect": CONNECT_SECONDS},
        },
    )
    # A bare transport follows no redirect.
    try:
        transport = httpx2.AsyncHTTPTransport(proxy=_proxy_for(url))
    except OSError:
        raise MeanwhileError("I cannot read the certificates in SSL_CERT_FILE.") from None
    async with transport:
        response = await transport.handle_async_request(request)
        if response.has_redirect_location:
            return response.headers["location"]
        if not response.is_success:
            raise MeanwhileError(f"The site answered with error {response.status_code}.")
        kind = response.headers.get("content-type", "text/html").lower()
        if not TEXT_TYPES.match(kind):
            raise MeanwhileError("That address is a file, not a page of text. I can open the link.")
        return Page(await _body(response), "html" in kind, response.charset_encoding)


def _proxy_for(url: httpx2.URL) -> str | None:
    """Only a tunnel goes to the checked address: for plain HTTP a proxy looks the name up again."""
    proxies = urllib.request.getproxies()
    proxy = proxies.get("https") or proxies.get("all")
    if not proxy or url.scheme != "https" or urllib.request.proxy_bypass(url.host):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


async def _body(response: httpx2.Response) -> bytes:
    """httpx2 would unpack without a limit, and a small download can unpack to gigabytes."""
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += chunk
        if len(body) >= MAX_BYTES:
            break
    if response.headers.get("content-encoding", "identity").lower() == "identity":
        return bytes(body[:MAX_BYTES])
    return zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(body, MAX_BYTES)
