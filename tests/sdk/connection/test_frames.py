import asyncio
from types import SimpleNamespace

import grpc
import pytest

from salvo._wire.statuses import DETAILS_KEY, status_details, status_of
from salvo.sdk import Code, Refusal
from salvo.sdk._connection import frames as _frames
from salvo.sdk._connection.channel import Replicas
from salvo.sdk._connection.connection import Connection
from salvo.sdk._connection.play import stay_connected
from salvo.v1.matches_pb2 import Command, PlayResponse
from salvo.v1.matches_pb2_grpc import MatchServiceServicer, add_MatchServiceServicer_to_server
from support.wire import Wire, refused


class Writer:
    """`write_frames` on a call that keeps the ids in each frame."""

    def __init__(self):
        self.frames, self.heard = asyncio.Queue(), asyncio.Event()
        self._outbox, self._ready = [], asyncio.Event()
        self.task = asyncio.create_task(_frames.write_frames(self, self._outbox, self._ready, self.heard))

    def add_done_callback(self, callback):
        """This call never ends."""

    async def write(self, frame):
        self.frames.put_nowait([command.id for command in frame.commands])

    async def send(self, *ids):
        for number in ids:
            self._outbox.append(Command(id=number))
            self._ready.set()
            await asyncio.sleep(0)


async def test_commands_pile_up_until_the_replica_speaks(monkeypatch):
    monkeypatch.setattr(_frames, "_HOLD_SECONDS", 3600)
    writer = Writer()
    await writer.send(1)
    assert await writer.frames.get() == [1]
    await writer.send(2, 3, 4)
    writer.heard.set()
    assert await writer.frames.get() == [2, 3, 4]
    writer.task.cancel()


async def test_commands_that_do_not_fit_a_held_frame_are_not_held_again(monkeypatch):
    monkeypatch.setattr(_frames, "_HOLD_SECONDS", 3600)
    monkeypatch.setattr(_frames, "MAX_FRAME_COMMANDS", 2)
    writer = Writer()
    await writer.send(1, 2, 3, 4)
    writer.heard.set()
    async with asyncio.timeout(10):
        assert [await writer.frames.get() for _ in range(3)] == [[1], [2, 3], [4]]
    writer.task.cancel()


def test_no_command_is_held_over_20_ms_however_long_the_replica_is_silent():
    loop, now = asyncio.SelectorEventLoop(), 0.0
    loop.time = lambda: now

    async def send_unanswered():
        nonlocal now
        writer = Writer()
        for number in range(10):
            await writer.send(number)
            now += 0.02
            for _ in range(5):  # Enough turns of the loop for a timer that is due to take effect.
                await asyncio.sleep(0)
            assert writer.frames.get_nowait() == [number]
        writer.task.cancel()

    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        runner.run(send_unanswered())


async def test_a_refusal_that_overtakes_a_write_is_what_the_reader_gets(server, monkeypatch):
    monkeypatch.setattr(_frames, "MAX_FRAME_COMMANDS", 1)  # So that a write is always under way.
    stranger, ready = Wire(server.address, "nobody", "salvo_unknown"), asyncio.Event()
    ready.set()
    for _ in range(30):
        call, unsent = stranger.play().call, [Command()] * 10_000
        writing = asyncio.create_task(_frames.write_frames(call, unsent, ready, asyncio.Event()))
        await asyncio.wait([writing])
        with refused("UNAUTHENTICATED"):
            await call.read()


class RefusesInMidStream(MatchServiceServicer):
    async def Play(self, requests, context):
        await context.read()
        for _ in range(3):
            await context.write(PlayResponse())
        refusal = Refusal(Code.FORBIDDEN, "No more.")
        await context.abort(status_of(refusal.code), "", ((DETAILS_KEY, status_details(refusal)),))


class AlwaysWriting:
    def __init__(self):
        self.unsent, self.ready, self.frames = [Command()] * 10_000, asyncio.Event(), 0

    def resume(self, now):
        pass

    def receive(self, frame, now):
        self.frames += 1


async def test_a_failed_write_loses_neither_unread_frames_nor_the_refusal_behind_them(monkeypatch):
    monkeypatch.setattr(_frames, "MAX_FRAME_COMMANDS", 1)
    server = grpc.aio.server()
    add_MatchServiceServicer_to_server(RefusesInMidStream(), server)
    replicas = Replicas(f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}", patience=10)
    connection = Connection(replicas, SimpleNamespace(token="", player=""))
    await server.start()
    try:
        for _ in range(20):
            handler = AlwaysWriting()
            with pytest.raises(Refusal, match="FORBIDDEN"):
                await stay_connected(connection, handler, on_break=lambda refusal: pytest.fail(str(refusal)))
            assert handler.frames == 3
    finally:
        await replicas.close()
        await server.stop(None)
