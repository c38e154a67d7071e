"""A gRPC proxy in front of a real replica, through which a test changes single frames."""

import asyncio

import grpc

from salvo._wire.statuses import DETAILS_KEY, status_details, status_of
from salvo.server.engine.refusal import Refusal
from salvo.v1 import matches_pb2 as pb
from salvo.v1.matches_pb2_grpc import MatchServiceServicer, add_MatchServiceServicer_to_server
from support.wire import Wire


class Tap(MatchServiceServicer):
    """`on_answer` sees each answer, and may change it or raise a Refusal that ends the call.

    `on_command` may return a Reply, which stands in for the replica's.
    """

    def __init__(self, address):
        self.on_answer = self.on_command = lambda message: None
        self._replica = Wire(address)

    async def __aenter__(self):
        self._server = grpc.aio.server()
        add_MatchServiceServicer_to_server(self, self._server)
        self.address = f"127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"
        await self._server.start()
        return self

    async def __aexit__(self, *_):
        await self._server.stop(None)
        await self._replica.channel.close()

    async def Fire(self, request, context):
        answer = await self._replica.matches.Fire(request, metadata=_identity(context))
        return await self._tapped(answer, context)

    async def Play(self, requests, context):
        call, frames = self._replica.matches.Play(metadata=_identity(context)), asyncio.Queue()

        async def pass_commands():
            async for request in requests:
                for command in request.commands:
                    if reply := self.on_command(command):
                        frames.put_nowait(pb.PlayResponse(replies=[reply]))
                    else:
                        await call.write(pb.PlayRequest(commands=[command]))

        async def pass_frames():
            async for frame in call:
                frames.put_nowait(frame)

        tasks = [asyncio.create_task(work) for work in (pass_commands(), pass_frames())]
        try:
            while True:
                await context.write(await self._tapped(await frames.get(), context))
        finally:
            for task in tasks:
                task.cancel()
            call.cancel()

    async def _tapped(self, answer, context):
        try:
            self.on_answer(answer)
        except Refusal as refusal:
            details = ((DETAILS_KEY, status_details(refusal)),)
            await context.abort(status_of(refusal.code), str(refusal), details)
        return answer


def _identity(context):
    return [pair for pair in context.invocation_metadata() if pair[0] in ("authorization", "salvo-player")]
