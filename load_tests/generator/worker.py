"""A share of a run in a process of its own, which ends with its parent. `ShareProcess` is the parent's end.

The two exchange pickles over a private socket pair, so the token is never on a command line.
"""

import asyncio
import pickle
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import replace
from typing import Any

import uvloop

from salvo._child import child_process, module_command
from salvo.load.generator.groups import LoadTarget
from salvo.load.generator.plan import Plan
from salvo.load.generator.share import LoadShare, Order
from salvo.load.generator.tally import LoadTally, TallyGain
from salvo.server.engine.match import Match
from salvo.server.engine.refusal import Code, Refusal

_NEWS_SECONDS = 0.25
_LENGTH_BYTES = 4


class ShareProcess:
    """Does what a LoadShare does, and adds what the process counts to the parent's tally."""

    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, plan: Plan, tally: LoadTally
    ) -> None:
        self._reader = reader
        self._writer = writer
        self._plan = plan
        self._tally = tally

    async def prepare(self) -> None:
        await self._listen()

    def obey(self, order: Order) -> None:
        if not self._writer.is_closing():
            _send(self._writer, order)

    async def play(self) -> None:
        _send(self._writer, "play")
        await self._listen()

    async def _listen(self) -> None:
        try:
            while (message := await _receive(self._reader)) != "done":
                if isinstance(message, Exception):
                    raise message
                if isinstance(message, TallyGain):
                    self._tally.hear(message)
                elif self._plan.keep:
                    self._plan.keep(message)
        except (asyncio.IncompleteReadError, ConnectionError):
            raise Refusal(Code.INTERNAL, "A worker process of the load generator died.") from None


@asynccontextmanager
async def worker(target: LoadTarget, plan: Plan, tally: LoadTally) -> AsyncIterator[ShareProcess]:
    ours, theirs = socket.socketpair()
    with ours, theirs, child_process(module_command(__name__), stdout=theirs.fileno()):
        theirs.close()
        reader, writer = await asyncio.open_connection(sock=ours)
        with closing(writer):
            _send(writer, (target, replace(plan, keep=None), plan.keep is not None))
            yield ShareProcess(reader, writer, plan, tally)


def _send(writer: asyncio.StreamWriter, message: object) -> None:
    data = pickle.dumps(message)
    writer.write(len(data).to_bytes(_LENGTH_BYTES) + data)


async def _receive(reader: asyncio.StreamReader) -> Any:
    length = int.from_bytes(await reader.readexactly(_LENGTH_BYTES))
    return pickle.loads(await reader.readexactly(length))


async def _work() -> None:
    reader, writer = await asyncio.open_connection(sock=socket.socket(fileno=sys.stdout.fileno()))
    target, plan, keeping = await _receive(reader)
    tally = LoadTally()

    def keep(match: Match) -> None:
        _send(writer, match)

    async def play(share: LoadShare) -> None:
        playing = asyncio.create_task(share.play())
        while not playing.done():
            await asyncio.wait([playing], timeout=_NEWS_SECONDS)
            _send(writer, tally.tell())
        _send(writer, playing.exception() or "done")

    try:
        share = LoadShare(target, replace(plan, keep=keep if keeping else None), tally)
        await share.prepare()
    except Refusal as refusal:
        _send(writer, refusal)
        await reader.read()
        return
    _send(writer, "done")
    tasks = []
    while True:  # Until the parent hangs up.
        if (order := await _receive(reader)) == "play":
            tasks.append(asyncio.create_task(play(share)))
        else:
            share.obey(order)


if __name__ == "__main__":
    with suppress(asyncio.IncompleteReadError, ConnectionError):
        uvloop.run(_work())
