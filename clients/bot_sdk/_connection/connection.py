"""Who is calling, and the replicas that answer. A Client stands on this, as do the CLI and the load tests."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, TypeAlias, TypeVar

import grpc

from salvo._wire.game import PLAYS, PLAYS_KEY
from salvo._wire.statuses import DETAILS_KEY, refusal_of
from salvo.sdk._connection.attempts import Attempts
from salvo.sdk._connection.channel import SILENCE_SECONDS, Replicas
from salvo.server.engine.refusal import Code, Refusal

Request = TypeVar("Request")
Response = TypeVar("Response")
Method: TypeAlias = Callable[[grpc.aio.Channel], "grpc.aio.UnaryUnaryMultiCallable[Request, Response]"]


class Identity(Protocol):
    """Read afresh for each try, because a client's token and player can change."""

    @property
    def token(self) -> str: ...

    @property
    def player(self) -> str: ...


class Connection(NamedTuple):
    replicas: Replicas
    identity: Identity

    def metadata(self) -> tuple[tuple[str, str], ...]:
        token, player = self.identity.token, self.identity.player
        if not (token.isascii() and token.isprintable()):
            raise Refusal(Code.UNAUTHENTICATED, "The token has characters that no token has. Copy it again.")
        if not (player.isascii() and player.isprintable()):
            raise Refusal(Code.BAD_NAME, f"{player[:40]!r} has characters that no player's name has.")
        pairs = ("authorization", token and f"Bearer {token}"), ("salvo-player", player)
        return (PLAYS_KEY, str(PLAYS)), *((key, value) for key, value in pairs if value)

    async def call(self, method: "Method[Request, Response]", request: Request) -> Response:
        """Send a request that is safe to send again, until a replica answers or patience runs out."""
        attempts = Attempts(self.replicas)
        while True:
            try:
                send = method(attempts.channel())
                answer = await send(request, metadata=self.metadata(), timeout=SILENCE_SECONDS)
            except grpc.aio.AioRpcError as error:
                refusal = refusal_of(error)
                self.replicas.reached |= DETAILS_KEY in (error.trailing_metadata() or ())
            else:
                attempts.answered()
                return answer
            if refusal.code is not Code.UNAVAILABLE:
                raise refusal
            await attempts.failed(refusal)
