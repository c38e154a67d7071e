"""Killed and frozen hosts, on a replica of their own, since an older release beside it would forbid hosting.

Each fault strikes every running host in mid-game, and only then is another started. The clock is shorter
than the wait for it, so a hosted bot that was charged for that wait would lose on time.
"""

import asyncio
import itertools
import secrets
import signal
import subprocess
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import partial

from salvo._child import child_process, environment_without_settings, module_command
from salvo.load.chaos.checker import Violation
from salvo.load.chaos.crowd import PATIENCE_SECONDS
from salvo.sdk import Bot, Cell, Client, Runner, View
from salvo.sdk._connection.client import connection_of
from salvo.sdk._connection.rpcs import Rpcs
from salvo.server.engine.clock import TimeControl, TimeoutPolicy
from salvo.server.engine.events import Reason
from salvo.server.local import LocalReplica

_BOTS = [f"hosted-{number}" for number in range(3)]
_CLOCK = TimeControl(30_000, 3_000, 0, TimeoutPolicy.FORFEIT)
_SHOTS_BEFORE = 3
_POLL_SECONDS = 0.05
_SOURCE = b"""
import time
from salvo.sdk import Bot

class Steady(Bot):
    def fire(self, view):
        if view.opponent == "rival":
            time.sleep(0.02)
        return view.open_cells[0]
"""


def _host_process(address: str, token: str) -> AbstractContextManager[subprocess.Popen[bytes]]:
    command = module_command("salvo.cli", "host", "--server", address)
    return child_process(command, env=environment_without_settings() | {"SALVO_TOKEN": token})


async def strike_hosts(faults: int, say: Callable[[str], None]) -> tuple[Counter[str], list[Violation]]:
    """How many faults of each kind struck, and the promises that were broken."""
    struck: Counter[str] = Counter()
    violations: list[Violation] = []
    with ExitStack() as stack:
        address = stack.enter_context(LocalReplica("--hosting", house=False)).address
        async with Client(address) as operator, Client(address) as author, Client(address) as rival:
            token = await operator.create_account("hosts", scopes=["host"])
            await author.create_account("author")
            await rival.create_account("rival")
            hosts = [stack.enter_context(_host_process(address, token))]

            def strike(how: signal.Signals) -> None:
                for host in hosts:
                    host.send_signal(how)
                hosts.append(stack.enter_context(_host_process(address, token)))

            kinds = itertools.cycle({"freeze_host": signal.SIGSTOP, "kill_host": signal.SIGKILL}.items())
            try:
                async with asyncio.timeout(PATIENCE_SECONDS):
                    await asyncio.gather(*(_hand_in(author, name) for name in _BOTS))
                for number, (kind, how) in enumerate(itertools.islice(kinds, faults), 1):
                    say(f"{number:>4}/{faults}  {kind.replace('_', ' a ')}, {len(_BOTS)} hosted games live")
                    try:
                        async with asyncio.timeout(PATIENCE_SECONDS):
                            violations += await _play_through(rival, partial(strike, how))
                    finally:
                        for host in hosts:
                            host.send_signal(signal.SIGCONT)
                    struck[kind] += 1
            except TimeoutError:
                what = f"they made no headway for {PATIENCE_SECONDS:g} s"
                violations.append(Violation("progress", "the hosted bots", what))
    return struck, violations


async def _hand_in(author: Client, name: str) -> None:
    rpcs, upload = Rpcs(connection_of(author)), secrets.token_hex(16)
    await rpcs.put_chunk(upload_id=upload, data=_SOURCE)
    await rpcs.submit(name=name, upload_id=upload, chunk_count=1, file_name="bot.py")
    while not (await rpcs.get_bot(name=name)).bot.running:
        await asyncio.sleep(_POLL_SECONDS)


async def _play_through(rival: Client, strike: Callable[[], None]) -> list[Violation]:
    under_way: set[str] = set()

    class Rival(Bot):
        async def fire(self, view: View) -> Cell:
            if len(view.shots) == _SHOTS_BEFORE:
                under_way.add(view.match_id)
                if len(under_way) == len(_BOTS):
                    strike()
            return view.open_cells[0]

    async def play(name: str) -> list[Violation]:
        [record] = [each async for each in runner.challenge(name, time_control=_CLOCK)]
        if record["reason"] == Reason.FLEET_SUNK:
            return []
        return [Violation("clocks", f"match {record['id']}", f"{name}'s game ended by {record['reason']}")]

    async with Runner(rival, Rival) as runner:
        return [*itertools.chain(*await asyncio.gather(*map(play, _BOTS)))]
