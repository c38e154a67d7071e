"""What may name a server: HOST:PORT for gRPC, or ws:// or wss:// for its HTTP port, with any path."""

import re
from typing import NamedTuple

from salvo._wire.address import split_address
from salvo.server.engine.refusal import Code, Refusal

_WEB = re.compile(r"(wss?)://(\[[^/\]]*\]|[^/:]*)(:[^/]*)?((?:/[\w.~%-]+)*)/?", re.IGNORECASE | re.ASCII)
_USUAL_PORTS = {"ws": ":80", "wss": ":443"}


class Address(NamedTuple):
    scheme: str  # Empty for gRPC.
    host_port: str
    path: str


def parse_address(text: str) -> Address:
    address = Address("", text, "")
    if web := _WEB.fullmatch(text):
        scheme = web[1].lower()
        address = Address(scheme, web[2] + (web[3] or _USUAL_PORTS[scheme]), web[4])
    try:
        _, port = split_address(address.host_port)
    except ValueError:
        port = 0
    if not port:
        advice = "Write HOST:PORT, like 127.0.0.1:50051, or several with commas."
        if "://" in text:
            advice += " For a server's HTTP port, write ws://HOST:PORT or wss://HOST, with any path."
        raise Refusal(Code.BAD_REQUEST, f"{text[:80]!r} is not a server's address. {advice}")
    return address


def scheme_of(addresses: list[str]) -> str:
    """They must share one, or a failure could move a token from TLS to plain text."""
    scheme, *others = {parse_address(address).scheme for address in addresses}
    if others:
        raise Refusal(Code.BAD_REQUEST, "Write all the addresses one way: HOST:PORT, ws:// or wss://.")
    return scheme
