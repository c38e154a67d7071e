"""A replica's hold on the store.

The hold is whole or it is broken. Any failure or change of primaries breaks
it: every call fails, `on_break` runs, and a new hold is made under a new
replica id. So nothing that rests on an id, such as who is woken for a match,
can outlive a gap in which a wake may have been lost.
"""

import asyncio
import secrets
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import structlog
from redis.exceptions import ConnectionError as RedisConnectionError
from redis.exceptions import RedisError

from salvo.server.engine.refusal import Refusal
from salvo.server.store import keys
from salvo.server.store.redis.link import ANSWER_SECONDS, Argument, Link, unavailable
from salvo.server.store.redis.topology import Node, Topology, explain

_log = structlog.get_logger()
_RECONNECT_SECONDS = 0.1
_RELOCATE_SECONDS = 0.5
_REPEAT_WARNING_SECONDS = 10


class Store:
    def __init__(self, url: str, wait_replicas: int = 0) -> None:
        self.topology = Topology(url)
        self.replica = ""
        self.trouble = "not connected yet"
        self.up = asyncio.Event()
        self.on_break: list[Callable[[], None]] = []
        self.on_wake: dict[str, Callable[[list[str]], None]] = {}
        self.on_appends: Callable[[bytes], None] = lambda wake: None
        self.wait_replicas = wait_replicas
        self._links: list[Link] = []
        self._broken = asyncio.Event()
        self._sending = asyncio.Event()
        self._sending.set()
        self._cause = ""
        self._warned = ("", 0.0)

    def call(self, partition: int, *command: Argument) -> asyncio.Future[Any]:
        if not self._links:
            raise unavailable()
        return self._links[partition].call(command)

    def run(
        self, partition: int, sha: bytes, script_keys: Sequence[bytes], arguments: Sequence[Argument]
    ) -> asyncio.Future[Any]:
        return self.call(partition, "EVALSHA", sha, len(script_keys), *script_keys, *arguments)

    def run_named(
        self, partition: int, sha: bytes, script_keys: Mapping[str, bytes], arguments: Mapping[str, Argument]
    ) -> asyncio.Future[Any]:
        """Run a `named_script`."""
        names = " ".join((*script_keys, *arguments))
        return self.run(partition, sha, (*script_keys.values(),), (names, *arguments.values()))

    async def collect_calls(self, seconds: float) -> None:
        """Send nothing for this long, so that the calls made meanwhile share the next one's trip and sync."""
        self._sending.clear()
        try:
            await asyncio.sleep(seconds)
        finally:
            self._sending.set()

    def groups(self, partitions: Iterable[int]) -> list[list[int]]:
        """The partitions, split into those that one script may touch together."""
        return [[partition] for partition in partitions] if self.topology.clustered else [list(partitions)]

    def one_partition_per_primary(self) -> list[int]:
        return list({link: partition for partition, link in enumerate(self._links)}.values())

    async def hear_wakes(self) -> None:
        """Return once all wakes published so far have been heard."""
        if not self._links:
            raise unavailable()
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                await asyncio.gather(*(link.ping() for link in set(self._links)))
        except TimeoutError:
            self.break_hold("the store does not answer")
            raise unavailable() from None

    def break_hold(self, cause: str) -> None:
        self._cause = cause
        self._broken.set()

    async def keep_connected(self) -> None:
        try:
            while True:
                await self._hold()
                await asyncio.sleep(_RECONNECT_SECONDS)
        finally:
            await self.topology.close()

    async def _hold(self) -> None:
        replica = secrets.token_hex(4)
        links: dict[Node, Link] = {}
        tasks: list[asyncio.Task[None]] = []
        try:
            primaries = await self.topology.primaries()
            for node in set(primaries):
                served = [partition for partition, primary in enumerate(primaries) if primary == node]
                connections = self.topology.connection(node), self.topology.connection(node)
                links[node] = Link(*connections, keys.FENCE[served[0]], self.wait_replicas)
                channels = [keys.WAKES[partition] + replica.encode() for partition in served]
                async with asyncio.timeout(ANSWER_SECONDS):
                    await links[node].open([*channels, *(channel + keys.APPENDS for channel in channels)])
            self.replica, self._links = replica, [links[node] for node in primaries]
            self._broken.clear()
            work = [self._until_broken(), *(link.run_commands(self._sending) for link in links.values())]
            work += [link.run_wakes(self._wake, self._appends) for link in links.values()]
            work += [self._notice_moves(primaries)] if self.topology.can_move else []
            tasks = [asyncio.create_task(each) for each in work]
            self.up.set()
            ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            ended.pop().result()
        except (RedisError, OSError, Refusal) as failure:
            self._note(explain(failure))
            if links and not self._links:
                self.topology.doubt()
        finally:
            # The break must not wait for the tasks: a redis-py call with a timeout can swallow a cancel.
            if self._links:
                self._links = []
                self.up.clear()
                for callback in self.on_break:
                    callback()
            for task in tasks:
                task.cancel()
            for link in links.values():
                await link.close()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _until_broken(self) -> None:
        await self._broken.wait()
        raise RedisConnectionError(self._cause)

    def _note(self, trouble: str) -> None:
        self.trouble = trouble
        last, when = self._warned
        if self.replica and (trouble != last or time.monotonic() - when > _REPEAT_WARNING_SECONDS):
            _log.warning("store unreachable", store=self.topology.shown, cause=trouble)
            self._warned = (trouble, time.monotonic())

    async def _notice_moves(self, primaries: list[Node]) -> None:
        """A deposed primary can go on taking writes for a while, so its silence cannot be waited for."""
        while self._links:
            await asyncio.sleep(_RELOCATE_SECONDS)
            with suppress(RedisError, OSError):
                if await self.topology.primaries() != primaries:
                    self.break_hold("the store's primaries have changed")

    def _appends(self, wake: bytes) -> None:
        try:
            self.on_appends(wake)
        except Exception:
            _log.exception("wake failed", kind="appends")
            self.break_hold("a wake could not be taken")

    def _wake(self, message: str) -> None:
        kind, *words = message.split(" ")
        if handler := self.on_wake.get(kind):
            try:
                handler(words)
            except Exception:  # Its words come from stored data, which may be damaged.
                _log.exception("wake failed", kind=kind)
