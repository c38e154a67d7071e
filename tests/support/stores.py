"""The six kinds of store that Salvo supports, and a way to look into any of them."""

import asyncio
import shutil
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import redis

from salvo.load.stores import ClusterStore, SentinelStore, SingleStore
from salvo.server.store.redis.connection import Store

_SHAPES = {"single": SingleStore, "sentinel": SentinelStore, "cluster": ClusterStore}
BACK_ENDS = [f"{program}-{shape}" for program in ("redis", "valkey") for shape in _SHAPES]


def back_end(name, folder, **options):
    program, shape = name.split("-")
    binary = shutil.which(f"{program}-server")
    assert binary, f"{program}-server is not installed. Run: make tools"
    return _SHAPES[shape](binary, folder, **options)


def client_of(url):
    """One client for all of a store's keys. To list them, use `scan_iter`, which visits every shard."""
    parts = urlsplit(url)
    if "+" not in parts.scheme:
        return redis.Redis.from_url(url)
    host, port = parts.netloc.split(",")[0].split(":")
    if parts.scheme == "redis+cluster":
        return redis.RedisCluster(host, int(port), protocol=2)
    return redis.Redis(*redis.Sentinel([(host, int(port))]).discover_master(parts.path.strip("/")))


@asynccontextmanager
async def connected(url, wait_replicas=0):
    """A Store that is up, with no server around it."""
    store = Store(url, wait_replicas)
    holding = asyncio.create_task(store.keep_connected())
    try:
        await store.up.wait()
        yield store
    finally:
        holding.cancel()
        await asyncio.wait([holding])
