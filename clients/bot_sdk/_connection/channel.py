"""The way to a service's replicas: the only place where channels are made, and when to try again."""

import asyncio
import random
import re
import ssl
import time
from pathlib import Path

import grpc

from salvo._wire.address import is_loopback, split_address
from salvo._wire.statuses import refusal_of
from salvo.server.engine.refusal import Code, Refusal

SILENCE_SECONDS = 4.0
"""A replica speaks at least every 2 s, so one that is silent for this long is given up."""
FIRST_CONTACT_SECONDS = 2.0
LONGEST_PAUSE_SECONDS = 0.5
"""Clocks run again 2 s after an outage. This and gRPC's own backoff must fit in that together."""
PASSING = frozenset({Code.UNAVAILABLE, Code.TOO_SLOW, Code.OVERLOADED})

_HUNG_UP = re.compile("closed|reset by peer|end of", re.IGNORECASE)
_OPTIONS = (
    ("grpc.lb_policy_name", "round_robin"),  # A retry then reaches the next address that DNS returned.
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.http2.bdp_probe", 0),  # It costs a ping for most small messages. A fixed window serves instead.
    ("grpc.http2.lookahead_bytes", 1 << 20),
    ("grpc.enable_channelz", 0),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 500),
    ("grpc.dns_min_time_between_resolutions_ms", 500),
    ("grpc.keepalive_time_ms", 2000),
    ("grpc.keepalive_timeout_ms", 4000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.max_receive_message_length", 64 << 20),
)


def open_channel(address: str, tls: grpc.ChannelCredentials | None = None) -> grpc.aio.Channel:
    options = [*_OPTIONS, ("grpc.enable_http_proxy", 0)] if is_loopback(address) else [*_OPTIONS]
    if tls:
        return grpc.aio.secure_channel(f"dns:///{address}", tls, options=options)
    return grpc.aio.insecure_channel(f"dns:///{address}", options=options)


def tls_credentials(tls: bool, ca_file: str | Path | None) -> grpc.ChannelCredentials | None:
    if ca_file is None:
        return grpc.ssl_channel_credentials() if tls else None
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(ca_file)
        return grpc.ssl_channel_credentials(Path(ca_file).read_bytes())
    except ssl.SSLError:
        raise Refusal(Code.BAD_REQUEST, f"{ca_file} holds no certificate in PEM.") from None
    except OSError as error:
        raise Refusal(Code.BAD_REQUEST, f"Cannot read {ca_file}: {error.strerror}.") from None


def addresses_of(server: str) -> list[str]:
    addresses = [address.strip() for address in server.split(",")]
    for address in addresses:
        try:
            _, port = split_address(address)
        except ValueError:
            port = 0
        if not port:
            advice = "Write HOST:PORT, like 127.0.0.1:50051, or several with commas."
            raise Refusal(Code.BAD_REQUEST, f"{address[:80]!r} is not a server's address. {advice}")
    return addresses


class Replicas:
    """The given addresses, one of which is in use until it fails."""

    def __init__(self, server: str, patience: float, tls: grpc.ChannelCredentials | None = None) -> None:
        self.tls = tls
        self.addresses = addresses_of(server)
        self.patience = patience
        self.current = 0
        self.reached = False
        self.lost_at: float | None = None  # Since when tries have failed, with no answer in between.
        self._channels: dict[int, grpc.aio.Channel] = {}

    def channel(self) -> grpc.aio.Channel:
        if self.current not in self._channels:
            self._channels[self.current] = open_channel(self.addresses[self.current], self.tls)
        return self._channels[self.current]

    async def close(self) -> None:
        while self._channels:
            await self._channels.popitem()[1].close()


def pause_before(retry: int) -> float:
    """Seconds to wait before a retry, counted from 0: none at first, then doubling, with jitter."""
    return random.uniform(0.5, 1) * min(LONGEST_PAUSE_SECONDS, 0.025 * (1 << min(retry, 8))) if retry else 0


class Attempts:
    """The tries of one call or stream. They move round the replicas until patience runs out."""

    def __init__(self, replicas: Replicas) -> None:
        self._replicas = replicas
        self._using = replicas.current
        self._began = self._tried = self._failing_since = time.monotonic()
        self._failures = 0
        self._retry = 0

    def channel(self) -> grpc.aio.Channel:
        self._using, self._tried = self._replicas.current, time.monotonic()
        return self._replicas.channel()

    def answered(self) -> None:
        self._replicas.reached, self._replicas.lost_at = True, None
        self._failures = 0

    async def failed(self, refusal: Refusal) -> None:
        """Wait until the next try is due, or raise if there is to be none."""
        replicas, now = self._replicas, time.monotonic()
        if replicas.current == self._using:  # Another call may have moved on already.
            replicas.current = (self._using + 1) % len(replicas.addresses)
        if not self._failures:
            self._failing_since = now
        self._failures += 1
        replicas.lost_at = replicas.lost_at or now
        spent = now - self._failing_since >= replicas.patience
        absent = not replicas.reached and now - self._began >= FIRST_CONTACT_SECONDS
        if (spent or absent) and self._failures >= len(replicas.addresses):
            if refusal.code is not Code.UNAVAILABLE:
                raise refusal
            where = ", ".join(replicas.addresses)
            # A server that expects TLS hangs up on plain text without a word.
            hung_up = not (replicas.reached or replicas.tls) and _HUNG_UP.search(refusal.message)
            hint = " It may expect TLS." if hung_up else ""
            if "CERTIFICATE_VERIFY_FAILED" in refusal.message:
                hint = " To trust a certificate of your own, give it in --tls-ca, or to a Client in ca_file."
            raise Refusal(
                Code.UNAVAILABLE, f"Cannot reach a Salvo server at {where} ({refusal.message}).{hint}"
            )
        # A stream that answers and breaks at once must still back off, so only a long try starts afresh.
        self._retry = 0 if now - self._tried > LONGEST_PAUSE_SECONDS else self._retry
        self._retry += 1
        # Only a whole round of failures earns a pause, so dead addresses do not delay reaching a live one.
        rounds, within_round = divmod(self._retry, len(replicas.addresses))
        await asyncio.sleep(refusal.retry_after or (0 if within_round else pause_before(rounds - 1)))


def breakage(error: grpc.aio.AioRpcError | TimeoutError | Refusal) -> Refusal:
    """Why a stream broke, if opening another can help. Any other refusal is raised."""
    if isinstance(error, TimeoutError):
        return Refusal(Code.UNAVAILABLE, f"no answer for {SILENCE_SECONDS:g} s")
    refusal = error if isinstance(error, Refusal) else refusal_of(error)
    if refusal.retry_after or refusal.code in PASSING:
        return refusal
    raise refusal from None
