"""`salvo admin status`: the replicas, the store and the backlog, as one object or on one screen."""

from typing import TYPE_CHECKING

from salvo.cli.commands.connected import Row, Rows, table
from salvo.cli.session.rpcs import rpcs

if TYPE_CHECKING:
    from salvo.sdk import Client

_REPLICA_KEYS = ("address", "version", "last_beat_ms", "streams", "matches", "lag_ms")
_MEBIBYTE = 1 << 20


async def status(client: "Client") -> Rows:
    """Show the replicas, the store and the backlog.

    Example: salvo admin status
    """
    found = await rpcs(client).get_status()
    shards = [
        {
            "memory_bytes": shard.memory_bytes or None,
            "memory_limit_bytes": shard.memory_limit_bytes or None,
        }
        for shard in found.shards
    ]
    yield {
        "time_ms": found.time_ms,
        "live_matches": found.live_matches,
        "clocks_stopped": found.clocks_stopped,
        "replicas": [{key: getattr(replica, key) for key in _REPLICA_KEYS} for replica in found.replicas],
        "store": {"address": found.store_address, "shards": shards},
        "backlog": {"outbox": found.outbox_backlog, "deadlines": found.deadline_backlog},
    }


def draw_status(rows: list[Row]) -> list[str]:
    (it,) = rows
    replicas = [
        {
            "replica": replica["address"],
            "version": replica["version"],
            "last_beat": f"{max(0, it['time_ms'] - replica['last_beat_ms']) / 1000:.1f} s ago",
            "streams": f"{replica['streams']:,}",
            "matches": f"{replica['matches']:,}",
            "lag": f"{replica['lag_ms']:,} ms",
        }
        for replica in it["replicas"]
    ]
    service = {
        "live_matches": f"{it['live_matches']:,}",
        "clocks": "stopped for an outage" if it["clocks_stopped"] else "running",
        "backlog": "{outbox:,} in the outbox, {deadlines:,} due deadlines".format(**it["backlog"]),
        "store": it["store"]["address"],
        **{f"shard_{number}": _memory(**shard) for number, shard in enumerate(it["store"]["shards"])},
    }
    return [*table(replicas), "", *table([service], turned=True)]


def _memory(memory_bytes: int | None, memory_limit_bytes: int | None) -> str:
    if memory_bytes is None:
        return "does not show its memory"
    used = f"{memory_bytes / _MEBIBYTE:,.1f} MiB"
    if memory_limit_bytes is None:
        return f"{used}, with no limit"
    return f"{used} of {memory_limit_bytes / _MEBIBYTE:,.0f} MiB ({memory_bytes / memory_limit_bytes:.0%})"
