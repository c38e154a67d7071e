"""The people of the roster. Their names, addresses and numbers are in one hash, and nowhere else."""

import asyncio
import json
from collections.abc import Sequence
from typing import NamedTuple

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.store import keys
from salvo.server.store.accounts.directory import StoredPlayer, encoded_player
from salvo.server.store.accounts.grants import Grant
from salvo.server.store.acts import ACTS
from salvo.server.store.damage import decoding
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.link import Argument
from salvo.server.store.redis.scripts import script

ROSTER_FORMAT = 1
_PEOPLE = keys.directory("roster")  # hash: lower-case account -> JSON
_SIGNED_IN = keys.directory("roster:signed_in")  # set: lower-case accounts
_CHANGES = keys.directory("roster:changes")  # a count, by which an import knows that what it read still holds
_IMPORT = script(__name__, "import_people")
_NOTE_SIGN_IN = script(__name__, "note_sign_in")
_REMOVE = script(__name__, "remove_person")


class StoredPerson(NamedTuple):
    """`position` orders the roster, and `import_id` tells a retry of the import that made the account."""

    account: str
    name: str
    email: str
    id: str
    position: int
    import_id: str


class Newcomer(NamedTuple):
    person: StoredPerson
    token_hash: str
    grant: Grant


class People:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def changes(self) -> int:
        return int(await self._store.call(keys.DIRECTORY, "GET", _CHANGES) or 0)

    async def all(self) -> list[StoredPerson]:
        stored = await self._store.call(keys.DIRECTORY, "HVALS", _PEOPLE)
        with decoding("the roster"):
            return sorted(map(_decoded, stored), key=lambda person: person.position)

    async def signed_in(self) -> set[str]:
        """Their accounts, in lower case."""
        return {each.decode() for each in await self._store.call(keys.DIRECTORY, "SMEMBERS", _SIGNED_IN)}

    async def players(self, accounts: Sequence[str]) -> list[list[StoredPlayer]]:
        """Each account's players, apart from its own."""
        sets = (keys.of_account(account, "players") for account in accounts)
        found = await asyncio.gather(*(self._store.call(keys.DIRECTORY, "SMEMBERS", key) for key in sets))
        names = [name for each in found for name in each]
        stored = await self._store.call(keys.DIRECTORY, "HMGET", keys.PLAYERS, *names) if names else []
        players = [StoredPlayer(**json.loads(each)) for each in stored if each]
        owned: dict[str, list[StoredPlayer]] = {account: [] for account in accounts}
        for player in sorted(players, key=lambda player: player.name.lower()):
            if player.name != player.account:
                owned.setdefault(player.account, []).append(player)
        return [owned[account] for account in accounts]

    async def taken(self, names: Sequence[str]) -> set[str]:
        """Those of the lower-case names that a player has."""
        stored = await self._store.call(keys.DIRECTORY, "HMGET", keys.PLAYERS, *names)
        return {name for name, player in zip(names, stored, strict=True) if player}

    async def save(
        self, changes: int, newcomers: Sequence[Newcomer], updated: Sequence[StoredPerson], by: str
    ) -> bool:
        """All or nothing. False means that the roster has changed, or a newcomer's name has been taken."""
        script_keys = [_PEOPLE, _CHANGES, keys.PLAYERS, keys.TOKENS, keys.ACCOUNTS, ACTS]
        arguments: list[Argument] = [changes]
        for person, token_hash, grant in newcomers:
            script_keys += (keys.of_account(person.account, part) for part in ("players", "tokens"))
            player = encoded_player(StoredPlayer(person.account, person.account, True))
            arguments += person.account.lower(), _encoded(person), player
            arguments += (
                grant.id,
                token_hash,
                json.dumps(grant._asdict()),
                grant.act(by, "create_account").encoded(),
            )
        for person in updated:
            arguments += person.account.lower(), _encoded(person)
        return bool(await self._store.run(keys.DIRECTORY, _IMPORT, script_keys, arguments))

    async def note_sign_in(self, account: str) -> None:
        await self._store.run(keys.DIRECTORY, _NOTE_SIGN_IN, (_PEOPLE, _SIGNED_IN), (account.lower(),))

    async def remove(self, account: str) -> None:
        await self._store.run(keys.DIRECTORY, _REMOVE, (_PEOPLE, _SIGNED_IN, _CHANGES), (account.lower(),))


def _encoded(person: StoredPerson) -> str:
    return json.dumps({"format": ROSTER_FORMAT, **person._asdict()}, ensure_ascii=False)


def _decoded(stored: bytes) -> StoredPerson:
    fields = json.loads(stored)
    if (number := fields.pop("format")) > ROSTER_FORMAT:
        message = f"The roster is in format {number}; this Salvo reads up to {ROSTER_FORMAT}. Upgrade it."
        raise Refusal(Code.NEWER_FORMAT, message)
    return StoredPerson(**fields)
