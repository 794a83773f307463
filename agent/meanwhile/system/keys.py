"""Keys for model services: in the system keyring, one for each host, or in the environment.

The functions that use the keyring block, and may wait for the user to unlock it.
"""

import ipaddress
import logging
import os
import re
from urllib.parse import SplitResult, parse_qs, urlsplit

from meanwhile.system.credentials import is_secret
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.masking import register_secret

log = logging.getLogger(__name__)

_VENDORS = {
    "OPENAI_API_KEY": (r"(\w+\.)?api\.openai\.com", "OPENAI_BASE_URL"),
    "AZURE_OPENAI_API_KEY": (
        r".+\.(openai|cognitiveservices|ai)\.azure\.(com|us|cn)",
        "AZURE_OPENAI_ENDPOINT",
    ),
    "GEMINI_API_KEY": (r"generativelanguage\.googleapis\.com", "GOOGLE_GEMINI_BASE_URL"),
    "ANTHROPIC_API_KEY": (r"api\.anthropic\.com", "ANTHROPIC_BASE_URL"),
}
"""Each key's own hosts, and the variable in which its vendor's SDK names another server."""
KEY_VARIABLES = tuple(_VENDORS)
"""No child process may inherit these."""
TOKEN_VARIABLE = "MEANWHILE_SERVE_TOKEN"
"""The remote frontends' token, which no child process may inherit either."""

_SHORTEST_REAL_KEY = 12
"""Servers that need no key are given words such as "none" or "ollama"."""
_SERVICE = "Meanwhile"
_USUAL_PORTS = {"https": 443, "wss": 443, "http": 80, "ws": 80}
KEY_PARAMETERS = {"key", "api-key", "api_key", "access_token", "token"}


def find_key(url: str, env_name: str | None) -> str | None:
    """The key stored for this host, or else the variable's, if that is meant for this host."""
    key = _stored_key(url)
    if not key and env_name and is_meant_for(url, env_name):
        key = os.environ.get(env_name, "").strip() or None
    if key and len(key) >= _SHORTEST_REAL_KEY:
        register_secret(key)
    return key


def is_meant_for(url: str, env_name: str) -> bool:
    """A vendor's key is often set for other programs, so it must not go to just any server."""
    (hosts, address_variable), host = _VENDORS[env_name], _split(url).hostname or ""
    if is_loopback(host) or re.fullmatch(hosts, host):
        return True
    try:
        return host_of(os.environ.get(address_variable, "")) == host_of(url)
    except MeanwhileError:
        return False


def variables_for(url: str, env_name: str) -> str:
    """What the user has to set for this host to get a key from the environment."""
    if is_meant_for(url, env_name):
        return env_name
    return f"{env_name} with {_VENDORS[env_name][1]}=https://{host_of(url)}"


def register_environment() -> None:
    """A plugin's secret may be in a variable, which any other plugin or command can print."""
    for name, value in os.environ.items():
        if name.startswith("MEANWHILE_") and is_secret(name, value):
            register_secret(value)


def has_stored_key(url: str) -> bool:
    return _stored_key(url) is not None


def store_key(url: str, key: str) -> None:
    key = key.strip()
    if not key:
        raise MeanwhileError("The key is empty. Enter it again.")
    check_key(url, key)
    host = host_of(url)
    import keyring

    try:
        keyring.set_password(_SERVICE, host, key)
    except Exception as error:  # each backend has errors of its own
        raise MeanwhileError(
            f"The key could not be stored: the system keyring is missing or locked "
            f"({type(error).__name__}). Unlock it, or put the key in the environment."
        ) from None


def delete_key(url: str) -> None:
    if not has_stored_key(url):
        return
    import keyring

    try:
        keyring.delete_password(_SERVICE, host_of(url))
    except Exception as error:
        raise MeanwhileError(
            f"The key could not be removed ({type(error).__name__}). Unlock the system keyring."
        ) from None


def check_key(url: str, key: str | None) -> None:
    """Raise unless `key`, and any that is written into `url`, may be sent there."""
    parts = _split(url)
    in_url = parts.username or parts.password or KEY_PARAMETERS & parse_qs(parts.query).keys()
    encrypted = parts.scheme in ("https", "wss")
    if (key or in_url) and not encrypted and not is_loopback(parts.hostname or ""):
        secure = "wss" if parts.scheme == "ws" else "https"
        raise MeanwhileError(
            f"The key would travel to {parts.hostname} unencrypted. Use {secure}://, or no key."
        )
    if key and not (key.isascii() and key.isprintable() and key == key.strip()):
        raise MeanwhileError("The key has spaces or unusual characters in it. Enter it again.")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def host_of(url: str) -> str:
    """With the port, unless it is the usual one: another port is another server."""
    parts = _split(url)
    name = parts.hostname or ""
    name = f"[{name}]" if ":" in name else name
    return name if parts.port in (None, _USUAL_PORTS.get(parts.scheme)) else f"{name}:{parts.port}"


def _split(url: str) -> SplitResult:
    try:
        parts = urlsplit(url.strip() if "://" in url else f"http://{url.strip()}")
        if parts.hostname and parts.port != 0:
            return parts
    except ValueError:
        pass
    raise MeanwhileError("That is not a server's address. Check its host and port.")


def read_keyring(service: str, account: str) -> str | None:
    """None also where the keyring is missing or locked."""
    import keyring

    try:
        return keyring.get_password(service, account) or None
    except Exception as error:  # each backend has errors of its own
        log.debug("The system keyring cannot be read: %s", type(error).__name__)
        return None


def _stored_key(url: str) -> str | None:
    return read_keyring(_SERVICE, host_of(url))
