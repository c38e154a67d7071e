"""When hand-ins close. The scripts that change a bot read these keys too, and have the last word."""

from datetime import UTC, datetime

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.store import keys
from salvo.server.store.damage import decoding
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.overdraft import write_even_if_full
from salvo.server.store.submissions import places

_FORMAT = 1


class HandInDeadline:
    """An empty account stands for everyone, and a time of 0 for no deadline."""

    def __init__(self, store: Store) -> None:
        self._store = store

    async def now(self) -> int:
        seconds, microseconds = await self._store.call(keys.DIRECTORY, "TIME")
        return int(seconds) * 1000 + int(microseconds) // 1000

    async def closes_ms(self, account: str = "") -> int:
        """An extension can only put the deadline off."""
        for_all = await self._read(places.DEADLINE)
        return max(for_all, await self._read(places.extension(account))) if for_all and account else for_all

    async def check_open(self, account: str) -> None:
        if (closes_ms := await self.closes_ms(account)) and closes_ms <= await self.now():
            raise closed(closes_ms)

    async def set(self, account: str, closes_ms: int) -> None:
        key = places.extension(account) if account else places.DEADLINE
        await self._read(key)  # One of a newer format is left alone.
        command = ("HSET", key, "format", _FORMAT, "closes_ms", closes_ms) if closes_ms else ("DEL", key)
        await write_even_if_full(self._store, keys.DIRECTORY, *command)

    async def _read(self, key: bytes) -> int:
        format, closes_ms = await self._store.call(keys.DIRECTORY, "HMGET", key, "format", "closes_ms")
        with decoding("the deadline for hand-ins"):
            if int(format or 0) > _FORMAT:
                message = f"The deadline is in format {int(format)}; this Salvo reads up to {_FORMAT}."
                raise Refusal(Code.NEWER_FORMAT, f"{message} Upgrade it.")
            return int(closes_ms or 0)


def in_words(time_ms: int) -> str:
    return f"{datetime.fromtimestamp(time_ms / 1000, UTC):%Y-%m-%d %H:%M:%S} UTC"


def closed(closes_ms: int) -> Refusal:
    message = f"Hand-ins closed at {in_words(closes_ms)}, so your bot stays as it was at that deadline."
    return Refusal(Code.WRONG_PHASE, f"{message} The organiser can give you an extension.")
