"""Who is benched or banned from ladders and tournaments, and why."""

import json
import math
import time
from collections.abc import Sequence
from typing import NamedTuple

from salvo.server.store import keys
from salvo.server.store.competitions.damage import if_sound
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.overdraft import write_even_if_full

RULINGS = keys.directory("rulings")  # hash: a player's lower-case name -> JSON
_CHANGES = keys.directory("ruling-changes")  # string: how often an operator has changed a ruling
# An older replica changes rulings without counting, as does one that dies between the two writes.
_TRUSTED_SECONDS = 1.0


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


class _Bans(NamedTuple):
    names: frozenset[str]
    changes: bytes | None
    read_at: float


class Rulings:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._bans = _Bans(frozenset(), None, -math.inf)

    async def of(self, players: Sequence[str]) -> list[Ruling | None]:
        if not players:
            return []
        stored = await self._store.call(keys.DIRECTORY, "HMGET", RULINGS, *(name.lower() for name in players))
        return [
            each and (if_sound(f"the ruling on {name}", _ruling, each) or _DAMAGED)
            for name, each in zip(players, stored, strict=True)
        ]

    async def banned(self) -> frozenset[str]:
        """Names, in lower case. The rulings are read again only after a change, or once a second."""
        changes, now = await self._store.call(keys.DIRECTORY, "GET", _CHANGES), time.monotonic()
        if changes != self._bans.changes or now - self._bans.read_at > _TRUSTED_SECONDS:
            self._bans = _Bans(await self._read_banned(), changes, now)
        return self._bans.names

    async def _read_banned(self) -> frozenset[str]:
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
        await write_even_if_full(self._store, keys.DIRECTORY, "INCR", _CHANGES)
