"""AccountService."""

from collections.abc import Iterable

from salvo._wire.game import enum_tables
from salvo.server.api.gate import allow
from salvo.server.caller import Caller, Scope
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.replica import Replica
from salvo.server.store.directory import Player
from salvo.v1 import accounts_pb2 as pb

SCOPE_NUMBER, _SCOPE_OF = enum_tables(Scope, pb.Scope)


def encode_player(player: Player) -> pb.Player:
    kind = pb.PLAYER_KIND_PERSON if player.person else pb.PLAYER_KIND_BOT
    return pb.Player(name=player.name, kind=kind, account=player.account, version=player.version)


def scopes_of(numbers: Iterable[int]) -> frozenset[Scope]:
    try:
        return frozenset(_SCOPE_OF[number] for number in numbers)
    except KeyError as unknown:
        raise Refusal(Code.BAD_REQUEST, f"There is no scope {unknown}.") from None


class AccountService:
    def __init__(self, replica: Replica) -> None:
        self._replica = replica

    @allow(None)
    async def CreateAccount(self, peer: str, request: pb.CreateAccountRequest) -> pb.CreateAccountResponse:
        player, token = await self._replica.registration.create_account(
            request.name,
            person=request.kind == pb.PLAYER_KIND_PERSON,
            request_id=request.request_id,
            scopes=scopes_of(request.scopes),
        )
        return pb.CreateAccountResponse(player=encode_player(player), token=token)

    @allow(Scope.READ)
    async def GetAccount(self, caller: Caller, request: pb.GetAccountRequest) -> pb.GetAccountResponse:
        players = await self._replica.directory.players_of(caller.account)
        scopes = sorted(SCOPE_NUMBER[scope] for scope in caller.scopes)
        return pb.GetAccountResponse(name=caller.account, players=map(encode_player, players), scopes=scopes)

    @allow(Scope.PLAY)
    async def CreatePlayer(self, caller: Caller, request: pb.CreatePlayerRequest) -> pb.CreatePlayerResponse:
        player = await self._replica.registration.create_player(
            caller, request.name, person=request.kind == pb.PLAYER_KIND_PERSON, version=request.version
        )
        return pb.CreatePlayerResponse(player=encode_player(player))
