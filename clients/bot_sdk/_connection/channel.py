"""The way to a service's replicas: the only place where channels are made."""

import ssl
from pathlib import Path

import grpc

from salvo._wire.address import is_loopback, split_address
from salvo.server.engine.refusal import Code, Refusal

SILENCE_SECONDS = 4.0
"""A replica speaks at least every 2 s, so one that is silent for this long is given up."""
FIRST_CONTACT_SECONDS = 2.0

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
