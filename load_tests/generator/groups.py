"""Who plays whom, and on how many connections. This is all that the two profiles differ in.

A group is a challenger, its opponent and their spectators, each on a connection of its own. A ladder has
a few groups with many matches each, and a crowd a group for each match.
"""

import math
import resource
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from salvo.load.generator.pace import FixedRatePace, ThinkingPace
from salvo.load.generator.plan import Plan
from salvo.load.generator.player import GeneratedPlayer
from salvo.load.generator.spectator import Spectator
from salvo.load.generator.tally import LoadTally
from salvo.server.engine.refusal import Code, Refusal

_FEWEST_GROUPS = 2
_MOST_MATCHES_IN_A_GROUP = 25_000  # The ids of all of them must fit one frame.
_MOST_FOR_AN_ORDINARY_ACCOUNT = 5000  # Half of what its stream may follow.
_SPARE_FILES = 100


class LoadTarget(NamedTuple):
    """`shared_name` starts the names of three players that all groups share; if empty, each gets new ones."""

    addresses: Sequence[str]
    token: str
    tls: bool
    ca_file: Path | None
    shared_name: str


class ClientGroup(NamedTuple):
    host: GeneratedPlayer
    guest: GeneratedPlayer
    spectators: list[Spectator]

    @property
    def clients(self) -> list[GeneratedPlayer | Spectator]:
        return [self.host, self.guest, *self.spectators]


def form_groups(
    target: LoadTarget, plan: Plan, tally: LoadTally, pace: ThinkingPace | FixedRatePace | None
) -> list[ClientGroup]:
    """Raises Refusal if this process may not open enough connections."""
    most = _MOST_FOR_AN_ORDINARY_ACCOUNT if target.shared_name else _MOST_MATCHES_IN_A_GROUP
    few = max(_FEWEST_GROUPS, len(target.addresses), math.ceil(plan.matches / most))
    count = plan.matches if plan.profile == "crowd" else min(plan.matches, few)
    allow_connections(count * (2 + plan.spectators))
    # New names keep two runs on one account from being assigned each other's matches.
    run = target.shared_name or f"load-{secrets.token_hex(4)}"
    groups = []
    for number in range(count):
        stem = f"{run}-" if target.shared_name else f"{run}-{number}"
        guest = GeneratedPlayer(f"{stem}b", plan, tally, pace=pace)
        host = GeneratedPlayer(f"{stem}a", plan, tally, guest.name, pace)
        spectators = [Spectator(f"{run}-s", tally) for _ in range(plan.spectators)]
        host.on_match += [spectator.watch for spectator in spectators]
        if target.shared_name:
            guest.attends = False
            host.on_match.append(guest.join)
        groups.append(ClientGroup(host, guest, spectators))
    return groups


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
