"""The row of `salvo admin status` on one screen: the replicas, and then the store and the backlog."""

from salvo.cli.drawing.tables import Row, table

_MEBIBYTE = 1 << 20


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
    if any(it["hosting"].values()):
        service["hosts"] = f"{it['hosting']['hosts']:,}"
        bots = "{running:,} running, {waiting:,} waiting for a host, {trials:,} on trial"
        service["hosted_bots"] = bots.format(**it["hosting"])
    lines = [*table(replicas), "", *table([service], turned=True)]
    if aside := [
        {"set_aside": each["name"], "kind": each["kind"], "cause": each["cause"]} for each in it["set_aside"]
    ]:
        lines += [
            "",
            *table(aside),
            "",
            "Next: `salvo admin retry NAME`, or for a match `salvo admin void --match NAME`.",
        ]
    return lines


def _memory(memory_bytes: int | None, memory_limit_bytes: int | None) -> str:
    if memory_bytes is None:
        return "does not show its memory"
    used = f"{memory_bytes / _MEBIBYTE:,.1f} MiB"
    if memory_limit_bytes is None:
        return f"{used}, with no limit"
    return f"{used} of {memory_limit_bytes / _MEBIBYTE:,.0f} MiB ({memory_bytes / memory_limit_bytes:.0%})"
