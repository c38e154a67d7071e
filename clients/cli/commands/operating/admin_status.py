"""`salvo admin status`: the replicas, the store and the backlog, as one object or on one screen."""

from typing import TYPE_CHECKING

from salvo.cli.commands.rows.row_command import Rows
from salvo.cli.session.rpcs import rpcs

if TYPE_CHECKING:
    from salvo.sdk import Client

_REPLICA_KEYS = ("address", "version", "last_beat_ms", "streams", "matches", "lag_ms")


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
