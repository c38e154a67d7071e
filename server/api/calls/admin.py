"""AdminService."""

import asyncio

from salvo.server.accounts.tokens import USUAL_SCOPES
from salvo.server.api.calls.accounts import encode_grant, encode_player, scopes_of
from salvo.server.api.gate import allow
from salvo.server.api.paging import LONG_PAGE, page_size
from salvo.server.api.requests import rules_of
from salvo.server.caller import Caller, Scope
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.replica import Replica
from salvo.server.store.accounts.invitations import Invitation
from salvo.server.store.acts import Act, checked_reason
from salvo.server.store.replicas.census import Census
from salvo.v1 import accounts_pb2
from salvo.v1 import admin_pb2 as pb

_MOST_SHOWN = 100


def _encode_invitation(it: Invitation) -> pb.Invitation:
    return pb.Invitation(id=it.id, label=it.label, uses_left=it.uses_left, expires_ms=it.expires_ms)


class AdminService:
    def __init__(self, replica: Replica) -> None:
        self._replica = replica

    @allow(Scope.ADMIN)
    async def GetStatus(self, caller: Caller, request: pb.GetStatusRequest) -> pb.GetStatusResponse:
        census, clock = Census(self._replica.store), self._replica.clock
        replicas, work, shards, aside = await asyncio.gather(
            census.replicas(), census.work(clock.settled), census.memory(), self._replica.mending.listed()
        )
        hosting, now = await self._replica.leases.state(), clock.now()
        return pb.GetStatusResponse(
            time_ms=now,
            replicas=[pb.ReplicaStatus(**it._asdict(), last_beat_ms=beat) for it, beat in replicas],
            live_matches=work.live_matches,
            clocks_stopped=any(end > now for _, end in clock.troubles.of_all),
            outbox_backlog=work.outbox,
            deadline_backlog=work.deadlines,
            store_address=self._replica.store.topology.shown,
            shards=[
                pb.ShardStatus(memory_bytes=it.used, memory_limit_bytes=it.limit) if it else pb.ShardStatus()
                for it in shards
            ],
            set_aside=[pb.SetAside(**it._asdict()) for it in aside[:_MOST_SHOWN]],
            hosting=pb.HostingStatus(**hosting._asdict()),
        )

    @allow(Scope.ADMIN)
    async def RetrySetAside(
        self, caller: Caller, request: pb.RetrySetAsideRequest
    ) -> pb.RetrySetAsideResponse:
        replica, reason = self._replica, checked_reason(request.reason)
        casualty = next((it for it in await replica.mending.listed() if it.name == request.name), None)
        if casualty is None:
            raise Refusal(
                Code.NOT_FOUND, f"{request.name[:60]!r} is not set aside. `salvo admin status` lists what is."
            )
        await replica.acts.add(Act(replica.clock.now(), caller.account, "retry", casualty.name, reason))
        await replica.mending.retry(casualty)
        return pb.RetrySetAsideResponse()

    @allow(Scope.ADMIN)
    async def ListAccounts(self, caller: Caller, request: pb.ListAccountsRequest) -> pb.ListAccountsResponse:
        size = page_size(request.page_size, LONG_PAGE)
        found = await self._replica.directory.accounts(request.page_token, size + 1)
        return pb.ListAccountsResponse(
            accounts=map(encode_player, found[:size]),
            next_page_token=found[size - 1].name if len(found) > size else "",
        )

    @allow(Scope.ADMIN)
    async def AddAccount(self, caller: Caller, request: pb.AddAccountRequest) -> pb.AddAccountResponse:
        player, token = await self._replica.registration.add_account(
            request.name,
            request.kind == accounts_pb2.PLAYER_KIND_PERSON,
            request.request_id,
            by=caller.account,
        )
        return pb.AddAccountResponse(player=encode_player(player), token=token)

    @allow(Scope.ADMIN)
    async def ListAccountPlayers(
        self, caller: Caller, request: pb.ListAccountPlayersRequest
    ) -> pb.ListAccountPlayersResponse:
        players = await self._replica.directory.players_of(await self._account(request.account))
        return pb.ListAccountPlayersResponse(players=map(encode_player, players))

    @allow(Scope.ADMIN)
    async def ListAccountTokens(
        self, caller: Caller, request: pb.ListAccountTokensRequest
    ) -> pb.ListAccountTokensResponse:
        grants = await self._replica.grants.of_account(await self._account(request.account))
        return pb.ListAccountTokensResponse(grants=map(encode_grant, grants))

    @allow(Scope.ADMIN)
    async def IssueToken(self, caller: Caller, request: pb.IssueTokenRequest) -> pb.IssueTokenResponse:
        account, scopes = await self._account(request.account), scopes_of(request.scopes) or USUAL_SCOPES
        grant, token = await self._replica.issuing.issue(
            caller, account, scopes, request.label, request.request_id
        )
        return pb.IssueTokenResponse(grant=encode_grant(grant), token=token)

    @allow(Scope.ADMIN)
    async def RevokeAccountToken(
        self, caller: Caller, request: pb.RevokeAccountTokenRequest
    ) -> pb.RevokeAccountTokenResponse:
        await self._replica.issuing.revoke(caller, await self._account(request.account), request.id)
        return pb.RevokeAccountTokenResponse()

    @allow(Scope.ADMIN)
    async def CreateInvitation(
        self, caller: Caller, request: pb.CreateInvitationRequest
    ) -> pb.CreateInvitationResponse:
        invitation, code = await self._replica.issuing.invite(
            caller, request.uses, request.lifetime_ms, request.label, request.request_id
        )
        return pb.CreateInvitationResponse(invitation=_encode_invitation(invitation), code=code)

    @allow(Scope.ADMIN)
    async def ListInvitations(
        self, caller: Caller, request: pb.ListInvitationsRequest
    ) -> pb.ListInvitationsResponse:
        usable = await self._replica.invitations.usable()
        return pb.ListInvitationsResponse(invitations=map(_encode_invitation, usable))

    @allow(Scope.ADMIN)
    async def RevokeInvitation(
        self, caller: Caller, request: pb.RevokeInvitationRequest
    ) -> pb.RevokeInvitationResponse:
        await self._replica.invitations.revoke(request.id)
        return pb.RevokeInvitationResponse()

    @allow(Scope.ADMIN)
    async def EraseAccount(self, caller: Caller, request: pb.EraseAccountRequest) -> pb.EraseAccountResponse:
        plan, finished = await self._replica.erasure.erase(request.account, caller.account, request.reason)
        return pb.EraseAccountResponse(finished=finished, name=plan.new_account)

    @allow(Scope.ADMIN)
    async def RenamePlayer(self, caller: Caller, request: pb.RenamePlayerRequest) -> pb.RenamePlayerResponse:
        plan, finished = await self._replica.erasure.rename(
            request.player, request.new_name, caller.account, request.reason
        )
        return pb.RenamePlayerResponse(finished=finished, name=plan.name(plan.subject))

    @allow(Scope.ADMIN)
    async def AddRules(self, caller: Caller, request: pb.AddRulesRequest) -> pb.AddRulesResponse:
        await self._replica.rulebook.add(caller, rules_of(request.rules))
        return pb.AddRulesResponse()

    async def _account(self, name: str) -> str:
        """The account's name as its owner spells it."""
        player = await self._replica.directory.player(name[:64])
        if player is None or player.name != player.account:
            owner = f" That is a player of the account {player.account}." if player else ""
            raise Refusal(Code.NOT_FOUND, f"There is no account {name[:40]!r}.{owner}")
        return player.account
