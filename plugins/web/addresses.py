"""Which addresses belong to the public internet."""

import asyncio
import contextlib
import socket
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

import psutil

from meanwhile import MeanwhileError

Address = IPv4Address | IPv6Address

GLOBAL_UNICAST = IPv6Network("2000::/3")
NAT64 = IPv6Network("64:ff9b::/96")
PROTOCOL_ASSIGNMENTS = IPv4Network("192.0.0.0/24")  # older Pythons take most of it as global


async def public_addresses(host: str) -> list[Address]:
    """The caller must connect to one of these: a second look-up could answer differently."""
    try:
        addresses = [_literal(host)]
    except (OSError, ValueError):
        try:
            addresses = [ip_address(each) for each in await resolve(host)]
        except (OSError, UnicodeError):
            raise MeanwhileError(
                f"I cannot find {host}. Check the address, and that you are online."
            ) from None
    if not all(map(is_public, addresses)):
        raise MeanwhileError(f"{host} is a local or private address. I read only public pages.")
    return list(dict.fromkeys(addresses))


async def resolve(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(address[0]) for *_, address in found]


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        if address in NAT64:
            return is_public(IPv4Address(address.packed[-4:]))
        if address not in GLOBAL_UNICAST or address.sixtofour or address.teredo:
            return False
    if not address.is_global or address.is_multicast or address in PROTOCOL_ASSIGNMENTS:
        return False
    return not any(address in network for network in own_networks())


def own_networks() -> list[IPv4Network | IPv6Network]:
    """With IPv6, this computer and its neighbours at home have addresses that look public."""
    networks = []
    for card in psutil.net_if_addrs().values():
        for each in card:
            with contextlib.suppress(ValueError):  # a hardware address
                own = ip_address(each.address.partition("%")[0])
                networks.append(ip_network((own, 64 if own.version == 6 else 32), strict=False))
    return networks


def _literal(host: str) -> Address:
    """`inet_aton` knows the odd spellings, such as 2130706433, 0x7f.1 and 0177.0.0.1."""
    return IPv6Address(host) if ":" in host else IPv4Address(socket.inet_aton(host.rstrip(".")))
