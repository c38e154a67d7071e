"""A Service's stand-in on loopback: each new connection goes to the next of `ports`, and stays there."""

import itertools
import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        ports = [*self.server.ports]
        port = int(ports[next(self.server.turns) % len(ports)])
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as replica:
            other = {self.request: replica, replica: self.request}
            for end in other:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                for end in select.select([*other], [], [])[0]:
                    if not (data := end.recv(1 << 16)):
                        return
                    other[end].sendall(data)


@contextmanager
def balancer(*ports):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Connection) as server:
        server.ports, server.turns, server.daemon_threads = [*ports], itertools.count(), True
        server.address = f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
