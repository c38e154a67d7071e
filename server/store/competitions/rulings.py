"""Who is benched or banned from ladders and tournaments, and why."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from salvo.server.store import keys
from salvo.server.store.competitions.damage import if_sound
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.overdraft import write_even_if_full

RULINGS = keys.directory("rulings")  # hash: a player's lower-case name -> JSON


class Ruling(NamedTuple):
    """An automatic benching ends at `until_ms`, and is for one `version`. An operator's has neither."""

    banned: bool
    reason: str
    until_ms: int = 0
    version: str | None = None

    def holds(self, now: int, version: str) -> bool:
        return (not self.until_ms or now < self.until_ms) and self.version in (None, version)


_DAMAGED = Ruling(False, "The store's record of its ruling is damaged.")


def _ruling(stored: bytes) -> Ruling:
    return Ruling(**json.loads(stored))


class Rulings:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def of(self, players: Sequence[str]) -> list[Ruling | None]:
        if not players:
            return []
        stored = await self._store.call(keys.DIRECTORY, "HMGET", RULINGS, *(name.lower() for name in players))
        return [
            each and (if_sound(f"the ruling on {name}", _ruling, each) or _DAMAGED)
            for name, each in zip(players, stored, strict=True)
        ]

    async def banned(self) -> frozenset[str]:
        """Names, in lower case."""
        found = await self._store.call(keys.DIRECTORY, "HGETALL", RULINGS)
        # Most rulings are benchings, and this spares decoding them.
        likely = [name.decode() for name, it in zip(found[::2], found[1::2], strict=True) if b"true" in it]
        rulings = zip(likely, await self.of(likely), strict=True)
        return frozenset(name for name, ruling in rulings if ruling and ruling.banned)

    async def set(self, player: str, ruling: Ruling | None) -> None:
        if ruling is None:
            await self._store.call(keys.DIRECTORY, "HDEL", RULINGS, player.lower())
        else:
            await write_even_if_full(
                self._store, keys.DIRECTORY, "HSET", RULINGS, player.lower(), json.dumps(ruling._asdict())
            )
