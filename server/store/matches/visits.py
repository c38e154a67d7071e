"""Which replicas have heard from the seats of each live match. A replica writes only its own visits."""

import asyncio
import re
from collections.abc import Iterable
from typing import Literal, NamedTuple, cast

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.store import keys
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.link import Argument
from salvo.server.store.redis.scripts import script

_NOTE = script(__name__, "note_visits")
_KEEP_MS = 48 * 3_600_000  # Filing a match's end deletes them, unless the first release does the filing.
_MOST_FOR_A_MATCH = 32
_MOST_IN_CALL = 250
_STORED = re.compile(r"([01]) (\w+) (stream|call|left) (\d{1,16})", re.ASCII)

How = Literal["stream", "call", "left"]


class Visit(NamedTuple):
    """At `time` the seat followed the match on a stream, made a plain call, or left its last stream there."""

    seat: int
    replica: str
    how: How
    time: int


class Visits:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def note(self, visits: Iterable[tuple[str, Visit]]) -> None:
        by_partition: dict[int, dict[str, list[str]]] = {}
        for match_id, (seat, replica, how, time) in visits:
            matches = by_partition.setdefault(keys.partition_of_match(match_id), {})
            matches.setdefault(match_id, []).extend((f"{seat} {replica}", f"{how} {time}"))
        calls = []
        for group in self._store.groups(by_partition):
            noted = [(partition, *each) for partition in group for each in by_partition[partition].items()]
            for start in range(0, len(noted), _MOST_IN_CALL):
                script_keys: list[bytes] = []
                arguments: list[Argument] = [_KEEP_MS, _MOST_FOR_A_MATCH]
                for partition, match_id, fields in noted[start : start + _MOST_IN_CALL]:
                    script_keys += (keys.DEADLINES[partition], keys.visits(match_id))
                    arguments += (match_id, len(fields), *fields)
                calls.append(self._store.run(group[0], _NOTE, script_keys, arguments))
        await asyncio.gather(*calls)

    async def of(self, match_id: str) -> list[Visit]:
        """What cannot be read is left out, which gives its seat the benefit of the doubt."""
        try:
            flat = await self._store.call(keys.partition_of_match(match_id), "HGETALL", keys.visits(match_id))
        except Refusal as refusal:
            if refusal.code is not Code.INTERNAL:
                raise
            return []
        texts = (b" ".join(pair).decode(errors="replace") for pair in zip(flat[::2], flat[1::2], strict=True))
        found = filter(None, map(_STORED.fullmatch, texts))
        return [Visit(int(it[1]), it[2], cast(How, it[3]), int(it[4])) for it in found]
