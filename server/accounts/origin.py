"""Where a call comes from. Only the connection says so, since a caller can write any header."""

import ipaddress
from collections.abc import Iterable
from urllib.parse import unquote

_FORWARDING = ("forwarded", "x-forwarded-", "x-real-ip", "via", "x-envoy-", "cf-connecting-ip")


def network_of(peer: str) -> str:
    """What registrations are counted by: an IPv4 address, or the /64 that one IPv6 subscriber holds."""
    host = unquote(peer).partition(":")[2].rpartition(":")[0].strip("[]").partition("%")[0]
    address = ipaddress.ip_address(host)
    if isinstance(address, ipaddress.IPv4Address):
        return str(address)
    return str(address.ipv4_mapped or ipaddress.ip_network((address, 64), strict=False))


def is_forwarded(header_names: Iterable[str]) -> bool:
    return any(name.startswith(_FORWARDING) for name in header_names)
