"""Whose turn it is among a ladder's hosted bots, which would otherwise play without end.

New versions go first, and then whoever has waited longest. The more games a
version has, the longer it rests after each.
"""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

_NEW_GAMES = 10
_TIRELESS_GAMES = 100
_FIRST_REST_MS, _LONGEST_REST_MS = 1000, 6 * 3_600_000
_GAMES_TO_DOUBLE_REST = 20
# More bots are called than can play, so that the first have a choice of opponents.
_SPARE = 8
_MOST_OF_ONE_OWNER = 4


class IdleBot(NamedTuple):
    """`games` are those of its current version."""

    name: str
    owner: str
    games: int
    paired_ms: int

    def is_due(self, now: int) -> bool:
        return not (rest := rest_ms(self.games)) or now >= self.paired_ms + rest


def rest_ms(games: int) -> int:
    if games < _TIRELESS_GAMES:
        return 0
    doublings = min((games - _TIRELESS_GAMES) // _GAMES_TO_DOUBLE_REST, 32)
    return min(_FIRST_REST_MS << doublings, _LONGEST_REST_MS)


def called_up(idle: Iterable[IdleBot], seats: int, now: int) -> list[IdleBot]:
    """The bots to choose from for so many free seats, in turn. Those that rest come last, as opponents."""

    def turn(bot: IdleBot) -> tuple[bool, int, int]:
        return not bot.is_due(now), min(bot.games, _NEW_GAMES), bot.paired_ms

    called, owners = list[IdleBot](), Counter[str]()
    for bot in sorted(idle, key=turn):
        owners[bot.owner] += 1
        if owners[bot.owner] <= _MOST_OF_ONE_OWNER:
            called.append(bot)
    return called[: seats + _SPARE]
