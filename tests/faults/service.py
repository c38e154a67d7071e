"""A store and replicas of a test's own. Starting them never blocks the event loop that its bots play on."""

import asyncio
import os
import shutil
import signal
import sys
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
        """`replicas` is a count of today's replicas, or the Python of each one's installation."""
        pythons = [sys.executable] * replicas if isinstance(replicas, int) else replicas
        service = cls(stack, folder)
        stack.push(service._store)
        await service.start_store()
        service.replicas = await asyncio.gather(*(service._replica(python) for python in pythons))
        service.address = ",".join(replica.address for replica in service.replicas)
        return service

    async def crews(self, hold_at):
        """Two players on the first replica. The first one's bots are held."""
        return [await Crew.sign_up(self._stack, self.address, *hold) for hold in ([hold_at], [])]

    async def _replica(self, python, *flags):
        replica = LocalReplica(*flags, redis=self.url, house=False, python=python)
        self._stack.callback(_discard, await asyncio.to_thread(replica.__enter__))
        return replica

    async def restart(self, replica, python=sys.executable):
        """Once the replica has ended, start another at its address."""
        await asyncio.to_thread(replica.process.wait)
        return await self._replica(python, "--listen", replica.address)

    async def start_store(self, folder=None):
        if folder:
            shutil.rmtree(self._folder)
            folder.rename(self._folder)
        self.url = await asyncio.to_thread(self._store.enter_context, private_store(self._folder))

    def kill_store(self):
        with redis.Redis.from_url(self.url) as store:
            os.kill(store.info("server")["process_id"], signal.SIGKILL)
        self._store.close()

    def copy_store(self, to):
        return shutil.copytree(self._folder, to, ignore=shutil.ignore_patterns("*.sock"))


def _discard(replica):
    replica.process.kill()
    replica.stop()
