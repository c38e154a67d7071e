"""Play and Follow over the WebSocket, in the shape of gRPC's calls.

A replica ends a stream with a last frame that holds its refusal, and then closes. That frame is raised,
and never reaches the reader.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress

from aiohttp import ClientWebSocketResponse, WSMsgType
from grpc.aio import AioRpcError

from salvo.sdk._connection.web_failures import broken, refused, transport_failures
from salvo.v1 import matches_pb2 as pb
from salvo.v1.events_pb2 import Event

CLOSE_SECONDS = 0.5


class SocketCall:
    """`holder` is the task that opens the socket, and closes it when cancelled."""

    def __init__(self, connect: Callable[[], Awaitable[ClientWebSocketResponse]]) -> None:
        self._socket: ClientWebSocketResponse | None = None
        self._failure = broken("the stream was closed")
        self._tried = asyncio.Event()
        self.holder = asyncio.create_task(self._hold(connect))
        self.holder.add_done_callback(lambda _: self._tried.set())

    def add_done_callback(self, callback: Callable[[object], object]) -> None:
        self.holder.add_done_callback(callback)

    def cancel(self) -> None:
        self.holder.cancel()

    async def write(self, frame: pb.PlayRequest) -> None:
        socket = self._socket or await self._opened()
        try:
            await socket.send_bytes(frame.SerializeToString())
        except OSError:
            return  # The reader learns why.

    async def __aiter__(self) -> AsyncIterator[pb.PlayResponse]:
        socket = await self._opened()
        held: pb.PlayResponse | None = None
        with transport_failures():
            while (message := await socket.receive()).type is WSMsgType.BINARY:
                if held is not None:
                    yield held
                    held = None
                frame = pb.PlayResponse.FromString(message.data)
                if frame.replies and _may_end_the_stream(frame.replies[-1]):
                    held = frame
                else:
                    yield frame
        if held is not None:
            raise refused(held.replies[-1].error)

    async def _opened(self) -> ClientWebSocketResponse:
        await self._tried.wait()
        if self._socket is None:
            raise self._failure
        return self._socket

    async def _hold(self, connect: Callable[[], Awaitable[ClientWebSocketResponse]]) -> None:
        try:
            with transport_failures():
                self._socket = await connect()
        except AioRpcError as failure:
            self._failure = failure
            return
        self._tried.set()
        try:
            await asyncio.Future()
        finally:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._socket.close(), CLOSE_SECONDS)


def _may_end_the_stream(reply: pb.Reply) -> bool:
    """A refused command with no id and no match looks the same, so only what comes next can tell."""
    return not (reply.id or reply.match_id) and reply.HasField("error")


class FollowCall:
    """The Follow stream, which the HTTP port lacks, made of a Play stream that follows one match."""

    def __init__(self, play: SocketCall, request: pb.FollowRequest) -> None:
        self._play, self._frames = play, aiter(play)
        self._request: pb.FollowRequest | None = request

    def cancel(self) -> None:
        self._play.cancel()

    async def read(self) -> pb.FollowResponse | None:
        request, self._request = self._request, None
        if request is not None:
            await self._play.write(pb.PlayRequest(commands=[pb.Command(id=1, follow=request)]))
        events: list[Event] = []
        async for frame in self._frames:
            events += frame.events
            for reply in frame.replies:
                if reply.HasField("error"):
                    raise refused(reply.error)
                reply.follow.events.extend(events)
                return reply.follow
            if request is None:
                return pb.FollowResponse(events=events)
        return None
