"""Writing past the store's `maxmemory`, which only running matches and the operator's acts may need."""

from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.link import Argument
from salvo.server.store.redis.scripts import script

_WRITE = script(__name__, "write")


async def write_even_if_full(store: Store, partition: int, command: str, key: bytes, *rest: Argument) -> None:
    await store.run(partition, _WRITE, (key,), (command, *rest))
