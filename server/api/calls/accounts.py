"""AccountService."""

from collections.abc import Iterable

from salvo._wire.game import enum_tables
from salvo._wire.tokens import service_proof
from salvo.server.accounts.origin import Origin
from salvo.server.accounts.tokens import scopes_in
from salvo.server.api.gate import allow, check_signed_in
from salvo.server.caller import Caller, Scope
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.replica import Replica
from salvo.server.store.accounts.directory import StoredPlayer
from salvo.server.store.accounts.grants import Grant
from salvo.v1 import accounts_pb2 as pb

SCOPE_NUMBER, _SCOPE_OF = enum_tables(Scope, pb.Scope)


def encode_player(player: StoredPlayer) -> pb.Player:
    kind = pb.PLAYER_KIND_PERSON if player.person else pb.PLAYER_KIND_BOT
    return pb.Player(name=player.name, kind=kind, account=player.account, version=player.version)


def scopes_of(numbers: Iterable[int]) -> frozenset[Scope]:
    try:
        return frozenset(_SCOPE_OF[number] for number in numbers)
    except KeyError as unknown:
        raise Refusal(Code.BAD_REQUEST, f"There is no scope {unknown}.") from None


def encode_grant(grant: Grant) -> pb.Grant:
    return pb.Grant(
        id=grant.id,
        account=grant.account,
        scopes=sorted(SCOPE_NUMBER[scope] for scope in scopes_in(grant)),
        label=grant.label,
        created_ms=grant.created_ms,
        local=grant.local,
    )


class AccountService:
    def __init__(self, replica: Replica) -> None:
        self._replica = replica

    @allow(None)
    async def CreateAccount(
        self, origin: Origin, request: pb.CreateAccountRequest
    ) -> pb.CreateAccountResponse:
        registration, scopes = self._replica.registration, scopes_of(request.scopes)
        conditions = registration.conditions(origin, request.invitation, scopes)
        player, token = await registration.add_account(
            request.name, request.kind == pb.PLAYER_KIND_PERSON, request.request_id, scopes, conditions
        )
        return pb.CreateAccountResponse(player=encode_player(player), token=token)

    @allow(Scope.READ)
    async def GetAccount(self, caller: Caller, request: pb.GetAccountRequest) -> pb.GetAccountResponse:
        check_signed_in(caller)
        await self._replica.roster.note_sign_in(caller.account)
        players = await self._replica.directory.players_of(caller.account)
        scopes = sorted(SCOPE_NUMBER[scope] for scope in caller.scopes)
        return pb.GetAccountResponse(name=caller.account, players=map(encode_player, players), scopes=scopes)

    @allow(Scope.PLAY)
    async def CreatePlayer(self, caller: Caller, request: pb.CreatePlayerRequest) -> pb.CreatePlayerResponse:
        await self._replica.rulings.check_may_add(caller.account, request.name)
        player = await self._replica.registration.create_player(
            caller, request.name, person=request.kind == pb.PLAYER_KIND_PERSON, version=request.version
        )
        return pb.CreatePlayerResponse(player=encode_player(player))

    @allow(Scope.ACCOUNT)
    async def CreateToken(self, caller: Caller, request: pb.CreateTokenRequest) -> pb.CreateTokenResponse:
        scopes = scopes_of(request.scopes) or caller.scopes
        grant, token = await self._replica.issuing.issue(
            caller, caller.account, scopes, request.label, request.request_id
        )
        return pb.CreateTokenResponse(grant=encode_grant(grant), token=token)

    @allow(Scope.ACCOUNT)
    async def ListTokens(self, caller: Caller, request: pb.ListTokensRequest) -> pb.ListTokensResponse:
        grants = await self._replica.grants.of_account(caller.account)
        return pb.ListTokensResponse(grants=map(encode_grant, grants))

    @allow(Scope.ACCOUNT)
    async def RotateToken(self, caller: Caller, request: pb.RotateTokenRequest) -> pb.RotateTokenResponse:
        grant, token = await self._replica.issuing.rotate(caller, request.id, request.request_id)
        return pb.RotateTokenResponse(grant=encode_grant(grant), token=token)

    @allow(Scope.ACCOUNT)
    async def RevokeToken(self, caller: Caller, request: pb.RevokeTokenRequest) -> pb.RevokeTokenResponse:
        await self._replica.issuing.revoke(caller, caller.account, request.id)
        return pb.RevokeTokenResponse()

    @allow(None)
    async def ProveService(self, origin: Origin, request: pb.ProveServiceRequest) -> pb.ProveServiceResponse:
        if not 16 <= len(request.nonce) <= 64:
            raise Refusal(Code.BAD_REQUEST, "nonce must be a random string of 16 to 64 characters.")
        token_hash = await self._replica.grants.hash_by_id(request.account[:64], request.token_id[:64])
        if not token_hash:
            raise Refusal(Code.NOT_FOUND, "This service does not know that token.")
        address = self._replica.web_address if origin.web else self._replica.address
        return pb.ProveServiceResponse(
            address=address, proof=service_proof(token_hash, request.nonce, address)
        )

    @allow(None)
    async def GetServer(self, origin: Origin, request: pb.GetServerRequest) -> pb.GetServerResponse:
        registration = self._replica.settings.registration or "local"
        return pb.GetServerResponse(web_url=self._replica.web_url, registration=registration)
