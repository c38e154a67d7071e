"""Invitations to register. A code is stored only as its hash, and expires by the store's clock."""

import json
from typing import NamedTuple

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.store import keys
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.scripts import script

MOST_INVITATIONS = 1000
_ADD = script(__name__, "add_invitation")


class Invitation(NamedTuple):
    id: str
    hash: str
    label: str
    uses_left: int
    expires_ms: int


def invitation_id(code_hash: str) -> str:
    return code_hash[:12]


class Invitations:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def add(self, code_hash: str, label: str, uses: int, lifetime_ms: int) -> Invitation:
        arguments = (invitation_id(code_hash), code_hash, label, uses, lifetime_ms, MOST_INVITATIONS)
        stored = await self._store.run(keys.DIRECTORY, _ADD, (keys.INVITATIONS,), arguments)
        if not stored:
            raise Refusal(Code.LIMIT_REACHED, f"At most {MOST_INVITATIONS} invitations are open. Revoke one.")
        return Invitation(**json.loads(stored))

    async def usable(self) -> list[Invitation]:
        seconds, microseconds = await self._store.call(keys.DIRECTORY, "TIME")
        now = int(seconds) * 1000 + int(microseconds) // 1000
        stored = await self._store.call(keys.DIRECTORY, "HVALS", keys.INVITATIONS)
        invitations = (Invitation(**json.loads(each)) for each in stored)
        return sorted((each for each in invitations if each.expires_ms > now), key=lambda it: it.expires_ms)

    async def revoke(self, id: str) -> None:
        if not await self._store.call(keys.DIRECTORY, "HDEL", keys.INVITATIONS, id[:64]):
            raise Refusal(Code.NOT_FOUND, f"There is no invitation with the id {id[:13]!r}.")
