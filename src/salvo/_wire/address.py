"""HOST:PORT, as servers and clients both read it."""

import ipaddress
import re

_ADDRESS = re.compile(r"(?:\[([0-9A-Fa-f:.]+)\]|([A-Za-z0-9_.-]+)):([0-9]{1,5})")


def split_address(address: str) -> tuple[str, int]:
    found = _ADDRESS.fullmatch(address)
    if found is None or int(found[3]) > 65535:
        raise ValueError(f"{address[:80]!r} is not HOST:PORT, like 127.0.0.1:50051")
    return found[1] or found[2], int(found[3])


def is_loopback(address: str) -> bool:
    host = address.rpartition(":")[0].strip("[]").lower()
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
