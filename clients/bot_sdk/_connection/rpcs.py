"""Every plain call of the API as a typed method, which takes the fields of its request.

A request that has a `request_id` is given one before it first leaves, so a lost answer is simply retried.
A call that answers in pages yields the entries of every page, and asks for each page when it is needed.
"""

import secrets
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterable
from typing import Any, Concatenate, ParamSpec, TypeVar

from salvo.sdk._connection.connection import Connection, Method, Request, Response
from salvo.v1 import accounts_pb2 as accounts
from salvo.v1 import admin_pb2 as admin
from salvo.v1 import classes_pb2 as classes
from salvo.v1 import hosting_pb2 as hosting
from salvo.v1 import ladder_pb2 as ladder
from salvo.v1 import matches_pb2 as matches
from salvo.v1 import tournaments_pb2 as tournaments
from salvo.v1.accounts_pb2_grpc import AccountServiceStub as Accounts
from salvo.v1.admin_pb2_grpc import AdminServiceStub as Admin
from salvo.v1.classes_pb2_grpc import ClassServiceStub as Classes
from salvo.v1.hosting_pb2_grpc import BotServiceStub as Bots
from salvo.v1.ladder_pb2_grpc import LadderServiceStub as Ladders
from salvo.v1.matches_pb2_grpc import MatchServiceStub as Matches
from salvo.v1.tournaments_pb2_grpc import TournamentServiceStub as Tournaments

Fields = ParamSpec("Fields")
Entry = TypeVar("Entry")

_PAGE_SIZE = 100


def _rpc(
    new_request: Callable[Fields, Request], method: "Method[Request, Response]"
) -> Callable[Concatenate["Rpcs", Fields], Coroutine[Any, Any, Response]]:
    async def call(self: "Rpcs", /, *args: Fields.args, **fields: Fields.kwargs) -> Response:
        request: Any = new_request(*args, **fields)
        if getattr(request, "request_id", None) == "":
            request.request_id = secrets.token_hex(16)
        return await self.connection.call(method, request)

    return call


def _paged(
    read_page: Callable[Concatenate["Rpcs", Fields], Coroutine[Any, Any, Response]],
    entries: Callable[[Response], Iterable[Entry]],
) -> Callable[Concatenate["Rpcs", Fields], AsyncGenerator[Entry]]:
    async def call(self: "Rpcs", /, *args: Fields.args, **fields: Fields.kwargs) -> AsyncGenerator[Entry]:
        fields.setdefault("page_size", _PAGE_SIZE)
        while True:
            page: Any = await read_page(self, *args, **fields)
            for entry in entries(page):
                yield entry
            if not page.next_page_token:
                return
            fields["page_token"] = page.next_page_token

    return call


