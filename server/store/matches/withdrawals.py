"""The latest challenges from one account to one player that were cancelled, declined or left to expire."""

from salvo.server.store import keys
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.scripts import script

_NOTE = script(__name__, "note_withdrawal")
MOST_WITHDRAWALS = 100
_SPAN_MS = 60_000


class Withdrawals:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def note(self, account: str, opponent: str, match_id: str, time: int) -> None:
        partition, key = keys.partition_of_account(account), keys.withdrawals(account, opponent)
        await self._store.run(partition, _NOTE, (key,), (match_id, time, MOST_WITHDRAWALS, _SPAN_MS))

    async def too_many_until(self, account: str, opponent: str) -> int:
        """The time until which the last minute holds `MOST_WITHDRAWALS` of them. It may be past, or 0."""
        partition, key = keys.partition_of_account(account), keys.withdrawals(account, opponent)
        last = MOST_WITHDRAWALS - 1
        oldest = await self._store.call(partition, "ZREVRANGE", key, last, last, "WITHSCORES")
        return int(float(oldest[1])) + _SPAN_MS if oldest else 0
