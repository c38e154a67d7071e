"""Leases keep replicas from doing the same work at once. Nothing is correct because of one."""

from salvo.server.store import keys
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.scripts import script

_TAKE = script(__name__, "lease")


class Lease:
    def __init__(self, store: Store, work: str) -> None:
        self._store = store
        self._key = keys.directory(f"lease:{work}")

    async def take(self, seconds: float) -> bool:
        return bool(await self._store.run(keys.DIRECTORY, _TAKE, (self._key,), (round(seconds * 1000),)))

    async def end_in(self, seconds: float) -> None:
        await self._store.call(keys.DIRECTORY, "PEXPIRE", self._key, round(seconds * 1000))
