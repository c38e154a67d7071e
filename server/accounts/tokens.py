"""Telling who presents a token.

A token is 256 random bits, so a plain hash is enough to store it by, and comparing hashes tells a
guesser nothing. Known tokens are remembered until any token is revoked or the store is lost.
"""

import base64
import time

from salvo._wire.tokens import hash_of, id_of
from salvo.server.caller import HOUSE, Caller, Scope
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.store.accounts.directory import Directory
from salvo.server.store.accounts.grants import Grant, Grants, unknown_token

USUAL_SCOPES = frozenset({Scope.READ, Scope.PLAY, Scope.ACCOUNT})
_HOSTS_SCOPES = frozenset({Scope.READ, Scope.PLAY, Scope.HOST})
_LONGEST_TOKEN = 200
_MOST_REMEMBERED = 20_000


def token_from(random_bytes: bytes) -> str:
    return "salvo_" + base64.b32encode(random_bytes).decode().rstrip("=").lower()


def new_grant(
    token: str, account: str, scopes: frozenset[Scope], label: str = "", *, local: bool = False
) -> Grant:
    names = tuple(sorted(scopes | {Scope.READ}))
    return Grant(id_of(token), account, names, int(time.time() * 1000), label, local)


def scopes_in(grant: Grant) -> frozenset[Scope]:
    return frozenset(scope for scope in Scope if scope in grant.scopes)


class Tokens:
    def __init__(self, directory: Directory, stored: Grants, local_mode: bool) -> None:
        self._directory = directory
        self._stored = stored
        self._local_mode = local_mode
        self._grants: dict[str, Grant] = {}
        self._kept: dict[str, Grant] = {}

    def keep(self, token: str, account: str, scopes: frozenset[Scope]) -> None:
        """Honour a token that is not in the store, for as long as this replica runs."""
        self._kept[hash_of(token)] = new_grant(token, account, scopes)

    def is_kept(self, token_hash: str) -> bool:
        return token_hash in self._kept

    def forget(self) -> None:
        self._grants = {}

    async def grant(self, token_hash: str) -> Grant:
        remembered = self._grants  # A lookup that overlaps `forget` must not be remembered after it.
        grant = remembered.get(token_hash) or self._kept.get(token_hash) or await self._stored.get(token_hash)
        if grant is None:
            raise unknown_token()
        if grant.local and not self._local_mode:
            raise Refusal(Code.UNAUTHENTICATED, "This token works only in local mode, where it was made.")
        if len(remembered) >= _MOST_REMEMBERED:
            remembered.clear()
        remembered[token_hash] = grant
        return grant

    async def caller(self, authorization: str, player_name: str, *, from_a_page: bool = False) -> Caller:
        scheme, _, token = authorization[:_LONGEST_TOKEN].partition(" ")
        if scheme.lower() != "bearer" or not token.strip():
            raise Refusal(Code.UNAUTHENTICATED, "Send a token in the metadata 'authorization: Bearer TOKEN'.")
        token_hash = hash_of(token.strip())
        grant = await self.grant(token_hash)
        scopes = scopes_in(grant) & USUAL_SCOPES if grant.local and from_a_page else scopes_in(grant)
        player = await self._directory.player(player_name[:64] or grant.account)
        if player is not None and player.hosted and Scope.HOST in scopes:
            return Caller(grant.account, player, _HOSTS_SCOPES, token_hash)
        if player is None or not (
            player.account == grant.account or (player.account == HOUSE and Scope.HOUSE in scopes)
        ):
            raise Refusal(Code.FORBIDDEN, f"The account {grant.account} has no player {player_name[:40]!r}.")
        return Caller(grant.account, player, scopes, token_hash)
