"""The way to a service's replicas: the only place where channels are made."""

import ssl
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import cast

import grpc

from salvo._wire.address import is_loopback
from salvo.sdk._connection.addresses import parse_address, scheme_of
from salvo.server.engine.refusal import Code, Refusal

SILENCE_SECONDS = 4.0
"""A replica speaks at least every 2 s, so one that is silent for this long is given up."""
FIRST_CONTACT_SECONDS = 2.0
_MOST_ANSWER_BYTES = 64 << 20

_OPTIONS = (
    ("grpc.lb_policy_name", "round_robin"),  # A retry then reaches the next address that DNS returned.
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.http2.bdp_probe", 0),  # It costs a ping for most small messages. A fixed window serves instead.
    ("grpc.http2.lookahead_bytes", 1 << 20),
    ("grpc.enable_channelz", 0),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.min_reconnect_backoff_ms", round(SILENCE_SECONDS * 1000)),  # In fact, the time to connect in.
    ("grpc.max_reconnect_backoff_ms", 500),
    ("grpc.dns_min_time_between_resolutions_ms", 500),
    # A frozen replica's connection must be dropped before a call to it times out, or later calls use it too.
    ("grpc.keepalive_time_ms", 1000),
    ("grpc.keepalive_timeout_ms", 2500),
    ("grpc.http2.ping_timeout_ms", 2500),  # Without this, gRPC waits a minute for a ping's answer.
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.max_receive_message_length", _MOST_ANSWER_BYTES),
)


@dataclass
class Tls:
    authorities: bytes | None = None
    """The certificates to trust, in PEM. None stands for the public authorities."""

    @cached_property
    def for_grpc(self) -> grpc.ChannelCredentials:
        return grpc.ssl_channel_credentials(self.authorities)


def open_channel(address: str, tls: Tls | None = None) -> grpc.aio.Channel:
    if "://" in address:
        from salvo.sdk._connection.web_channel import WebChannel

        web = WebChannel(parse_address(address), tls.authorities if tls else None, _MOST_ANSWER_BYTES)
        return cast("grpc.aio.Channel", web)
    options = [*_OPTIONS, ("grpc.enable_http_proxy", 0)] if is_loopback(address) else [*_OPTIONS]
    if tls:
        return grpc.aio.secure_channel(f"dns:///{address}", tls.for_grpc, options=options)
    return grpc.aio.insecure_channel(f"dns:///{address}", options=options)


def tls_credentials(tls: bool, ca_file: str | Path | None) -> Tls | None:
    if ca_file is None:
        return Tls() if tls else None
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(ca_file)
        return Tls(Path(ca_file).read_bytes())
    except ssl.SSLError:
        raise Refusal(Code.BAD_REQUEST, f"{ca_file} holds no certificate in PEM.") from None
    except OSError as error:
        raise Refusal(Code.BAD_REQUEST, f"Cannot read {ca_file}: {error.strerror}.") from None


class Replicas:
    """The given addresses, one of which is in use until it fails."""

    def __init__(self, server: str, patience: float, tls: Tls | None = None) -> None:
        self.addresses = [address.strip() for address in server.split(",")]
        scheme = scheme_of(self.addresses)
        if tls and scheme == "ws":
            raise Refusal(Code.BAD_REQUEST, "TLS was asked for, but ws:// is plain text. Write wss://.")
        self.tls = tls or (Tls() if scheme == "wss" else None)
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
