"""The unit of offline work, and what comes back from it.

A series holds all that its games depend on, so it gives the same results in
any process. Its length is fixed, since a bot's memory lasts as long as it does.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from salvo.sdk._game.conduct import BotError, FaultKind
from salvo.sdk._loading.params import Params
from salvo.server.engine.clock import FOR_BOTS, TimeControl
from salvo.server.engine.rules import Rules
from salvo.server.engine.ship import Fleet

SERIES_GAMES = 20

TARGET = "target"


class ArenaSeries(NamedTuple):
    """`bots` are BOT arguments, and `params` their parameters, by seat.

    A lone bot fires at a target that never beats it. That has each of `fleets` in turn, or uniform ones.
    """

    bots: tuple[str, ...]
    rules: Rules
    seed: int
    clock: TimeControl = FOR_BOTS
    numbers: range = range(SERIES_GAMES)
    same_fleets: bool = False
    records: bool = False
    until_fault: bool = False
    params: tuple[Params, ...] = ()  # Empty, or one for each bot.
    fleets: tuple[Fleet, ...] = ()
    labels: tuple[str, ...] = ()  # The bots' names in the round robin that this series is part of.

    @property
    def all_params(self) -> tuple[Params, ...]:
        return self.params or ({},) * len(self.bots)

    @property
    def names(self) -> tuple[str, ...]:
        """One for each bot, and no two alike."""
        bots = list(map(player_name, self.bots, self.all_params))
        return self.labels or tuple(
            f"{bot} ({n + 1})" if bot in bots[:n] else bot for n, bot in enumerate(bots)
        )

    @property
    def players(self) -> tuple[str, str]:
        first, second = (*self.names, TARGET)[:2]
        return first, second

    def between(self, pairing: tuple[int, int]) -> "ArenaSeries":
        """Of a round robin's bots, the two at these places."""
        return self._replace(
            bots=tuple(self.bots[n] for n in pairing),
            params=tuple(self.all_params[n] for n in pairing),
            labels=tuple(self.names[n] for n in pairing),
        )

    def repeated(self, games: int) -> Iterator["ArenaSeries"]:
        for start in range(0, games, SERIES_GAMES):
            numbers = range(start, min(games, start + SERIES_GAMES))
            fleets = tuple(self.fleets[number % len(self.fleets)] for number in numbers if self.fleets)
            yield self._replace(numbers=numbers, fleets=fleets)


def player_name(spec: str, params: Params) -> str:
    settings = ", ".join(f"{name}={value}" for name, value in params.items())
    return f"{spec} ({settings[:200]})" if settings else spec


def trial_series(
    spec: str, params: Params, rules: Rules, seed: int, clock: TimeControl, games: int
) -> list[ArenaSeries]:
    """Alone, a bot reaches every endgame. Against hunter it has the other seat, is hit, and may lose."""
    return [
        ArenaSeries(
            bots, rules, seed, clock, range(games), until_fault=True, params=({}, params)[-len(bots) :]
        )
        for bots in ((spec,), ("house:hunter", spec))
    ]


class BotFault(NamedTuple):
    seat: int
    kind: FaultKind
    error: BotError


def distinct_faults(faults: Iterable[BotFault]) -> list[BotFault]:
    """The first fault of each kind in each of the bot's methods, whose name opens the message."""
    first: dict[tuple[str, str], BotFault] = {}
    for fault in faults:
        first.setdefault((fault.kind, fault.error.message.partition("(")[0]), fault)
    return list(first.values())


class ArenaGame(NamedTuple):
    """Pairs are by seat. A shot is its square's place in reading order, and `record` is JSON if asked for."""

    number: int
    winner: int
    played_out: bool
    fleets: tuple[Fleet, Fleet]
    shots: tuple[list[int], list[int]]
    faults: tuple[BotFault, ...]
    slowest_shots: tuple[float, ...]  # Seconds, for each of the series' bots.
    record: str
    warnings: tuple[str, ...] = ()  # What the bots' processes said of their code as they loaded it.


class TrialResult(NamedTuple):
    """How a bot behaved under one rule set."""

    games: int
    faults: list[BotFault]
    slowest_ms: float
    warnings: tuple[str, ...]
