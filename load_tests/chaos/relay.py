"""A TCP relay on loopback: a replica's lasting address, and a wire that can be cut.

It holds everything back for a moment, as a network would. So a cut loses data that was on its way, and a
match between bots that answer at once lasts long enough to meet several faults.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress

_HOST = "127.0.0.1"
_DELAY_SECONDS = 0.01
_CHUNK_BYTES = 1 << 20


class Relay:
    def __init__(self, delay: float = _DELAY_SECONDS) -> None:
        self.address = ""
        self.target_port = 0
        self.connections = 0
        self.delay = delay
        self.flowing = asyncio.Event()
        self.flowing.set()
        self._wires: set[asyncio.StreamWriter] = set()
        self._answered: set[asyncio.StreamWriter] = set()

    async def open(self) -> None:
        self._server = await asyncio.start_server(self._join, _HOST, 0)
        self.address = f"{_HOST}:{self._server.sockets[0].getsockname()[1]}"

    def cut(self) -> None:
        """Reset every connection. New ones are taken at once."""
        for wire in self._wires:
            wire.transport.abort()

    def lose_answers(self) -> None:
        """Let the present connections go on carrying requests, but nothing back."""
        self._answered.clear()

    def close(self) -> None:
        self._server.close()
        self.cut()

    def translated(self, request: bytes, answer: bytes) -> bytes:
        """What a client is given for an answer that follows this request."""
        return answer

    async def _join(self, from_client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        ends, request = [to_client], b""

        def ask(data: bytes) -> bytes:
            nonlocal request
            request = data
            return data

        def answer(data: bytes) -> bytes:
            return self.translated(request, data)

        try:
            with suppress(OSError):
                # A stopped replica's port may be someone else's by now.
                if self.target_port:
                    from_replica, to_replica = await asyncio.open_connection(_HOST, self.target_port)
                    ends.append(to_replica)
                    self._wires.update(ends)
                    self._answered.add(to_client)
                    self.connections += 1
                    await asyncio.gather(
                        self._pass_on(from_client, to_replica, self._wires, ask),
                        self._pass_on(from_replica, to_client, self._answered, answer),
                    )
        finally:
            self._wires.difference_update(ends)
            self._answered.discard(to_client)
            for end in ends:
                end.close()

    async def _pass_on(
        self,
        source: asyncio.StreamReader,
        sink: asyncio.StreamWriter,
        live: set[asyncio.StreamWriter],
        edit: Callable[[bytes], bytes],
    ) -> None:
        with suppress(OSError):
            while data := await source.read(_CHUNK_BYTES):
                await asyncio.sleep(self.delay)
                await self.flowing.wait()
                if sink.is_closing():
                    break
                if sink in live:
                    sink.write(edit(data))
                    await sink.drain()
        sink.close()
