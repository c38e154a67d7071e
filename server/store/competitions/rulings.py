"""Who is benched or banned from ladders and tournaments, and why.

A ruling on an account covers all its players, and leaves their own rulings as they are.
"""

import asyncio
import json
import math
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.store import keys
from salvo.server.store.damage import if_sound
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.overdraft import write_even_if_full

RULINGS = keys.directory("rulings")  # hash: a player's lower-case name -> JSON
ACCOUNT_RULINGS = keys.directory("account-rulings")  # the same, by an account's name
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

    def refusal(self, subject: str, now: int) -> Refusal:
        """It gives the reason, so it is for the owner and admins alone."""
        if not self.until_ms:
            state = "banned" if self.banned else "benched"
            return Refusal(Code.BENCHED, f"{subject} is {state} until an operator readmits it: {self.reason}")
        seconds, until = (self.until_ms - now) / 1000, datetime.fromtimestamp(self.until_ms / 1000, UTC)
        back = f"It may play again in {math.ceil(seconds)} s, or at once with a new version."
        message = f"{subject} is benched until {until:%Y-%m-%d %H:%M:%S} UTC. {self.reason} {back}"
        return Refusal(Code.BENCHED, message, seconds)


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
        """Each player's ruling, which is its account's unless the player is banned itself."""
        own, any_accounts = await asyncio.gather(
            self.on(players), self._store.call(keys.DIRECTORY, "EXISTS", ACCOUNT_RULINGS)
        )
        if not (players and any_accounts):
            return list(own)
        stored = await self._store.call(keys.DIRECTORY, "HMGET", keys.PLAYERS, *map(str.lower, players))
        wider = await self.on([json.loads(each)["account"] if each else "" for each in stored], accounts=True)
        return [it if it and it.banned else whole or it for it, whole in zip(own, wider, strict=True)]

    async def on(self, names: Sequence[str], *, accounts: bool = False) -> list[Ruling | None]:
        """The rulings that were made on just these players, or these accounts."""
        if not names:
            return []
        key = ACCOUNT_RULINGS if accounts else RULINGS
        stored = await self._store.call(keys.DIRECTORY, "HMGET", key, *map(str.lower, names))
        return [
            each and (if_sound(f"the ruling on {name}", _ruling, each) or _DAMAGED)
            for name, each in zip(names, stored, strict=True)
        ]

    async def check_may_add(self, account: str, name: str) -> None:
        """Refuse a new player to an account that is benched or banned."""
        (ruling,) = await self.on([account], accounts=True)
        if ruling and not await self._store.call(keys.DIRECTORY, "HEXISTS", keys.PLAYERS, name.lower()):
            raise ruling.refusal(f"The account {account}", 0)

    async def banned(self) -> frozenset[str]:
        """Names, in lower case. The rulings are read again only after a change, or once a second."""
        changes, now = await self._store.call(keys.DIRECTORY, "GET", _CHANGES), time.monotonic()
        if changes != self._bans.changes or now - self._bans.read_at > _TRUSTED_SECONDS:
            self._bans = _Bans(await self._read_banned(), changes, now)
        return self._bans.names

    async def _read_banned(self) -> frozenset[str]:
        players, accounts = await asyncio.gather(self._bans_on(accounts=False), self._bans_on(accounts=True))
        owned = await asyncio.gather(
            *(self._store.call(keys.DIRECTORY, "SMEMBERS", keys.of_account(it, "players")) for it in accounts)
        )
        return frozenset(players).union(name.decode() for names in owned for name in names)

    async def _bans_on(self, *, accounts: bool) -> list[str]:
        found = await self._store.call(keys.DIRECTORY, "HGETALL", ACCOUNT_RULINGS if accounts else RULINGS)
        # Most rulings are benchings, and this spares decoding them.
        likely = [name.decode() for name, it in zip(found[::2], found[1::2], strict=True) if b"true" in it]
        rulings = zip(likely, await self.on(likely, accounts=accounts), strict=True)
        return [name for name, ruling in rulings if ruling and ruling.banned]

    async def set(self, name: str, ruling: Ruling | None, *, account: bool = False) -> None:
        key = ACCOUNT_RULINGS if account else RULINGS
        if ruling is None:
            await self._store.call(keys.DIRECTORY, "HDEL", key, name.lower())
        else:
            await write_even_if_full(
                self._store, keys.DIRECTORY, "HSET", key, name.lower(), json.dumps(ruling._asdict())
            )
        await write_even_if_full(self._store, keys.DIRECTORY, "INCR", _CHANGES)
