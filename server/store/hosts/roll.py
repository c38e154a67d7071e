"""The roll of live hosts, and who holds each lease.

A lease has no time of its own: it is good while its holder is on the roll.
"""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.store import keys
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.overdraft import write_even_if_full
from salvo.server.store.redis.scripts import script

HOST_SILENCE_MS = 5000
MOST_HOSTS = 256
_FORMAT = 1
_ROLL_CALL = script(__name__, "roll_call")
_SWAP = script(__name__, "swap_leases")
_HOSTS = keys.directory("hosts")  # hash: a host's id -> JSON
_LEASES = keys.directory("hosts:leases")  # hash: a bot's name, or "name version" for a trial -> JSON


class LiveHost(NamedTuple):
    id: str
    most_bots: int
    most_games: int
    since_ms: int = 0  # From when it has been on the roll without a break.
    heard_ms: int = 0


class Holding(NamedTuple):
    """`cleared` means that the clients of earlier holders have been sent away."""

    host: str
    cleared: bool = False


class RollCall(NamedTuple):
    now: int
    hosts: dict[str, LiveHost]
    leases: dict[str, Holding]


class Roll:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def call(self, renewing: LiveHost | None = None) -> RollCall:
        renewal = (renewing.id, _stored(renewing), MOST_HOSTS) if renewing else ()
        now, records, leases = await self._store.run(
            keys.DIRECTORY, _ROLL_CALL, (_HOSTS, _LEASES), (HOST_SILENCE_MS, *renewal)
        )
        hosts = [LiveHost(**_fields(record)) for record in records]
        return RollCall(now, {host.id: host for host in hosts}, _leases(leases))

    async def strike(self, host_id: str) -> None:
        await write_even_if_full(self._store, keys.DIRECTORY, "HDEL", _HOSTS, host_id)

    async def swap(
        self, read: dict[str, Holding], changes: Mapping[str, Holding | None]
    ) -> dict[str, Holding]:
        """Change those leases that are still as they were read, and return all as they then stand."""
        if not changes:
            return read
        arguments = [
            part for work, new in changes.items() for part in (work, _stored(read.get(work)), _stored(new))
        ]
        return _leases(await self._store.run(keys.DIRECTORY, _SWAP, (_LEASES,), arguments))


def _stored(value: LiveHost | Holding | None) -> str:
    return json.dumps({"format": _FORMAT, **value._asdict()}) if value else ""


def _fields(stored: bytes) -> dict[str, Any]:
    fields: dict[str, Any] = json.loads(stored)
    if fields.pop("format") > _FORMAT:
        raise Refusal(Code.NEWER_FORMAT, "The hosts' leases were stored by a newer Salvo. Upgrade this one.")
    return fields


def _leases(flat: list[bytes]) -> dict[str, Holding]:
    return {work.decode(): Holding(**_fields(it)) for work, it in zip(flat[::2], flat[1::2], strict=True)}
