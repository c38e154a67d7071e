"""Tokens, stored only as their hashes. Every revocation is counted, so that all replicas notice it.

A change and its line in the log of acts are one step, so a retry or a refusal adds no line.
"""

import json
from typing import NamedTuple

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.store import keys
from salvo.server.store.acts import ACTS, Act
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.scripts import script

MOST_TOKENS = 100
MOST_A_DAY = 300  # Of those that an account makes itself. Each adds for good to the log of acts.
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

    def act(self, by: str, act: str, note: str = "") -> Act:
        """The log's line for making this token. It leaves out the label, which may be personal."""
        reason = f"token {self.id} with {', '.join(self.scopes)}{note}"
        return Act(self.created_ms, by, act, self.account, reason)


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

    async def add(self, token_hash: str, grant: Grant, asker_hash: str, replaced_id: str, by: str) -> None:
        """The asker is checked here too, since a replica may not have heard yet that it is revoked."""
        arguments = (grant.id, token_hash, json.dumps(grant._asdict()), MOST_TOKENS, asker_hash, replaced_id)
        act = grant.act(by, "issue_token", replaced_id and f", which revokes {replaced_id}")
        logged = act.encoded(), MOST_A_DAY if by == grant.account else 0
        script_keys = *_keys(grant.account), keys.of_account(grant.account, "tokens_made")
        match await self._store.run(keys.DIRECTORY, _ADD, script_keys, (*arguments, *logged)):
            case b"often":
                message = f"An account may make {MOST_A_DAY} tokens a day. Use one that it has."
                raise Refusal(Code.LIMIT_REACHED, message)
            case b"revoked":
                raise unknown_token()
            case b"missing":
                raise no_such_token(grant.account, replaced_id)
            case b"full":
                raise Refusal(Code.LIMIT_REACHED, f"An account has at most {MOST_TOKENS} tokens. Revoke one.")

    async def revoke(self, account: str, token_id: str, by: str, time_ms: int) -> None:
        act = Act(time_ms, by, "revoke_token", account, f"token {token_id[:64]}")
        if not await self._store.run(keys.DIRECTORY, _REVOKE, _keys(account), (token_id[:64], act.encoded())):
            raise no_such_token(account, token_id)


def unknown_token() -> Refusal:
    return Refusal(Code.UNAUTHENTICATED, "This token is unknown, or has been revoked.")


def no_such_token(account: str, token_id: str) -> Refusal:
    # Cut to the length of an id, so that a token pasted by mistake is not repeated.
    return Refusal(Code.NOT_FOUND, f"The account {account} has no token with the id {token_id[:13]!r}.")


def _keys(account: str) -> tuple[bytes, ...]:
    return keys.TOKENS, keys.of_account(account, "tokens"), keys.META, ACTS


def _grant(stored: bytes) -> Grant:
    grant = Grant(**json.loads(stored))
    return grant._replace(scopes=tuple(grant.scopes))
