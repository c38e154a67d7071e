"""Tokens, stored only as their hashes. Every revocation is counted, so that all replicas notice it."""

import json
from typing import NamedTuple

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.store import keys
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.scripts import script

MOST_TOKENS = 100
_ADD = script(__name__, "add_token")
_REVOKE = script(__name__, "revoke_token")


class Grant(NamedTuple):
    """What a token stands for. `id` names the token in lists, and gives no way to use it.

    A `local` token owes its rights to local mode, and is void in any other.
    """

    id: str
    account: str
    scopes: tuple[str, ...]
    created_ms: int
    label: str = ""
    local: bool = False


class Grants:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def get(self, token_hash: str) -> Grant | None:
        stored = await self._store.call(keys.DIRECTORY, "HGET", keys.TOKENS, token_hash)
        return None if stored is None else _grant(stored)

    async def hash_by_id(self, account: str, token_id: str) -> str:
        """The token's hash, or an empty string."""
        stored = await self._store.call(keys.DIRECTORY, "HGET", keys.of_account(account, "tokens"), token_id)
        return str(stored.decode()) if stored else ""

    async def of_account(self, account: str) -> list[Grant]:
        hashes = await self._store.call(keys.DIRECTORY, "HVALS", keys.of_account(account, "tokens"))
        stored = await self._store.call(keys.DIRECTORY, "HMGET", keys.TOKENS, *hashes) if hashes else []
        return sorted(map(_grant, filter(None, stored)), key=lambda grant: grant.created_ms)

    async def add(self, token_hash: str, grant: Grant, asker_hash: str, replaced_id: str) -> None:
        """The asker is checked here too, since a replica may not have heard yet that it is revoked."""
        arguments = (grant.id, token_hash, json.dumps(grant._asdict()), MOST_TOKENS, asker_hash, replaced_id)
        match await self._store.run(keys.DIRECTORY, _ADD, _keys(grant.account), arguments):
            case b"revoked":
                raise unknown_token()
            case b"missing":
                raise no_such_token(grant.account, replaced_id)
            case b"full":
                raise Refusal(Code.LIMIT_REACHED, f"An account has at most {MOST_TOKENS} tokens. Revoke one.")

    async def revoke(self, account: str, token_id: str) -> None:
        if not await self._store.run(keys.DIRECTORY, _REVOKE, _keys(account), (token_id[:64],)):
            raise no_such_token(account, token_id)


def unknown_token() -> Refusal:
    return Refusal(Code.UNAUTHENTICATED, "This token is unknown, or has been revoked.")


def no_such_token(account: str, token_id: str) -> Refusal:
    # Cut to the length of an id, so that a token pasted by mistake is not repeated.
    return Refusal(Code.NOT_FOUND, f"The account {account} has no token with the id {token_id[:13]!r}.")


def _keys(account: str) -> tuple[bytes, ...]:
    return keys.TOKENS, keys.of_account(account, "tokens"), keys.META


def _grant(stored: bytes) -> Grant:
    grant = Grant(**json.loads(stored))
    return grant._replace(scopes=tuple(grant.scopes))
