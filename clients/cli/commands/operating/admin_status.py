"""`salvo admin status` and `retry`: how the service stands, and taking up what it has set aside."""

from typing import TYPE_CHECKING, Annotated

import typer

from salvo.cli.commands.operating.admin_ladder import ReasonOption
from salvo.cli.commands.rows.row_command import Rows
from salvo.cli.session.rpcs import rpcs

if TYPE_CHECKING:
    from salvo.sdk import Client

_REPLICA_KEYS = ("address", "version", "last_beat_ms", "streams", "matches", "lag_ms")
_HOSTING_KEYS = ("hosts", "running", "waiting", "trials")
_ASIDE_KEYS = ("name", "kind", "cause", "time_ms")


async def status(client: "Client") -> Rows:
    """Show the replicas, store, backlog, hosts and damage.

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
        "hosting": {key: getattr(found.hosting, key) for key in _HOSTING_KEYS},
        "set_aside": [{key: getattr(it, key) for key in _ASIDE_KEYS} for it in found.set_aside],
    }


async def retry(
    client: "Client",
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="A match or key that `admin status` lists as set aside.")
    ],
    reason: ReasonOption,
) -> Rows:
    """Take up again a match, filing or key that was set aside.

    Example: salvo admin retry 4f7k2m9x1b8d3c --reason "Log restored from the backup"
    """
    await rpcs(client).retry_set_aside(name=name.strip(), reason=reason)
    yield {"retried": name.strip()}
