"""Where a call comes from. Only the connection says so, since a caller can write any header."""

import ipaddress
from collections.abc import Mapping
from typing import NamedTuple

_FORWARDING = ("forwarded", "x-forwarded-", "x-real-ip", "via", "x-envoy-", "cf-connecting-ip")


class Origin(NamedTuple):
    """The IP address at the other end of a call's connection, and its headers by their lower-case names."""

    host: str
    headers: Mapping[str, str]
    web: bool = False
    """Whether the call came by the HTTP port."""
    may_read_anonymously: bool = False
    spectating: bool = False
    """Whether the caller asks to see only what anyone may, as a screen that others look at does."""

    @property
    def network(self) -> str:
        """What strangers are counted by: an IPv4 address, or the /64 that one IPv6 subscriber holds."""
        address = ipaddress.ip_address(self.host.partition("%")[0])
        if isinstance(address, ipaddress.IPv4Address):
            return str(address)
        return str(address.ipv4_mapped or ipaddress.ip_network((address, 64), strict=False))

    @property
    def from_a_page(self) -> bool:
        """Whether a web page made the call. No page is trusted as a local program is.

        A browser sends no `Origin` when it fetches a page, but it does send the site's cookie.
        """
        return "origin" in self.headers or "cookie" in self.headers

    @property
    def forwarded(self) -> bool:
        """Whether a proxy passed the call on. Such a call is not local, whatever its host is."""
        return any(name.startswith(_FORWARDING) for name in self.headers)
