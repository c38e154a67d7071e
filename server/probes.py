"""The --metrics port: /metrics, /healthz and /readyz.

A thread answers, so that a stuck event loop is reported and not waited for. Liveness never depends on
the store: restarting a replica cannot mend that. There is no TLS and no token here, and nothing secret.
"""

import asyncio
import socket
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler
from wsgiref.types import StartResponse, WSGIEnvironment

from prometheus_client import make_wsgi_app
from prometheus_client.exposition import ThreadingWSGIServer

from salvo._wire.address import split_address
from salvo.server import metrics

_TICK_SECONDS = 0.1
_STUCK_SECONDS = 10


class Probes:
    def __init__(self) -> None:
        self.unready: str | None = "starting"
        """Why the replica should get no new clients, if it should not."""
        self._turned_at = time.monotonic()
        self._metrics = make_wsgi_app()

    async def watch_loop(self) -> None:
        while True:
            self._turned_at = time.monotonic()
            await asyncio.sleep(_TICK_SECONDS)
            metrics.LOOP_LAG_SECONDS.observe(max(0, time.monotonic() - self._turned_at - _TICK_SECONDS))

    @contextmanager
    def served(self, address: str | None) -> Iterator[str | None]:
        """Answer at `address`, and yield it with its port filled in. Raise OSError if it cannot be had."""
        if address is None:
            yield None
            return
        try:
            server = _Server(*split_address(address))
        except OSError as error:
            raise OSError(f"Cannot serve metrics on {address}: {error.strerror}.") from None
        with server:
            server.set_app(self._answer)
            threading.Thread(target=server.serve_forever, args=[_TICK_SECONDS], daemon=True).start()
            try:
                yield f"{address.rpartition(':')[0]}:{server.server_port}"
            finally:
                server.shutdown()

    def _answer(self, request: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        path = request["PATH_INFO"]
        if path == "/metrics":
            return list(self._metrics(request, respond))
        stuck = "the event loop is stuck" if time.monotonic() - self._turned_at > _STUCK_SECONDS else None
        troubles = {"/healthz": stuck, "/readyz": stuck or self.unready}
        if path not in troubles:
            status, text = "404 Not Found", "This port has /metrics, /healthz and /readyz."
        elif trouble := troubles[path]:
            status, text = "503 Service Unavailable", trouble
        else:
            status, text = "200 OK", "ok"
        respond(status, [("Content-Type", "text/plain; charset=utf-8")])
        return [f"{text}\n".encode()]


class _Handler(WSGIRequestHandler):
    timeout = 10  # A caller that says nothing gives its thread back.

    def log_message(self, format: str, *args: Any) -> None:
        """Standard error holds the replica's own log alone."""


class _Server(ThreadingWSGIServer):
    request_queue_size = 64

    def __init__(self, host: str, port: int) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, port), _Handler)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A caller that hangs up or times out is no trouble of the replica's."""
