"""The way from a command's client to the calls that a Client has no method for."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from salvo.sdk import Client
    from salvo.sdk._connection.rpcs import Rpcs


def rpcs(client: "Client") -> "Rpcs":
    # Imported here, so that a command's module can be loaded for its help without gRPC.
    from salvo.sdk._connection.client import connection_of
    from salvo.sdk._connection.rpcs import Rpcs

    return Rpcs(connection_of(client))