class Rpcs:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    create_account = _rpc(accounts.CreateAccountRequest, lambda to: Accounts(to).CreateAccount)
    get_account = _rpc(accounts.GetAccountRequest, lambda to: Accounts(to).GetAccount)
    create_player = _rpc(accounts.CreatePlayerRequest, lambda to: Accounts(to).CreatePlayer)
    create_token = _rpc(accounts.CreateTokenRequest, lambda to: Accounts(to).CreateToken)
    list_tokens = _rpc(accounts.ListTokensRequest, lambda to: Accounts(to).ListTokens)
    rotate_token = _rpc(accounts.RotateTokenRequest, lambda to: Accounts(to).RotateToken)
    revoke_token = _rpc(accounts.RevokeTokenRequest, lambda to: Accounts(to).RevokeToken)
    prove_service = _rpc(accounts.ProveServiceRequest, lambda to: Accounts(to).ProveService)
    get_server = _rpc(accounts.GetServerRequest, lambda to: Accounts(to).GetServer)

    get_status = _rpc(admin.GetStatusRequest, lambda to: Admin(to).GetStatus)
    retry_set_aside = _rpc(admin.RetrySetAsideRequest, lambda to: Admin(to).RetrySetAside)
    list_accounts = _paged(
        _rpc(admin.ListAccountsRequest, lambda to: Admin(to).ListAccounts), lambda page: page.accounts
    )
    add_account = _rpc(admin.AddAccountRequest, lambda to: Admin(to).AddAccount)
    list_account_players = _rpc(admin.ListAccountPlayersRequest, lambda to: Admin(to).ListAccountPlayers)
    list_account_tokens = _rpc(admin.ListAccountTokensRequest, lambda to: Admin(to).ListAccountTokens)
    issue_token = _rpc(admin.IssueTokenRequest, lambda to: Admin(to).IssueToken)
    revoke_account_token = _rpc(admin.RevokeAccountTokenRequest, lambda to: Admin(to).RevokeAccountToken)
    create_invitation = _rpc(admin.CreateInvitationRequest, lambda to: Admin(to).CreateInvitation)
    list_invitations = _rpc(admin.ListInvitationsRequest, lambda to: Admin(to).ListInvitations)
    revoke_invitation = _rpc(admin.RevokeInvitationRequest, lambda to: Admin(to).RevokeInvitation)
    erase_account = _rpc(admin.EraseAccountRequest, lambda to: Admin(to).EraseAccount)
    rename_player = _rpc(admin.RenamePlayerRequest, lambda to: Admin(to).RenamePlayer)
    add_rules = _rpc(admin.AddRulesRequest, lambda to: Admin(to).AddRules)

    import_roster = _rpc(classes.ImportRosterRequest, lambda to: Classes(to).ImportRoster)
    list_roster = _rpc(classes.ListRosterRequest, lambda to: Classes(to).ListRoster)
    set_deadline = _rpc(classes.SetDeadlineRequest, lambda to: Classes(to).SetDeadline)
    list_grades = _paged(
        _rpc(classes.ListGradesRequest, lambda to: Classes(to).ListGrades), lambda page: page.grades
    )

    put_chunk = _rpc(hosting.PutChunkRequest, lambda to: Bots(to).PutChunk)
    submit = _rpc(hosting.SubmitRequest, lambda to: Bots(to).Submit)
    list_bots = _rpc(hosting.ListBotsRequest, lambda to: Bots(to).ListBots)
    get_bot = _rpc(hosting.GetBotRequest, lambda to: Bots(to).GetBot)
    use_version = _rpc(hosting.UseVersionRequest, lambda to: Bots(to).UseVersion)
    stop_bot = _rpc(hosting.StopBotRequest, lambda to: Bots(to).StopBot)
    get_chunk = _rpc(hosting.GetChunkRequest, lambda to: Bots(to).GetChunk)
    get_bot_logs = _rpc(hosting.GetBotLogsRequest, lambda to: Bots(to).GetBotLogs)

    join_queue = _rpc(ladder.JoinQueueRequest, lambda to: Ladders(to).JoinQueue)
    leave_queue = _rpc(ladder.LeaveQueueRequest, lambda to: Ladders(to).LeaveQueue)
    list_ladders = _rpc(ladder.ListLaddersRequest, lambda to: Ladders(to).ListLadders)
    list_ready_bots = _rpc(ladder.ListReadyBotsRequest, lambda to: Ladders(to).ListReadyBots)
    list_standings = _paged(
        _rpc(ladder.ListStandingsRequest, lambda to: Ladders(to).ListStandings), lambda page: page.standings
    )
    get_rating = _rpc(ladder.GetRatingRequest, lambda to: Ladders(to).GetRating)
    list_head_to_head = _paged(
        _rpc(ladder.ListHeadToHeadRequest, lambda to: Ladders(to).ListHeadToHead), lambda page: page.records
    )
    list_results = _paged(
        _rpc(ladder.ListResultsRequest, lambda to: Ladders(to).ListResults), lambda page: page.results
    )
    update_ladder = _rpc(ladder.UpdateLadderRequest, lambda to: Ladders(to).UpdateLadder)
    open_season = _rpc(ladder.OpenSeasonRequest, lambda to: Ladders(to).OpenSeason)
    close_season = _rpc(ladder.CloseSeasonRequest, lambda to: Ladders(to).CloseSeason)
    set_eligibility = _rpc(ladder.SetEligibilityRequest, lambda to: Ladders(to).SetEligibility)
    void_matches = _rpc(ladder.VoidMatchesRequest, lambda to: Ladders(to).VoidMatches)
    revise_results = _rpc(ladder.ReviseResultsRequest, lambda to: Ladders(to).ReviseResults)
    list_acts = _paged(_rpc(ladder.ListActsRequest, lambda to: Ladders(to).ListActs), lambda page: page.acts)

    list_rules = _rpc(matches.ListRulesRequest, lambda to: Matches(to).ListRules)
    challenge = _rpc(matches.ChallengeRequest, lambda to: Matches(to).Challenge)
    accept = _rpc(matches.AcceptRequest, lambda to: Matches(to).Accept)
    decline = _rpc(matches.DeclineRequest, lambda to: Matches(to).Decline)
    cancel = _rpc(matches.CancelRequest, lambda to: Matches(to).Cancel)
    draw_fleet = _rpc(matches.DrawFleetRequest, lambda to: Matches(to).DrawFleet)
    confirm_fleet = _rpc(matches.ConfirmFleetRequest, lambda to: Matches(to).ConfirmFleet)
    fire = _rpc(matches.FireRequest, lambda to: Matches(to).Fire)
    resign = _rpc(matches.ResignRequest, lambda to: Matches(to).Resign)
    rematch = _rpc(matches.RematchRequest, lambda to: Matches(to).Rematch)
    get_match = _rpc(matches.GetMatchRequest, lambda to: Matches(to).GetMatch)
    list_matches = _paged(
        _rpc(matches.ListMatchesRequest, lambda to: Matches(to).ListMatches), lambda page: page.matches
    )

    create_tournament = _rpc(tournaments.CreateTournamentRequest, lambda to: Tournaments(to).CreateTournament)
    start_tournament = _rpc(tournaments.StartTournamentRequest, lambda to: Tournaments(to).StartTournament)
    cancel_tournament = _rpc(tournaments.CancelTournamentRequest, lambda to: Tournaments(to).CancelTournament)
    enter_tournament = _rpc(tournaments.EnterTournamentRequest, lambda to: Tournaments(to).EnterTournament)
    leave_tournament = _rpc(tournaments.LeaveTournamentRequest, lambda to: Tournaments(to).LeaveTournament)
    add_entrants = _rpc(tournaments.AddEntrantsRequest, lambda to: Tournaments(to).AddEntrants)
    remove_entrants = _rpc(tournaments.RemoveEntrantsRequest, lambda to: Tournaments(to).RemoveEntrants)
    pause_tournament = _rpc(tournaments.PauseTournamentRequest, lambda to: Tournaments(to).PauseTournament)
    correct_tournament = _rpc(
        tournaments.CorrectTournamentRequest, lambda to: Tournaments(to).CorrectTournament
    )
    get_tournament = _rpc(tournaments.GetTournamentRequest, lambda to: Tournaments(to).GetTournament)
    list_tournaments = _paged(
        _rpc(tournaments.ListTournamentsRequest, lambda to: Tournaments(to).ListTournaments),
        lambda page: page.tournaments,
    )
    list_entrants = _paged(
        _rpc(tournaments.ListEntrantsRequest, lambda to: Tournaments(to).ListEntrants),
        lambda page: page.entrants,
    )
    list_pairings = _paged(
        _rpc(tournaments.ListPairingsRequest, lambda to: Tournaments(to).ListPairings),
        lambda page: page.pairings,
    )
