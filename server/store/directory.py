"""Players and tokens. An account is the player that bears its name, and all that it owns.

A token is stored only as its hash. A player's name, kind and owner never change.
"""

import json
from typing import NamedTuple

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.store import keys
from salvo.server.store.connection import Store
from salvo.server.store.link import Argument, script

_ADD_PLAYER = script("add_player")
_MOST_REMEMBERED = 20_000


class Player(NamedTuple):
    name: str
    account: str
    person: bool
    version: str = ""


class Grant(NamedTuple):
    """What a token stands for. `id` names the token in lists, and gives no way to use it."""

    id: str
    account: str
    scopes: tuple[str, ...]
    created_ms: int
    label: str = ""


class Directory:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._remembered: dict[str, Player] = {}
        store.on_break.append(self._remembered.clear)

    async def player(self, name: str) -> Player | None:
        """The player, perhaps from memory, and so perhaps with an earlier version."""
        return self._remembered.get(name.lower()) or await self.current_player(name)

    async def current_player(self, name: str) -> Player | None:
        stored = await self._store.call(keys.DIRECTORY, "HGET", keys.PLAYERS, name.lower())
        if stored is None:
            return None
        if len(self._remembered) >= _MOST_REMEMBERED:
            self._remembered.clear()
        player = self._remembered[name.lower()] = Player(**json.loads(stored))
        return player

    async def players_of(self, account: str) -> list[Player]:
        names = await self._store.call(keys.DIRECTORY, "SMEMBERS", keys.of_account(account, "players"))
        stored = (
            await self._store.call(keys.DIRECTORY, "HMGET", keys.PLAYERS, *sorted(names)) if names else []
        )
        return [Player(**json.loads(player)) for player in stored]

    async def add_player(
        self, player: Player, most: int, token: tuple[str, Grant] | None = None
    ) -> Player | None:
        """Add a player, with a token's hash and grant if it founds an account; or return who has the name."""
        script_keys = (
            keys.PLAYERS,
            keys.of_account(player.account, "players"),
            keys.TOKENS,
            keys.of_account(player.account, "tokens"),
        )
        arguments: list[Argument] = [player.name.lower(), json.dumps(player._asdict()), most]
        if token is not None:
            arguments += (token[1].id, token[0], json.dumps(token[1]._asdict()))
        answer = await self._store.run(keys.DIRECTORY, _ADD_PLAYER, script_keys, arguments)
        if answer == 0:
            raise Refusal(
                Code.LIMIT_REACHED, f"An account has at most {most} players. Use one that you have."
            )
        return None if answer == 1 else Player(**json.loads(answer))

    async def save_player(self, player: Player) -> None:
        await self._store.call(
            keys.DIRECTORY, "HSET", keys.PLAYERS, player.name.lower(), json.dumps(player._asdict())
        )
        self._remembered.pop(player.name.lower(), None)

    async def grant(self, token_hash: str) -> Grant | None:
        stored = await self._store.call(keys.DIRECTORY, "HGET", keys.TOKENS, token_hash)
        return None if stored is None else _grant(stored)


def _grant(stored: bytes) -> Grant:
    grant = Grant(**json.loads(stored))
    return grant._replace(scopes=tuple(grant.scopes))
