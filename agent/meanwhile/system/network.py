"""What to tell the user when a connection fails, and how long a busy server wants us to wait."""

import ssl
import time
import urllib.request
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from urllib.parse import urlsplit

from meanwhile.system.keys import is_loopback

UNTRUSTED = (
    "Its certificate is not trusted. Check the date and the address. If your network inspects "
    "encrypted traffic, add its certificate to the system's, or name it in SSL_CERT_FILE."
)
PROXY_FAILED = "A proxy is in use. Check its address and login, and that it allows this host."
BAD_SETTINGS = "Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE."


def advice(error: BaseException, url: str) -> str | None:
    """The remedy, if a certificate or a proxy may be why `url` could not be reached."""
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return UNTRUSTED
        cause = cause.__cause__ or cause.__context__
    return PROXY_FAILED if _has_proxy(url) else None


def may_use_proxy(url: str) -> bool:
    """A proxy could read an unencrypted request, and cannot reach this computer."""
    parts = urlsplit(url)
    return parts.scheme in ("https", "wss") and not is_loopback(parts.hostname or "")


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a Retry-After header asks for."""
    value = headers.get("retry-after", "").strip()
    if value.replace(".", "", 1).isdecimal():
        return float(value)
    date = parsedate_tz(value)
    return max(0, mktime_tz(date) - time.time()) if date else None


def _has_proxy(url: str) -> bool:
    is_set = urllib.request.getproxies().keys() & {"https", "all"}
    host = urlsplit(url).hostname or ""
    return bool(is_set) and may_use_proxy(url) and not urllib.request.proxy_bypass(host)
