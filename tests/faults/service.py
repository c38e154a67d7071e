"""A store and replicas of a test's own. Starting them never blocks the event loop that its bots play on."""

import asyncio
import os
import shutil
import signal
from contextlib import ExitStack

import redis
from faults.crew import Crew

from salvo.server.local import LocalReplica
from salvo.server.store.local.private import private_store


class Service:
    def __init__(self, stack, folder):
        self._stack, self._folder, self._store = stack, folder, ExitStack()

    @classmethod
    async def start(cls, stack, folder, replicas):
        service = cls(stack, folder)
        stack.push(service._store)
        await service.start_store()
        service.replicas = await asyncio.gather(*(service._replica() for _ in range(replicas)))
        service.address = ",".join(replica.address for replica in service.replicas)
        return service

    async def crews(self, hold_at):
        """Two players on the first replica. The first one's bots are held."""
        return [await Crew.sign_up(self._stack, self.address, *hold) for hold in ([hold_at], [])]

    async def _replica(self, *flags):
        replica = LocalReplica(*flags, redis=self._url, house=False)
        self._stack.callback(_discard, await asyncio.to_thread(replica.__enter__))
        return replica

    async def restart(self, replica):
        await asyncio.to_thread(replica.process.wait)
        return await self._replica("--listen", replica.address)

    async def start_store(self, folder=None):
        if folder:
            shutil.rmtree(self._folder)
            folder.rename(self._folder)
        self._url = await asyncio.to_thread(self._store.enter_context, private_store(self._folder))

    def kill_store(self):
        with redis.Redis.from_url(self._url) as store:
            os.kill(store.info("server")["process_id"], signal.SIGKILL)
        self._store.close()

    def copy_store(self, to):
        return shutil.copytree(self._folder, to, ignore=shutil.ignore_patterns("*.sock"))


def _discard(replica):
    replica.process.kill()
    replica.stop()
