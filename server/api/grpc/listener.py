"""The gRPC listener: Salvo's services, health and reflection on one port."""

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from salvo.server.api.grpc.handlers import handler_of
from salvo.server.api.grpc.tls import server_credentials
from salvo.server.api.services import LARGEST_MESSAGE, Services
from salvo.server.open_files import most_connections, most_web_connections
from salvo.server.replica import Replica

_MOST_CALLS = 30_000  # Streams count too, and have a lower limit of their own.
_STOP_SECONDS = 2
_AGED_GRACE_SECONDS = 5
_OPTIONS = {
    "grpc.so_reuseport": 0,  # Or a second server would share the port without a word.
    "grpc.max_receive_message_length": LARGEST_MESSAGE,
    "grpc.max_concurrent_streams": 256,
    # Probing for the best window costs a ping and its answer for nearly every small message.
    "grpc.http2.bdp_probe": 0,
    "grpc.http2.lookahead_bytes": LARGEST_MESSAGE // 4,
    "grpc.enable_channelz": 0,
    # Clients ping every second to notice a frozen replica, and the replica pings to notice vanished clients.
    "grpc.http2.min_ping_interval_without_data_ms": 500,
    "grpc.http2.max_ping_strikes": 0,
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.keepalive_time_ms": 20_000,
    "grpc.keepalive_timeout_ms": 20_000,
    "grpc.http2.ping_timeout_ms": 20_000,  # Without this, gRPC waits a minute for a ping's answer.
    # When a replica dies, all of its clients arrive at once.
    "grpc.server.max_pending_requests": 20_000,
    "grpc.server.max_pending_requests_hard_limit": 30_000,
}


def _ageing(seconds: float | None) -> dict[str, int]:
    """Plain calls finish within the grace. A stream never would, so it is cut, and its client resumes."""
    if seconds is None:
        return {}
    return {
        "grpc.max_connection_age_ms": round(seconds * 1000),
        "grpc.max_connection_age_grace_ms": round(min(seconds, _AGED_GRACE_SECONDS) * 1000),
    }


class Listener:
    def __init__(self, replica: Replica, services: Services) -> None:
        self._streams = services.streams
        self._replica = replica
        options = _OPTIONS | _ageing(replica.settings.connection_age)
        for_web = most_web_connections() if replica.settings.serves_web else 0
        options["grpc.max_allowed_incoming_connections"] = most_connections() - for_web
        self._server = grpc.aio.server(options=list(options.items()), maximum_concurrent_rpcs=_MOST_CALLS)
        self._health = health.aio.HealthServicer()
        self._server.add_generic_rpc_handlers(
            [
                grpc.method_handlers_generic_handler(name, {it.rpc.name: handler_of(it) for it in routes})
                for name, routes in services.routes.items()
            ]
        )
        self._names = list(services.routes)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        reflection.enable_server_reflection(
            [*self._names, health.SERVICE_NAME, reflection.SERVICE_NAME], self._server
        )

    def bind(self) -> tuple[str, str]:
        """Take the port, and return the address and the house's way in. Raise OSError if it cannot be had."""
        settings = self._replica.settings
        host = settings.listen.rpartition(":")[0]
        tls = (
            settings.tls_cert and settings.tls_key and server_credentials(settings.tls_cert, settings.tls_key)
        )
        try:
            if tls:
                port = self._server.add_secure_port(settings.listen, tls)
            else:
                port = self._server.add_insecure_port(settings.listen)
        except RuntimeError:
            raise OSError(
                f"Cannot listen on {settings.listen}. Is another server there? Choose another --listen."
            ) from None
        address = self._replica.address = f"{host}:{port}"
        for_house = {"0.0.0.0": f"127.0.0.1:{port}", "[::]": f"[::1]:{port}"}.get(host, address)
        # The certificate need not name any address that the house or the host can dial.
        if tls and (settings.host_bots or not settings.no_house):
            for_house = f"127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"
        return address, for_house

    async def start(self) -> None:
        await self._server.start()

    async def set_ready(self, ready: bool) -> None:
        status = (
            health_pb2.HealthCheckResponse.SERVING if ready else health_pb2.HealthCheckResponse.NOT_SERVING
        )
        for name in ("", *self._names):
            await self._health.set(name, status)

    async def stop(self) -> None:
        """Turn unready, send the streams elsewhere, and let the calls under way finish."""
        await self._health.enter_graceful_shutdown()
        self._streams.drain()
        await self._server.stop(_STOP_SECONDS)
