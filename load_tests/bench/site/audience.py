"""Anonymous spectators and readers, in a process of their own, on this benchmark's own server.

Each connects from a loopback address of its own, so that the limit on one address does not spare the server.
"""

import asyncio
import itertools
import json
import multiprocessing
import os
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager
from ipaddress import IPv4Address
from multiprocessing.connection import Connection
from typing import Any

import aiohttp
import uvloop
from google.protobuf import json_format

from salvo.load.generator.groups import allow_connections
from salvo.v1 import matches_pb2 as pb

_LONGEST_SECONDS = 600
_SETTLE_SECONDS = 5

Counts = dict[str, float]
Audience = Callable[[Connection], Coroutine[Any, Any, Counts]]
"""It says when it is in place, and returns once it is told that the match is over."""


@asynccontextmanager
async def beside(audience: Audience) -> AsyncIterator[Counts]:
    """The audience is in place within the block. What it counted is filled in afterwards."""
    processes, counts = multiprocessing.get_context("spawn"), Counts()
    ours, theirs = processes.Pipe()
    process = processes.Process(target=_attend, args=(audience, theirs), daemon=True)
    process.start()
    theirs.close()
    try:
        await asyncio.to_thread(ours.recv)
        yield counts
        ours.send(None)
        counts |= await asyncio.to_thread(ours.recv)
    except (EOFError, BrokenPipeError):
        raise RuntimeError("The audience failed.") from None
    finally:
        process.kill()
        process.join()


def _attend(audience: Audience, pipe: Connection) -> None:
    os.nice(10)  # A real audience brings its own cores.
    pipe.send(uvloop.run(asyncio.wait_for(audience(pipe), _LONGEST_SECONDS)))


def _session(number: int) -> aiohttp.ClientSession:
    source = str(IPv4Address("127.1.0.1") + number)
    return aiohttp.ClientSession(connector=aiohttp.TCPConnector(local_addr=(source, 0)))


async def spectators(site: str, match_id: str, count: int, pipe: Connection) -> Counts:
    """Each follows the match on a WebSocket, and must get every event to the end."""
    follow = pb.PlayRequest(commands=[pb.Command(id=1, follow=pb.FollowRequest(match_id=match_id))])

    async def watch(socket: aiohttp.ClientWebSocketResponse, following: asyncio.Event) -> int:
        seen = 0
        await socket.send_str(json_format.MessageToJson(follow))
        async for message in socket:
            frame = json.loads(message.data)
            for reply in frame.get("replies", ()):
                if "error" in reply:
                    raise RuntimeError(f"A spectator was refused: {reply['error']}")
                following.set()
            for event in frame.get("events", ()):
                seen += 1
                if int(event["number"]) != seen:
                    raise RuntimeError("A spectator missed an event.")
                if "ended" in event:
                    return seen
        raise RuntimeError("A spectator lost its connection.")

    allow_connections(count)
    async with AsyncExitStack() as stack, asyncio.TaskGroup() as tasks:
        watching = []
        for number in range(count):
            session, following = await stack.enter_async_context(_session(number)), asyncio.Event()
            socket = await session.ws_connect(f"{site}/v1/play", protocols=["salvo.v1.json"])
            watching.append(tasks.create_task(watch(socket, following)))
            await following.wait()
        pipe.send(None)
        events = sum(await asyncio.gather(*watching))
        await asyncio.to_thread(pipe.recv)
    return {"events": events}


async def readers(urls: list[str], count: int, pipe: Connection) -> Counts:
    """Each asks for one page after another, and pauses only for as long as a refusal tells it to."""
    wanted, answers = itertools.cycle(urls), Counter[int]()

    async def read(number: int) -> None:
        async with _session(number) as session:
            for url in wanted:
                async with session.get(url) as response:
                    await response.read()
                answers[response.status] += 1
                if response.status == 429:
                    await asyncio.sleep(float(response.headers.get("Retry-After", 1)))
                elif response.status != 200:
                    raise RuntimeError(f"{url} answered {response.status}.")

    async with asyncio.TaskGroup() as tasks:
        reading = [tasks.create_task(read(number)) for number in range(count)]
        await asyncio.sleep(_SETTLE_SECONDS)  # The allowed burst is spent by then.
        answers.clear()
        began = time.monotonic()
        pipe.send(None)
        await asyncio.to_thread(pipe.recv)
        for task in reading:
            task.cancel()
    return {"pages": answers[200], "refusals": answers[429], "seconds": time.monotonic() - began}
