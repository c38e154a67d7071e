"""TournamentService."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import TypeVar

from salvo._wire.game import encode_time_control, enum_tables
from salvo.server.api.gate import allow, check_scope
from salvo.server.api.paging import page_size, position_of
from salvo.server.api.quotas import HEAVY_COST
from salvo.server.api.requests import clock_parts
from salvo.server.caller import Caller, Scope
from salvo.server.classes.tournament import ClassTournament
from salvo.server.engine.clock import FOR_BOTS
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.matches.lobby import time_control
from salvo.server.replica import Replica
from salvo.server.store.accounts.directory import StoredPlayer
from salvo.server.store.acts import checked_reason
from salvo.server.tournaments import corrections
from salvo.server.tournaments.requests import TournamentRequests
from salvo.server.tournaments.series import Series
from salvo.server.tournaments.table import table
from salvo.server.tournaments.tournament import Format, Stage, Terms, Tournament
from salvo.v1 import tournaments_pb2 as pb

_FORMAT_NUMBER, _FORMAT_OF = enum_tables(Format, pb.TournamentFormat)
_STAGE_NUMBER, _ = enum_tables(Stage, pb.TournamentPhase)
_USUAL_NO_SHOW_MS = 60_000
_MOST_NAMED = 256

Item = TypeVar("Item")


def _terms_of(message: pb.TournamentTerms, rules: str) -> Terms:
    if message.format not in _FORMAT_OF:
        raise Refusal(Code.BAD_REQUEST, "Choose a format: round robin, Swiss or single elimination.")
    return Terms(
        message.name,
        _FORMAT_OF[message.format],
        rules,
        time_control(FOR_BOTS, *clock_parts(message.time_control)),
        message.games or 1,
        message.rounds,
        message.starts_ms,
        message.no_show_ms or _USUAL_NO_SHOW_MS,
        message.closed,
        message.one_per_account,
    )


def _encode(it: Tournament) -> pb.Tournament:
    terms = it.terms._asdict()
    terms.update(
        format=_FORMAT_NUMBER[it.terms.format], time_control=encode_time_control(it.terms.time_control)
    )
    return pb.Tournament(
        terms=pb.TournamentTerms(**terms),
        phase=_STAGE_NUMBER[it.stage],
        entrants=len(it.entrants),
        round=it.round,
        rounds=it.rounds,
        winner=it.winner,
        created_ms=it.created_ms,
        paused=it.paused,
    )


def _page(items: Sequence[Item], size: int, token: str) -> tuple[Sequence[Item], str]:
    start = position_of(token) or 0
    end = start + page_size(size)
    return items[start:end], str(end) if end < len(items) else ""


def _two(items: Sequence[Item], what: str) -> tuple[Item, Item]:
    if len(items) != 2:
        raise Refusal(Code.BAD_REQUEST, f"Give two {what}, and not {len(items)}.")
    return items[0], items[1]


class TournamentService:
    def __init__(self, replica: Replica) -> None:
        self._directory = replica.directory
        self._rulebook = replica.rulebook
        self._director = replica.tournaments
        self._storage = replica.tournaments.storage
        self._requests = TournamentRequests(
            replica.tournaments, replica.clock, replica.acts, replica.rulings, replica.directory
        )
        self._of_class = ClassTournament(
            replica.roster,
            replica.bots,
            replica.hand_in_deadline,
            replica.rulings,
            self._requests,
            replica.clock,
        )

    @allow(Scope.ADMIN)
    async def CreateTournament(
        self, caller: Caller, request: pb.CreateTournamentRequest
    ) -> pb.CreateTournamentResponse:
        rules = await self._rulebook.named(request.terms.rules)
        self._rulebook.require_upgrade(rules)
        terms = _terms_of(request.terms, rules.name)
        if request.roster:
            tournament, notices = await self._of_class.hold(caller.account, terms)
            return pb.CreateTournamentResponse(tournament=_encode(tournament), notices=notices)
        tournament = await self._requests.create(caller.account, terms)
        return pb.CreateTournamentResponse(tournament=_encode(tournament))

    @allow(Scope.ADMIN)
    async def StartTournament(
        self, caller: Caller, request: pb.StartTournamentRequest
    ) -> pb.StartTournamentResponse:
        tournament = await self._requests.start(caller.account, request.name)
        return pb.StartTournamentResponse(tournament=_encode(tournament))

    @allow(Scope.ADMIN)
    async def CancelTournament(
        self, caller: Caller, request: pb.CancelTournamentRequest
    ) -> pb.CancelTournamentResponse:
        tournament = await self._requests.cancel(caller.account, request.name, request.reason)
        return pb.CancelTournamentResponse(tournament=_encode(tournament))

    @allow(Scope.READ, HEAVY_COST)  # And what `_entrant` asks for.
    async def EnterTournament(
        self, caller: Caller, request: pb.EnterTournamentRequest
    ) -> pb.EnterTournamentResponse:
        entrant = await self._entrant(caller, request.player)
        await self._playable(caller, request.name)
        tournament = await self._requests.enter(request.name, *entrant)
        return pb.EnterTournamentResponse(tournament=_encode(tournament))

    @allow(Scope.READ, HEAVY_COST)  # And what `_entrant` asks for.
    async def LeaveTournament(
        self, caller: Caller, request: pb.LeaveTournamentRequest
    ) -> pb.LeaveTournamentResponse:
        tournament = await self._requests.leave(request.name, *await self._entrant(caller, request.player))
        return pb.LeaveTournamentResponse(tournament=_encode(tournament))

    @allow(Scope.ADMIN)
    async def AddEntrants(self, caller: Caller, request: pb.AddEntrantsRequest) -> pb.AddEntrantsResponse:
        players = await self._players(request.players)
        tournament = await self._requests.enter(request.name, players, caller.account, late=request.late)
        return pb.AddEntrantsResponse(tournament=_encode(tournament))

    @allow(Scope.ADMIN)
    async def RemoveEntrants(
        self, caller: Caller, request: pb.RemoveEntrantsRequest
    ) -> pb.RemoveEntrantsResponse:
        tournament = await self._requests.leave(
            request.name, await self._players(request.players), caller.account
        )
        return pb.RemoveEntrantsResponse(tournament=_encode(tournament))

    @allow(Scope.ADMIN)
    async def PauseTournament(
        self, caller: Caller, request: pb.PauseTournamentRequest
    ) -> pb.PauseTournamentResponse:
        tournament = await self._requests.pause(caller.account, request.name, not request.resume)
        return pb.PauseTournamentResponse(tournament=_encode(tournament))

    @allow(Scope.ADMIN)
    async def CorrectTournament(
        self, caller: Caller, request: pb.CorrectTournamentRequest
    ) -> pb.CorrectTournamentResponse:
        if request.HasField("disqualify"):
            about, undo = request.disqualify.player, request.disqualify.undo
            act = "reinstate" if undo else "disqualify"
            correction = partial(corrections.disqualified, player=about, undo=undo)
        elif request.HasField("set_result"):
            players = _two(request.set_result.players, "players")
            wins = _two(request.set_result.wins, "numbers of wins")
            act, about = "set_result", f"{players[0]} {wins[0]}-{wins[1]} {players[1]}"
            correction = partial(corrections.awarded, players=players, wins=wins)
        elif request.HasField("replay"):
            players, game = _two(request.replay.players, "players"), request.replay.game
            act, about = "replay", " v ".join(players) + (f", game {game}" if game else "")
            correction = partial(corrections.replayed, players=players, game=game)
        else:
            raise Refusal(Code.BAD_REQUEST, "Choose a correction: disqualify, set_result or replay.")
        note = f"{about}: {checked_reason(request.reason)}"
        tournament = await self._requests.correct(caller.account, request.name, correction, act, note)
        return pb.CorrectTournamentResponse(tournament=_encode(tournament))

    @allow(Scope.READ)
    async def GetTournament(
        self, caller: Caller, request: pb.GetTournamentRequest
    ) -> pb.GetTournamentResponse:
        return pb.GetTournamentResponse(tournament=_encode(await self._playable(caller, request.name)))

    @allow(Scope.READ, HEAVY_COST)
    async def ListTournaments(
        self, caller: Caller, request: pb.ListTournamentsRequest
    ) -> pb.ListTournamentsResponse:
        found, older = await self._storage.page(page_size(request.page_size), position_of(request.page_token))
        playable = (_encode(each) for each in found if caller.can_play(each.terms.rules))
        return pb.ListTournamentsResponse(tournaments=playable, next_page_token=str(older or ""))

    @allow(Scope.READ, 4 * HEAVY_COST)
    async def ListEntrants(self, caller: Caller, request: pb.ListEntrantsRequest) -> pb.ListEntrantsResponse:
        tournament, schedule, *_ = await self._storage.read(request.name)
        ranked = list(enumerate(table(tournament, schedule), 1))
        lines, token = _page(ranked, request.page_size, request.page_token)
        entrants = [
            pb.Entrant(
                rank=rank,
                name=tournament.entrants[it.seed],
                seed=it.seed + 1,
                points=it.points,
                opponent_points=it.opponent_points,
                wins=it.wins,
                losses=it.losses,
                out=it.out,
                disqualified=it.disqualified,
            )
            for rank, it in lines
        ]
        return pb.ListEntrantsResponse(entrants=entrants, next_page_token=token)

    @allow(Scope.READ, 4 * HEAVY_COST)
    async def ListPairings(self, caller: Caller, request: pb.ListPairingsRequest) -> pb.ListPairingsResponse:
        tournament, schedule, *_ = await self._storage.read(request.name)
        placed = [
            (round, place, series)
            for round, pairings in enumerate(schedule, 1)
            if request.round in (0, round)
            for place, series in enumerate(pairings)
        ]
        found, token = _page(placed, request.page_size, request.page_token)
        return pb.ListPairingsResponse(
            pairings=[self._pairing(tournament, *each) for each in found], next_page_token=token
        )

    def _pairing(self, tournament: Tournament, round: int, place: int, series: Series) -> pb.Pairing:
        names, score = [tournament.entrants[seed] for seed in series.players], tournament.terms.score(series)
        begun = range(len(series.games) + series.playing)
        winner = "" if score.winner is None else names[score.winner]
        final = tournament.terms.format is Format.SINGLE_ELIMINATION and round == tournament.rounds
        if final and tournament.stage is Stage.FINISHED and not tournament.winner:
            winner = ""
        return pb.Pairing(
            round=round,
            players=[*names, ""][:2],
            wins=score.wins,
            finished=score.finished,
            winner=winner,
            annulled=bool(series.annulled),
            awarded=bool(series.awarded and not series.annulled),
            no_shows=[names[seat] for seat in series.forfeited if not series.annulled],
            match_ids=[self._director.match_id(tournament, round, place, game) for game in begun],
        )

    async def _playable(self, caller: Caller, name: str) -> Tournament:
        tournament = await self._storage.get(name)
        caller.check_can_play(tournament.terms.rules)
        return tournament

    async def _entrant(self, caller: Caller, named: str) -> tuple[list[StoredPlayer], str]:
        """The player that a request is about, and the organiser if that is not the caller's own."""
        check_scope(caller, Scope.ADMIN if named else Scope.PLAY)
        return await self._players([named or caller.player.name]), caller.account if named else ""

    async def _players(self, names: Sequence[str]) -> list[StoredPlayer]:
        if not 1 <= len(names) <= _MOST_NAMED:
            raise Refusal(Code.BAD_REQUEST, f"Name from 1 to {_MOST_NAMED} players, and not {len(names)}.")
        found = await asyncio.gather(*(self._directory.current_player(name[:64]) for name in names))
        if unknown := [repr(name[:40]) for name, player in zip(names, found, strict=True) if not player]:
            raise Refusal(Code.NOT_FOUND, f"There is no player called {' or '.join(unknown[:10])}.")
        return [player for player in found if player]
