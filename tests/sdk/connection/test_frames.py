import asyncio

from salvo.sdk._connection import frames as _frames
from salvo.v1.matches_pb2 import Command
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
    monkeypatch.setattr(_frames, "_HOLD_SECONDS", (3600, 3600))
    writer = Writer()
    await writer.send(1)
    assert await writer.frames.get() == [1]
    await writer.send(2, 3, 4)
    writer.heard.set()
    assert await writer.frames.get() == [2, 3, 4]
    writer.task.cancel()


async def test_a_frame_that_gets_no_answer_does_not_hold_the_next_for_ever():
    writer = Writer()
    for number in (1, 2):
        await writer.send(number)
        assert await writer.frames.get() == [number]
    writer.task.cancel()


async def test_a_refusal_that_overtakes_a_write_is_what_the_reader_gets(server, monkeypatch):
    monkeypatch.setattr(_frames, "MAX_FRAME_COMMANDS", 1)  # So that a write is always under way.
    stranger, ready = Wire(server.address, "nobody", "salvo_unknown"), asyncio.Event()
    ready.set()
    for _ in range(30):
        call, outbox = stranger.play().call, [Command()] * 10_000
        writing = asyncio.create_task(_frames.write_frames(call, outbox, ready, asyncio.Event()))
        await asyncio.wait([writing])
        with refused("UNAUTHENTICATED"):
            await call.read()
