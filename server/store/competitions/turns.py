"""How much each hosted bot has played in a season. It only decides whose turn is next."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from salvo.server.store import keys
from salvo.server.store.competitions.ladders import SeasonId, packed, unpacked
from salvo.server.store.damage import if_sound
from salvo.server.store.redis.connection import Store


class TurnsTaken(NamedTuple):
    """`games` counts those that were started, by version."""

    paired_ms: int
    games: Mapping[str, int]

    def after(self, version: str, now: int) -> "TurnsTaken":
        return TurnsTaken(now, {**self.games, version: self.games.get(version, 0) + 1})


class Turns:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def of(self, season: SeasonId, bots: Sequence[str]) -> list[TurnsTaken]:
        stored = await self._store.call(keys.DIRECTORY, "HMGET", _turns(season), *bots)
        return [
            (each and if_sound(f"the turns of {name}", _taken, each)) or TurnsTaken(0, {})
            for name, each in zip(bots, stored, strict=True)
        ]

    async def note(self, season: SeasonId, bot: str, version: str, now: int) -> None:
        (taken,) = await self.of(season, [bot])
        await self._store.call(
            keys.DIRECTORY, "HSET", _turns(season), bot, packed(*taken.after(version, now))
        )


def _taken(stored: bytes) -> TurnsTaken:
    paired_ms, games = unpacked(stored)
    return TurnsTaken(int(paired_ms), {version: int(count) for version, count in dict(games).items()})


def _turns(season: SeasonId) -> bytes:
    """Hash: a hosted bot -> when it was last paired, and its games by version."""
    return season.key("turns")
