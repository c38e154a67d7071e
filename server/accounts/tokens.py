"""Tokens: making them, and telling who presents one.

A token is 256 random bits, so a plain hash is enough to store it by. Known
tokens are remembered until any token is revoked or the store is lost.
"""

import base64
import hashlib

from salvo.server.caller import HOUSE, Caller, Scope
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.store.directory import Directory, Grant

_LONGEST_TOKEN = 200
_MOST_REMEMBERED = 20_000


def token_from(random_bytes: bytes) -> str:
    return "salvo_" + base64.b32encode(random_bytes).decode().rstrip("=").lower()


def hash_of(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def new_grant(token: str, account: str, scopes: frozenset[Scope], now: int, label: str = "") -> Grant:
    return Grant(hash_of(token)[:12], account, tuple(sorted(scopes | {Scope.READ})), now, label)


class Tokens:
    def __init__(self, directory: Directory) -> None:
        self._directory = directory
        self._grants: dict[str, Grant] = {}
        self._kept: dict[str, Grant] = {}

    def keep(self, token: str, grant: Grant) -> None:
        """Honour a token that is not in the store, for as long as this replica runs."""
        self._kept[hash_of(token)] = grant

    def forget(self) -> None:
        self._grants = {}

    async def grant(self, token_hash: str) -> Grant:
        remembered = self._grants  # A lookup that overlaps `forget` must not be remembered after it.
        grant = (
            remembered.get(token_hash)
            or self._kept.get(token_hash)
            or await self._directory.grant(token_hash)
        )
        if grant is None:
            raise Refusal(Code.UNAUTHENTICATED, "This token is unknown, or has been revoked.")
        if len(remembered) >= _MOST_REMEMBERED:
            remembered.clear()
        remembered[token_hash] = grant
        return grant

    async def caller(self, authorization: str, player_name: str) -> Caller:
        scheme, _, token = authorization[:_LONGEST_TOKEN].partition(" ")
        if scheme.lower() != "bearer" or not token.strip():
            raise Refusal(Code.UNAUTHENTICATED, "Send a token in the metadata 'authorization: Bearer TOKEN'.")
        token_hash = hash_of(token.strip())
        grant = await self.grant(token_hash)
        scopes = frozenset(scope for scope in Scope if scope in grant.scopes)
        player = await self._directory.player(player_name[:64] or grant.account)
        if player is None or not (
            player.account == grant.account or (player.account == HOUSE and Scope.HOUSE in scopes)
        ):
            raise Refusal(Code.FORBIDDEN, f"The account {grant.account} has no player {player_name[:40]!a}.")
        return Caller(grant.account, player, scopes, token_hash)
