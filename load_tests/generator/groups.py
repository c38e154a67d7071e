"""Who plays whom, and on how many connections. This is all that the two profiles differ in.

A table is a challenger, its opponent and their spectators, each on a connection of its own. A ladder has
a few tables with many matches each, and a crowd a table for each match.
"""

import math
import resource
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from salvo.load.generator.pace import Schedule, Thinking
from salvo.load.generator.plan import Plan
from salvo.load.generator.player import Player
from salvo.load.generator.spectator import Spectator
from salvo.load.generator.tally import Tally
from salvo.server.engine.refusal import Code, Refusal

_FEWEST_TABLES = 2
_MOST_MATCHES_AT_A_TABLE = 25_000  # The ids of all of them must fit one frame.
_MOST_FOR_AN_ORDINARY_ACCOUNT = 5000  # Half of what its stream may follow.
_SPARE_FILES = 100


class Target(NamedTuple):
    """`shared_name` starts the names of three players that all tables share; if empty, each gets new ones."""

    addresses: Sequence[str]
    token: str
    tls: bool
    ca_file: Path | None
    shared_name: str


class Table(NamedTuple):
    host: Player
    guest: Player
    spectators: list[Spectator]

    @property
    def clients(self) -> list[Player | Spectator]:
        return [self.host, self.guest, *self.spectators]


def lay_tables(target: Target, plan: Plan, tally: Tally, pace: Thinking | Schedule | None) -> list[Table]:
    """Raises Refusal if this process may not open enough connections."""
    most = _MOST_FOR_AN_ORDINARY_ACCOUNT if target.shared_name else _MOST_MATCHES_AT_A_TABLE
    few = max(_FEWEST_TABLES, len(target.addresses), math.ceil(plan.matches / most))
    count = plan.matches if plan.profile == "crowd" else min(plan.matches, few)
    allow_connections(count * (2 + plan.spectators))
    # New names keep two runs on one account from being assigned each other's matches.
    run = target.shared_name or f"load-{secrets.token_hex(4)}"
    tables = []
    for number in range(count):
        stem = f"{run}-" if target.shared_name else f"{run}-{number}"
        guest = Player(f"{stem}b", plan, tally, pace=pace)
        host = Player(f"{stem}a", plan, tally, guest.name, pace)
        spectators = [Spectator(f"{run}-s", tally) for _ in range(plan.spectators)]
        host.on_match += [spectator.watch for spectator in spectators]
        if target.shared_name:
            guest.attends = False
            host.on_match.append(guest.join)
        tables.append(Table(host, guest, spectators))
    return tables


def allow_connections(connections: int) -> None:
    needed = connections + _SPARE_FILES
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft != resource.RLIM_INFINITY and soft < needed:
        try:
            resource.setrlimit(resource.RLIMIT_NOFILE, (needed, hard))
        except (ValueError, OSError):
            limit = soft if hard == resource.RLIM_INFINITY else hard
            raise Refusal(
                Code.LIMIT_REACHED,
                f"{connections:,} connections need {needed:,} open files, and this system allows a process "
                f"{limit:,}. Raise the hard limit (ulimit -Hn), or share them among more --workers.",
            ) from None
