"""The gRPC listener: Salvo's services, health and reflection on one port."""

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from salvo.server.api.accounts import AccountService
from salvo.server.api.gate import Gate
from salvo.server.api.matches import MatchService
from salvo.server.api.quotas import Quotas
from salvo.server.api.streams import Streams
from salvo.server.replica import Replica
from salvo.v1 import accounts_pb2, matches_pb2

LARGEST_MESSAGE = 1 << 20
_STOP_SECONDS = 2
_OPTIONS = {
    "grpc.so_reuseport": 0,  # Or a second server would share the port without a word.
    "grpc.max_receive_message_length": LARGEST_MESSAGE,
    # Clients ping every second to notice a frozen replica, and the replica pings to notice vanished clients.
    "grpc.http2.min_ping_interval_without_data_ms": 500,
    "grpc.http2.max_ping_strikes": 0,
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.keepalive_time_ms": 20_000,
    "grpc.keepalive_timeout_ms": 20_000,
    # When a replica dies, all of its clients arrive at once.
    "grpc.server.max_pending_requests": 20_000,
    "grpc.server.max_pending_requests_hard_limit": 30_000,
}


class Listener:
    def __init__(self, replica: Replica) -> None:
        self.streams = Streams(replica)
        self._replica = replica
        self._server = grpc.aio.server(options=list(_OPTIONS.items()))
        self._health = health.aio.HealthServicer()
        quotas = Quotas(replica.settings)
        gate = Gate(replica.tokens, quotas)
        services = {
            accounts_pb2.DESCRIPTOR.services_by_name["AccountService"]: AccountService(replica),
            matches_pb2.DESCRIPTOR.services_by_name["MatchService"]: MatchService(replica, self.streams, quotas),
        }
        self._server.add_generic_rpc_handlers([gate.handler(*service) for service in services.items()])
        self._names = [service.full_name for service in services]
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        reflection.enable_server_reflection(
            [*self._names, health.SERVICE_NAME, reflection.SERVICE_NAME], self._server
        )

    async def start(self) -> str:
        """Start serving, and return the address. Raise OSError if it cannot be had."""
        listen = self._replica.settings.listen
        try:
            port = self._server.add_insecure_port(listen)
        except RuntimeError:
            raise OSError(
                f"Cannot listen on {listen}. Is another server there? Choose an address with --listen."
            ) from None
        await self._server.start()
        return f"{listen.rpartition(':')[0]}:{port}"

    async def set_ready(self, ready: bool) -> None:
        status = (
            health_pb2.HealthCheckResponse.SERVING if ready else health_pb2.HealthCheckResponse.NOT_SERVING
        )
        for name in ("", *self._names):
            await self._health.set(name, status)

    async def stop(self) -> None:
        """Turn unready, send the streams elsewhere, and let the calls under way finish."""
        await self._health.enter_graceful_shutdown()
        self.streams.drain()
        await self._server.stop(_STOP_SECONDS)
