"""A replica in the test's own process, whose code the test can patch."""

import asyncio
from contextlib import asynccontextmanager

from salvo.server.api.grpc.listener import Listener
from salvo.server.api.services import Services
from salvo.server.replica import Replica
from salvo.server.settings import Settings
from salvo.server.store.redis.connection import Store


@asynccontextmanager
async def replica_in_process(store_url):
    """Yields its address."""
    settings = Settings(listen="127.0.0.1:0")
    store = Store(store_url, settings.wait_replicas)
    running = [asyncio.create_task(store.keep_connected())]
    await store.up.wait()
    replica = Replica(settings, store, ())
    await replica.open_store()
    running.append(asyncio.create_task(replica.run()))
    await replica.clock.beating.wait()
    listener = Listener(replica, Services(replica))
    address, _ = listener.bind()
    await listener.start()
    yield address
    await listener.stop()
    for task in running:
        task.cancel()
    await asyncio.wait(running)
