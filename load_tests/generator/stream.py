"""A generated client's Play stream: the SDK's own, with endless patience and with every break counted."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from salvo.load.generator.tally import LoadTally
from salvo.sdk._connection.channel import Replicas, Tls
from salvo.sdk._connection.connection import Connection
from salvo.sdk._connection.play import FrameHandler, stay_connected
from salvo.server.engine.refusal import Code, Refusal


class GeneratedClient(FrameHandler, Protocol):
    """A player or a spectator."""

    name: str


class _GeneratedIdentity(NamedTuple):
    token: str
    player: str


def route_from(place: int, addresses: Sequence[str]) -> str:
    """All of the addresses as a Client takes them, starting at the one that `place` falls on."""
    first = place % len(addresses)
    return ",".join([*addresses[first:], *addresses[:first]])


async def run_stream(
    client: GeneratedClient,
    route: str,
    token: str,
    tally: LoadTally,
    tls: Tls | None = None,
) -> None:
    """Carry the client's frames until cancelled. Raises Refusal if no new stream could help."""

    def count_break(refusal: Refusal) -> None:
        if refusal.code is not Code.UNAVAILABLE:
            tally.count_refusal(refusal)
        tally.reconnects += 1

    replicas = Replicas(route, patience=math.inf, tls=tls)
    replicas.reached = True  # The run has made contact, and it alone decides when to give up.
    try:
        await stay_connected(
            Connection(replicas, _GeneratedIdentity(token, client.name)), client, count_break
        )
    finally:
        await replicas.close()
