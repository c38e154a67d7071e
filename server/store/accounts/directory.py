"""Accounts and players. An account is the player that bears its name, and all that it owns.

A player's kind and owner never change, and its name only by an admin's erasure or renaming.
"""

import json
import math
from typing import NamedTuple

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.store import keys
from salvo.server.store.accounts.grants import Grant
from salvo.server.store.accounts.invitations import invitation_id
from salvo.server.store.acts import ACTS
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.link import Argument
from salvo.server.store.redis.scripts import named_script, script

_ADD_ACCOUNT = named_script(__name__, "add_account")
_ADD_PLAYER = script(__name__, "add_player")
_SAVE_PLAYER = script(__name__, "save_player")
_MOST_REMEMBERED = 20_000


class StoredPlayer(NamedTuple):
    name: str
    account: str
    person: bool
    version: str = ""
    hosted: bool = False  # A host makes its moves, and its version is its bundle's.


NO_ONE = StoredPlayer("", "", False)
"""Holds a name that is reserved, and is no player."""


def encoded_player(player: StoredPlayer) -> str:
    """`hosted` is written only where it is set, since earlier releases cannot read a player that has it."""
    return json.dumps(
        {field: value for field, value in player._asdict().items() if field != "hosted" or value}
    )


class Conditions(NamedTuple):
    """What a new account must pass: an invitation, and a count of its network's accounts in the last hour."""

    invitation_hash: str = ""
    network: str = ""
    most_an_hour: int = 0


class Directory:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._remembered: dict[str, StoredPlayer] = {}
        store.on_break.append(self.forget)

    def forget(self) -> None:
        self._remembered.clear()

    async def player(self, name: str) -> StoredPlayer | None:
        """The player, perhaps from memory, and so perhaps with an earlier version."""
        return self._remembered.get(name.lower()) or await self.current_player(name)

    async def current_player(self, name: str) -> StoredPlayer | None:
        stored = await self._store.call(keys.DIRECTORY, "HGET", keys.PLAYERS, name.lower())
        if stored is None or (player := StoredPlayer(**json.loads(stored))) == NO_ONE:
            return None
        if len(self._remembered) >= _MOST_REMEMBERED:
            self._remembered.clear()
        self._remembered[name.lower()] = player
        return player

    async def players_of(self, account: str) -> list[StoredPlayer]:
        names = await self._store.call(keys.DIRECTORY, "SMEMBERS", keys.of_account(account, "players"))
        return await self._players(sorted(names))

    async def accounts(self, after: str, count: int) -> list[StoredPlayer]:
        """The own players of the accounts whose names come after `after`."""
        span = f"({after.lower()}", "+", "BYLEX", "LIMIT", 0, count
        return await self._players(await self._store.call(keys.DIRECTORY, "ZRANGE", keys.ACCOUNTS, *span))

    async def _players(self, names: list[bytes]) -> list[StoredPlayer]:
        stored = await self._store.call(keys.DIRECTORY, "HMGET", keys.PLAYERS, *names) if names else []
        players = (StoredPlayer(**json.loads(player)) for player in stored)
        return [player for player in players if player != NO_ONE]

    async def add_account(
        self, player: StoredPlayer, token: tuple[str, Grant] | None, conditions: Conditions, by: str = ""
    ) -> bool:
        """Add an account, with a token's hash and grant. False means that the name or the token exists.

        `by` is the admin who makes it, if its owner does not.
        """
        script_keys = {
            "players": keys.PLAYERS,
            "tokens": keys.TOKENS,
            "accounts": keys.ACCOUNTS,
            "invitations": keys.INVITATIONS,
            "acts": ACTS,
            "own_players": keys.of_account(player.account, "players"),
            "own_tokens": keys.of_account(player.account, "tokens"),
            "registrations": keys.registrations(conditions.network),
        }
        token_hash, grant = token or ("", None)
        arguments: dict[str, Argument] = {
            "name": player.name.lower(),
            "player": encoded_player(player),
            "token_id": grant.id if grant else "",
            "token_hash": token_hash,
            "grant": json.dumps(grant._asdict()) if grant else "",
            "act": grant.act(by or player.account, "create_account").encoded() if grant else "",
            "invitation_id": invitation_id(conditions.invitation_hash),
            "invitation_hash": conditions.invitation_hash,
            "most": conditions.most_an_hour,
        }
        outcome, *wait_ms = await self._store.run_named(keys.DIRECTORY, _ADD_ACCOUNT, script_keys, arguments)
        if outcome == b"uninvited":
            raise Refusal(Code.FORBIDDEN, "This invitation is unknown, used up or expired.")
        if outcome == b"wait":
            raise Refusal(
                Code.LIMIT_REACHED,
                f"One address may make {conditions.most_an_hour} accounts an hour."
                f" Try again in {math.ceil(wait_ms[0] / 60_000)} min.",
                wait_ms[0] / 1000,
            )
        return bool(outcome == b"added")

    async def add_player(self, player: StoredPlayer, most: int) -> StoredPlayer | None:
        """Add a player, or return who has the name."""
        script_keys = keys.PLAYERS, keys.of_account(player.account, "players")
        arguments = player.name.lower(), encoded_player(player), most
        answer = await self._store.run(keys.DIRECTORY, _ADD_PLAYER, script_keys, arguments)
        if answer == 0:
            raise Refusal(
                Code.LIMIT_REACHED, f"An account has at most {most} players. Use one that you have."
            )
        return None if answer == 1 else StoredPlayer(**json.loads(answer))

    async def save_player(self, player: StoredPlayer) -> None:
        arguments = player.name.lower(), encoded_player(player)
        await self._store.run(keys.DIRECTORY, _SAVE_PLAYER, (keys.PLAYERS,), arguments)
        self._remembered.pop(player.name.lower(), None)
