"""Tournaments, kept for good. Each is one hash, so that a read sees it whole.

Its fields are `head`, `round:N`, `revision`, and `result:MATCH` for a game that is yet to be taken in.
A revision is random, so one that a failover has lost never comes round again.
"""

import secrets
from collections.abc import Collection, Mapping
from typing import NamedTuple

from salvo.server.store import keys
from salvo.server.store.damage import decoding
from salvo.server.store.lists import newest_first
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.link import Argument
from salvo.server.store.redis.scripts import script

_ADD = script(__name__, "add_tournament")
_SAVE = script(__name__, "save_tournament")
_NOTE_RESULT = script(__name__, "note_tournament_result")
_CLAIM = script(__name__, "claim_tournaments")
_NAMES = keys.directory("tournaments")  # list: lower-case names, oldest first
_DUE = keys.directory("tournaments:due")  # sorted set: the unfinished ones, by when to look at them
NEVER = 2**53


class StoredParts(NamedTuple):
    revision: bytes
    head: bytes
    rounds: list[bytes]
    results: dict[str, str]


def _key(name: str) -> bytes:
    return keys.directory(f"tournament:{name[:64].lower()}")


class Tournaments:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def head(self, name: str) -> bytes:
        return await self._store.call(keys.DIRECTORY, "HGET", _key(name), "head") or b""

    async def names(self, size: int, end: int | None) -> tuple[list[str], int]:
        """The names of the `size` tournaments before the `end`th, newest first, and how many are older."""
        return await newest_first(self._store, _NAMES, size, end)

    async def read(self, name: str) -> StoredParts | None:
        answer = await self._store.call(keys.DIRECTORY, "HGETALL", _key(name))
        fields = {
            field.decode(errors="replace"): value
            for field, value in zip(answer[::2], answer[1::2], strict=True)
        }
        if not fields:
            return None
        count = sum(field.startswith("round:") for field in fields)
        results = {
            field.removeprefix("result:"): value.decode(errors="replace")
            for field, value in fields.items()
            if field.startswith("result:")
        }
        with decoding(f"the tournament {name}"):
            rounds = [fields[f"round:{index}"] for index in range(count)]
            return StoredParts(fields["revision"], fields["head"], rounds, results)

    async def add(self, name: str, head: str, due: int, most: int) -> bool:
        """Add it unless its name is taken. False means that too many are unfinished."""
        arguments = name.lower(), secrets.token_hex(8), head, due, most
        return bool(await self._store.run(keys.DIRECTORY, _ADD, (_key(name), _DUE, _NAMES), arguments))

    async def save(
        self,
        name: str,
        revision: bytes,
        head: str,
        rounds: Mapping[int, str],
        results_taken: Collection[str],
        due: int | None,
    ) -> bool:
        """Save it if it is still at `revision`. With no `due`, it is never looked at again."""
        arguments: list[Argument] = [name.lower(), revision, "" if due is None else due]
        arguments += "revision", secrets.token_hex(8), "head", head
        for index, pairings in rounds.items():
            arguments += f"round:{index}", pairings
        for match_id in results_taken:
            arguments += f"result:{match_id}", ""
        return bool(await self._store.run(keys.DIRECTORY, _SAVE, (_key(name), _DUE), arguments))

    async def note_result(self, name: str, match_id: str, mark: str) -> bool:
        """False means that the tournament is over."""
        arguments = name.lower(), f"result:{match_id}", mark
        return bool(await self._store.run(keys.DIRECTORY, _NOTE_RESULT, (_key(name), _DUE), arguments))

    async def claim_due(self, now: int, until: int) -> list[str]:
        names = await self._store.run(keys.DIRECTORY, _CLAIM, (_DUE,), (now, until))
        return [name.decode(errors="replace") for name in names]
