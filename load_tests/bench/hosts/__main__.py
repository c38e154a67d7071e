"""One host carries submitted bots through a ladder, while one of them spins and another hoards memory.

The server is `salvo serve --host-bots` with its usual settings. The ladder is paused until every bot has
passed its trial. While it then runs at full speed, one more bot is handed in and timed.
"""

import argparse
import asyncio
import secrets
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path

import psutil

from salvo.load.bench.command import Report, between, conclude
from salvo.load.bench.figures import Figure, judge
from salvo.load.bench.hosts import entrant
from salvo.load.bench.machine import describe_temporary
from salvo.sdk import Client
from salvo.sdk._connection.client import connection_of
from salvo.sdk._connection.rpcs import Rpcs
from salvo.server.local import LocalReplica
from salvo.v1 import game_pb2, hosting_pb2, ladder_pb2

_ROGUES = ("spin", "hog")
_ONE_IN_SO_MANY_USES_NUMPY = 10
_HANDED_IN_AT_ONCE = 4
_STALL_SECONDS = 300
_POLL_SECONDS = 0.25


async def _polls(awaited: str) -> AsyncIterator[None]:
    give_up = time.monotonic() + _STALL_SECONDS
    while time.monotonic() < give_up:
        yield
        await asyncio.sleep(_POLL_SECONDS)
    raise RuntimeError(f"Gave up waiting for {awaited}.")


async def _hand_in(address: str, name: str, skill: float, habit: str) -> None:
    """As a new account, and until the bot has passed its trial."""
    async with Client(address) as client:
        await client.create_account(f"owner-of-{name}")
        rpcs, upload = Rpcs(connection_of(client)), secrets.token_hex(8)
        await rpcs.put_chunk(upload_id=upload, data=Path(entrant.__file__).read_bytes())
        params = [f"skill={skill:.3f}", f"habit={habit}"]
        await rpcs.submit(
            name=name, upload_id=upload, chunk_count=1, file_name="entrant.py", params=params, ladder=True
        )
        async for _ in _polls(f"the trial of {name}"):
            (version,) = (await rpcs.get_bot(name=name)).bot.versions
            if version.faults:
                raise RuntimeError(f"{name} failed its trial: {version.faults[0].message}")
            if version.state == hosting_pb2.VERSION_STATE_ACCEPTED:
                return


async def _enter_all(address: str, bots: int) -> None:
    turns = asyncio.Semaphore(_HANDED_IN_AT_ONCE)

    async def enter(number: int) -> None:
        usual = "plain" if number % _ONE_IN_SO_MANY_USES_NUMPY else "numpy"
        habit = _ROGUES[number] if number < len(_ROGUES) else usual
        async with turns:
            await _hand_in(address, f"{entrant.PREFIX}{habit}-{number}", number / bots, habit)

    await asyncio.gather(*map(enter, range(bots)))


async def _time_a_newcomer(address: str, admin: Rpcs) -> float:
    """Seconds from the hand-in to the end of its first rated game."""
    name, start = f"{entrant.PREFIX}newcomer", time.monotonic()
    await _hand_in(address, name, 1, "plain")
    async for _ in _polls("the newcomer's first game"):
        if [result async for result in admin.list_results(player=name)]:
            break
    return time.monotonic() - start


async def _wait_for_games(admin: Rpcs, games: int) -> list[ladder_pb2.RatedResult]:
    """The first so many results that have a submitted bot in them."""
    found: dict[str, ladder_pb2.RatedResult] = {}
    while len(found) < games:
        before = len(found)
        async for _ in _polls("another rated game"):
            async for result in admin.list_results():
                if result.match_id in found:
                    break
                if any(name.startswith(entrant.PREFIX) for name in result.players):
                    found[result.match_id] = result
            if len(found) > before:
                break
        await asyncio.sleep(1)
    return sorted(found.values(), key=lambda result: result.ended_ms)[:games]


def _host_mb(server: psutil.Process) -> float:
    """The resident memory of the host and its bots. Pages that they share count once for each."""
    total = 0
    for child in server.children():
        with suppress(psutil.NoSuchProcess):
            for process in (child, *child.children(recursive=True)) if _is_host(child) else ():
                with suppress(psutil.NoSuchProcess):
                    total += process.memory_info().rss
    return total / 1e6


def _is_host(process: psutil.Process) -> bool:
    return not {"host", "salvo.host"}.isdisjoint(process.cmdline())


async def _bench(server: LocalReplica, bots: int, games: int) -> Report:
    samples: list[float] = []

    async def watch_memory() -> None:
        while True:
            samples.append(_host_mb(psutil.Process(server.pid)))
            await asyncio.sleep(_POLL_SECONDS)

    async with Client(server.address) as client:
        await client.create_account("operator-of-the-bench", scopes=["admin"])
        admin, watching = Rpcs(connection_of(client)), asyncio.create_task(watch_memory())
        await admin.update_ladder(paused=True, reason="The bots are being handed in.")
        await _enter_all(server.address, bots)
        print(f"{bots} bots have passed their trials.", flush=True)
        await admin.update_ladder(paused=False, reason="The bots are in.")
        start = time.time()
        await _wait_for_games(admin, games // 10)
        first_game_seconds = await _time_a_newcomer(server.address, admin)
        results = await _wait_for_games(admin, games)
        watching.cancel()
    if not max(samples):
        raise RuntimeError("The host's process was not found.")
    return _report(results, results[-1].ended_ms / 1000 - start, max(samples), first_game_seconds)


def _report(
    results: list[ladder_pb2.RatedResult], seconds: float, peak_mb: float, first_game: float
) -> Report:
    def is_rogue(name: str) -> bool:
        return name.removeprefix(entrant.PREFIX).startswith(_ROGUES)

    forfeiters = [it.players[1 - it.winner] for it in results if it.reason != game_pb2.REASON_FLEET_SUNK]
    by_rogues = sum(map(is_rogue, forfeiters))
    played = Counter(name for it in results for name in it.players if name.startswith(entrant.PREFIX))
    shares = [count for name, count in played.items() if not is_rogue(name) and "newcomer" not in name]
    figures = [
        Figure("games_a_minute", "games a minute", len(results) / seconds * 60, None),
        Figure("host_mb", "most MB of the host and its bots", peak_mb, 2000),
        Figure("first_game_seconds", "seconds from hand-in to first rated result", first_game, 15),
        Figure("honest_forfeits", "games forfeited by well-behaved bots", len(forfeiters) - by_rogues, 0),
        Figure("rogue_forfeits", "games forfeited by the two rogues", by_rogues, None),
        Figure("fewest_games", "fewest games of a well-behaved bot", min(shares), None),
        Figure("most_games", "most games of a well-behaved bot", max(shares), None),
    ]
    return {figure.key: figure.value for figure in figures} | {"passed": judge(figures, 0)}


def main() -> Report:
    parser = argparse.ArgumentParser(prog="make bench-hosts", description=__doc__)
    parser.add_argument("--bots", type=between(4, 500), default=100)
    parser.add_argument("--games", type=between(10, 10_000), default=2000)
    options = parser.parse_args()
    print(describe_temporary(), flush=True)
    with LocalReplica("--host-bots") as server:
        return asyncio.run(_bench(server, options.bots, options.games))


if __name__ == "__main__":
    conclude(main)
