"""Issuing, rotating and revoking tokens, and inviting people to register.

A token made with a local token is local too. Each secret is a keyed hash of the request that asked for it,
so a retry gets the same one and the store never holds it.
"""

import base64
import time

from salvo._wire.tokens import hash_of
from salvo.server.accounts.names import checked_label, checked_request_id
from salvo.server.accounts.tokens import Tokens, new_grant, scopes_in, token_from
from salvo.server.caller import Caller, Scope
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.store.accounts.grants import Grant, Grants, no_such_token
from salvo.server.store.accounts.invitations import Invitation, Invitations
from salvo.server.store.format import Secret

_MOST_USES = 100_000
_DAY_MS = 86_400_000


class Issuing:
    def __init__(self, tokens: Tokens, grants: Grants, invitations: Invitations, secret: Secret) -> None:
        self._tokens = tokens
        self._grants = grants
        self._invitations = invitations
        self._secret = secret

    async def issue(
        self, caller: Caller, account: str, scopes: frozenset[Scope], label: str, request_id: str
    ) -> tuple[Grant, str]:
        _check_may_grant(caller, scopes)
        label = checked_label(label)
        token = token_from(self._digest(caller, request_id, "issue", account, label, *sorted(scopes)))
        return await self._add(caller, token, new_grant(token, account, scopes, label)), token

    async def rotate(self, caller: Caller, token_id: str, request_id: str) -> tuple[Grant, str]:
        token = token_from(self._digest(caller, request_id, "rotate", token_id))
        if earlier := await self._grants.get(hash_of(token)):
            return earlier, token
        old = await self._grants.get(await self._grants.hash_by_id(caller.account, token_id[:64]))
        if old is None:
            raise no_such_token(caller.account, token_id)
        _check_may_grant(caller, scopes_in(old))
        grant = new_grant(token, old.account, scopes_in(old), old.label, local=old.local)
        grant = await self._add(caller, token, grant, old.id)
        self._tokens.forget()
        return grant, token

    async def revoke(self, caller: Caller, account: str, token_id: str) -> None:
        await self._grants.revoke(account, token_id, caller.account, int(time.time() * 1000))
        self._tokens.forget()

    async def invite(
        self, caller: Caller, uses: int, lifetime_ms: int, label: str, request_id: str
    ) -> tuple[Invitation, str]:
        if uses > _MOST_USES or lifetime_ms > 365 * _DAY_MS:
            raise Refusal(Code.BAD_REQUEST, f"An invitation has at most {_MOST_USES:,} uses and 365 days.")
        code = base64.b32encode(self._digest(caller, request_id, "invite")[:15]).decode().lower()
        terms = checked_label(label), uses or 1, lifetime_ms or 7 * _DAY_MS
        return await self._invitations.add(hash_of(code), *terms), code

    def _digest(self, caller: Caller, request_id: str, *words: str) -> bytes:
        return self._secret.digest(*words, caller.token_hash, checked_request_id(request_id))

    async def _add(self, caller: Caller, token: str, grant: Grant, replaced_id: str = "") -> Grant:
        grant = grant._replace(local=grant.local or (await self._tokens.grant(caller.token_hash)).local)
        asker = "" if self._tokens.is_kept(caller.token_hash) else caller.token_hash
        await self._grants.add(hash_of(token), grant, asker, replaced_id, caller.account)
        return grant


def _check_may_grant(caller: Caller, scopes: frozenset[Scope]) -> None:
    if (lacking := scopes - caller.scopes) and Scope.ADMIN not in caller.scopes:
        raise Refusal(Code.FORBIDDEN, f"A token cannot grant what it lacks: {', '.join(sorted(lacking))}.")
