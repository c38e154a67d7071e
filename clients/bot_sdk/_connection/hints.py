"""What to try when a server cannot be reached."""

import asyncio
import re

from salvo._wire.address import is_loopback, split_address
from salvo.sdk._connection.addresses import parse_address
from salvo.sdk._connection.channel import Replicas

_HUNG_UP = re.compile("closed|reset by peer|end of", re.IGNORECASE)
_CONNECT_SECONDS = 0.5


async def hint_for(replicas: Replicas, address: str, cause: str) -> str:
    """A sentence after a space, or nothing. `cause` is what went wrong on the last try, at `address`."""
    if "CERTIFICATE_VERIFY_FAILED" in cause:
        return " To trust a certificate of your own, give it in --tls-ca, or to a Client in ca_file."
    scheme, address, _ = parse_address(address)
    hung_up = bool(_HUNG_UP.search(cause))
    if is_loopback(address) and "refused" in cause.lower():
        # gRPC tells only of the last address that it tried, and localhost has two.
        if not await _listens(address):
            return " Nothing listens there. Start a server with: salvo serve"
        hung_up = True
    if scheme and not replicas.reached and (hung_up or "not that of" in cause or "WRONG_VERSION" in cause):
        other = "ws:// if it has no TLS" if replicas.tls else "wss:// if it has TLS"
        return f" Write {other}, or plain HOST:PORT if this is its gRPC port."
    # A server that expects TLS hangs up on plain text without a word.
    if hung_up and not (replicas.reached or replicas.tls):
        return " It may expect TLS: add --tls, or give a Client tls=True."
    return ""


async def _listens(address: str) -> bool:
    try:
        _, writer = await asyncio.wait_for(asyncio.open_connection(*split_address(address)), _CONNECT_SECONDS)
    except OSError:
        return False
    writer.close()
    return True
