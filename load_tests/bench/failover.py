"""How long matches stand still when their replica is killed: `python -m salvo.load.bench.failover`.

Both seats of every match play through the SDK on one replica, which is killed in mid-battle. The other has
none of the matches cached. A match has moved again when a bot sees a shot that was chosen after the kill.
"""

import asyncio
import statistics
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path

import psutil

from salvo.load.bench.machine import cpu_seconds
from salvo.sdk import Bot, Cell, Client, Runner, Ship, View
from salvo.server.local import LocalReplica
from salvo.server.store.local.private import private_store

MATCHES = 200
KILLS = 3
TARGET_SECONDS = 1.0
_KILL_AFTER_SHOTS = 60
_MOST_SECONDS = 120


class _FailoverTimer:
    """Kills the replica once every match is well under way, and notes when each moves again."""

    def __init__(self, replica: LocalReplica, survivor: LocalReplica) -> None:
        self.stalls: list[float] = []
        self.done = asyncio.Event()
        self.cpu = 0.0
        self._replica = replica
        self._survivor = psutil.Process(survivor.pid)
        self._shots: dict[str, int] = {}
        self._under_way: set[str] = set()
        self._killed_at = 0.0

    def see(self, view: View) -> None:
        match_id, shots = view.match_id, len(view.shots) + len(view.enemy_shots)
        if not self._killed_at:
            self._shots[match_id] = shots
            if shots >= _KILL_AFTER_SHOTS:
                self._under_way.add(match_id)
            if len(self._under_way) == MATCHES:
                self.cpu = -self._cpu_so_far()
                self._killed_at = time.monotonic()
                self._replica.process.kill()
        # The dead replica may have committed the very next shot, so only the one after it counts.
        elif match_id in self._shots and shots >= self._shots[match_id] + 2:
            del self._shots[match_id]
            self.stalls.append(time.monotonic() - self._killed_at)
            if not self._shots:
                self.cpu += self._cpu_so_far()
                self.done.set()

    def _cpu_so_far(self) -> float:
        return time.process_time() + cpu_seconds(self._survivor)


async def _time_a_kill(doomed: LocalReplica, survivor: LocalReplica) -> _FailoverTimer:
    timer = _FailoverTimer(doomed, survivor)

    class Misser(Bot):
        """Lays a ship on the squares that it fires at last, so that no match ends early."""

        async def place(self, view: View) -> list[Ship]:
            return [Ship.parse(at) for at in ("A6-E6", "A7-D7", "A8-C8", "A9-C9", "I10-J10")]

        async def fire(self, view: View) -> Cell:
            timer.see(view)
            return view.open_cells[0]

    async with AsyncExitStack() as stack, asyncio.timeout(_MOST_SECONDS):
        runners = []
        for name in ("ada", "bob"):
            client = await stack.enter_async_context(Client(f"{doomed.address},{survivor.address}"))
            await client.create_account(name, scopes=["load"])
            runners.append(await stack.enter_async_context(Runner(client, Misser)))
        first_end = asyncio.ensure_future(
            anext(runners[0].challenge("bob", games=MATCHES, concurrency=MATCHES))
        )
        first_end.add_done_callback(lambda _: timer.done.set())
        await timer.done.wait()
        if first_end.done():
            raise RuntimeError(f"A match ended ({first_end.result()['reason']}) before all had moved again.")
        first_end.cancel()
    return timer


def main() -> int:
    stalls: list[float] = []
    for kill in range(1, KILLS + 1):
        with (
            tempfile.TemporaryDirectory(prefix="salvo-") as folder,
            private_store(Path(folder)) as url,
            LocalReplica(redis=url, house=False) as doomed,
            LocalReplica(redis=url, house=False) as survivor,
        ):
            latest = asyncio.run(_time_a_kill(doomed, survivor))
        cpu = f"{latest.cpu:.2f} s of CPU in the bots and the other replica"
        print(f"Kill {kill}: {_summary(latest.stalls)}; {cpu}", file=sys.stderr)
        stalls += latest.stalls
    print(f"{MATCHES} matches, {KILLS} kills: {_summary(stalls)} (target: under {TARGET_SECONDS:g} s)")
    return int(max(stalls) >= TARGET_SECONDS)


def _summary(stalls: list[float]) -> str:
    return f"moving again after {statistics.median(stalls):.2f} s at the median, {max(stalls):.2f} s at most"


if __name__ == "__main__":
    sys.exit(main())
