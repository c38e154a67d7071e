"""aiohttp's WebSocket, with a way for a small message to come in or go out by a plain call.

aiohttp wakes a task for each message, which costs more than the shot in it. It still does the handshake, the
parsing, the limits and the closing. This is the one file that leans on its internals, so pyproject.toml
holds it to one minor version, and test_direct_socket.py checks what is assumed here.
"""

import asyncio
from typing import Any

from aiohttp import WSMessage, WSMsgType, web
from aiohttp._websocket.reader import WebSocketDataQueue
from aiohttp.http import WebSocketReader, WebSocketWriter

from salvo.server.api.carrier import TakeAtOnce

_QUEUE_BYTES = 1 << 18  # Reading stops when twice this much waits.
_BINARY = WSMsgType.BINARY
_FINAL = 0x80
_LONGEST_SHORT = 125  # A longer message has the next number in place of its length, and then two bytes.


class _Inbox(WebSocketDataQueue):
    """The parser's queue. A message passes it by only while it is empty and its reader waits."""

    take_at_once: TakeAtOnce | None = None
    queued = 0

    def feed_data(self, data: Any, size: int) -> None:
        take = self.take_at_once
        if take is None or data.type is not _BINARY or not take(data.data):
            self.take_at_once = None
            self.queued += 1
            super().feed_data(data, size)


class DirectSocket(web.WebSocketResponse):
    """It must be made with `compress=False` and `autoping=False`, and with no heartbeat."""

    def _post_start(self, request: web.BaseRequest, protocol: str | None, writer: WebSocketWriter) -> None:
        """As aiohttp's own, but for the queue."""
        self._ws_protocol, self._writer = protocol, writer
        self._transport = writer.transport
        self._reader = self._inbox = _Inbox(request.protocol, _QUEUE_BYTES, loop=asyncio.get_running_loop())
        self._parser = WebSocketReader(self._inbox, self._max_msg_size, compress=False, decode_text=True)
        request.protocol.set_parser(self._parser)
        request.protocol.keep_alive(False)

    async def receive_rest(self, take_at_once: TakeAtOnce | None) -> WSMessage:
        """The next message that is not binary, or that `take_at_once` leaves or is not offered."""
        inbox = self._inbox
        if not inbox.queued:
            inbox.take_at_once = take_at_once
        try:
            message: WSMessage = await self.receive()
        finally:
            inbox.take_at_once = None
        inbox.queued -= 1
        return message

    def forget_failure(self) -> None:
        """Once it is closed. A failure's traceback would hold the socket, and all it has read, in a cycle."""
        self._exception = None
        self._inbox.feed_eof()

    def send_at_once(self, data: bytes, kind: int = _BINARY.value) -> bool:
        """Write a message of under 64 KiB, unless the client is behind or the socket is closing."""
        size, transport = len(data), self._transport
        if self._closed or transport.get_write_buffer_size() or transport.is_closing():
            return False
        if size <= _LONGEST_SHORT:
            transport.write(b"%c%c%b" % (_FINAL | kind, size, data))
        else:
            transport.write(b"%c%c%b%b" % (_FINAL | kind, _LONGEST_SHORT + 1, size.to_bytes(2), data))
        return True
