import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

from meanwhile.engines.cloud.faults import BAD_KEY
from meanwhile.system import keys
from meanwhile.system.errors import MeanwhileError

_SCHEMES = {"ws": "ws", "wss": "wss", "http": "ws", "https": "wss"}
_LONGEST_MESSAGE = 400


@dataclass(frozen=True)
class Endpoint:
    """A server's address, and the key that goes with it."""

    url: str = field(repr=False)
    key: str | None = field(repr=False)
    advice: str = ""
    """How to give it a key, if it has none and the vendor's is not meant for it."""

    @classmethod
    def find(cls, url: str, key_variable: str, *, needs_key: bool) -> "Endpoint":
        """Blocks, for the keyring."""
        key = keys.find_key(url, key_variable)
        keys.check_key(url, key)
        advice = f"Enter one in settings, or set {keys.variables_for(url, key_variable)}."
        endpoint = cls(url, key, "" if key or keys.is_meant_for(url, key_variable) else advice)
        if needs_key and not endpoint._secrets:
            raise MeanwhileError(f"There is no key for {endpoint.host}. {advice}")
        return endpoint

    @property
    def host(self) -> str:
        return keys.host_of(self.url)

    def explain(self, fault: str) -> str:
        """A sentence about the server. `fault` may quote it, and servers quote keys."""
        if self.advice and not self._secrets:
            fault = fault.replace(BAD_KEY, f"needs a key, and was sent none. {self.advice}")
        for secret in self._secrets:
            fault = fault.replace(secret, "[key]")
        fault = re.sub(r"\bsk-[\w*.-]{6,}|\bAIza[\w*.-]+", "[key]", fault)
        return f"The server at {self.host} {' '.join(fault.split())[:_LONGEST_MESSAGE]}"

    @property
    def _secrets(self) -> list[str]:
        parts = urlsplit(self.url)
        in_query = [value for name, value in parse_qsl(parts.query) if name in keys.KEY_PARAMETERS]
        return [secret for secret in (self.key, parts.password, *in_query) if secret]


def socket_url(address: str, default: str) -> str:
    """`address` as a WebSocket URL. One that has no path takes the path of `default`."""
    address = address.strip()
    keys.host_of(address)  # raises if it has none
    if "://" not in address:
        on_this_computer = keys.is_loopback(urlsplit(f"//{address}").hostname or "")
        address = f"{'ws' if on_this_computer else 'wss'}://{address}"
    parts = urlsplit(address)
    if parts.scheme not in _SCHEMES:
        raise MeanwhileError(f"The server's address must begin with wss://, not {parts.scheme}://.")
    path = parts.path if parts.path.strip("/") else urlsplit(default).path
    return parts._replace(scheme=_SCHEMES[parts.scheme], path=path, fragment="").geturl()
