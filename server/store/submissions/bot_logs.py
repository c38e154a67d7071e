"""What hosted bots printed. A match has a log from each host that played part of it."""

from google.protobuf.message import DecodeError

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.store import keys
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.scripts import script
from salvo.server.store.submissions import places
from salvo.server.store.submissions.records import BOT_FORMAT, check_format
from salvo.v1.hosting_pb2 import BotLog

_ADD = script(__name__, "add_log")


def packed(log: BotLog) -> bytes:
    return bytes([BOT_FORMAT]) + log.SerializeToString()


class BotLogs:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def add(self, name: str, host_id: str, log: BotLog, most: int) -> None:
        arguments = f"{log.match_id}:{host_id}", packed(log), most
        await self._store.run(keys.DIRECTORY, _ADD, places.logs(name), arguments)

    async def newest(self, name: str, count: int, match_id: str = "") -> list[BotLog]:
        """The newest logs, of one match or of any, newest first."""
        logs, order = places.logs(name)
        fields = await self._store.call(keys.DIRECTORY, "LRANGE", order, 0, -1)
        wanted = [field for field in fields if field.startswith(match_id.encode())][:count]
        found = [await self._read(logs, field) for field in wanted]
        return [log for log in found if log is not None]

    async def of_trial(self, name: str, version: str) -> BotLog | None:
        return await self._read(places.bundle(name, version), b"trial")

    async def _read(self, key: bytes, field: bytes) -> BotLog | None:
        stored = await self._store.call(keys.DIRECTORY, "HGET", key, field)
        if not stored:
            return None
        check_format(stored[0])
        try:
            return BotLog.FromString(stored[1:])
        except DecodeError:
            raise Refusal(Code.INTERNAL, "The store's record of a bot's log is damaged.") from None
