"""LadderService. An anonymous reader gets what is published, and causes no write and no fit."""

import asyncio
from bisect import bisect_right

from salvo.server.accounts.names import checked_word
from salvo.server.api.calls.accounts import encode_player
from salvo.server.api.calls.ladder_messages import (
    client_of,
    encode_effect,
    encode_ladder,
    encode_result,
    encode_season,
    encode_standing,
    ladder_of,
    request_id_of,
    ruling_of,
)
from salvo.server.api.gate import allow
from salvo.server.api.paging import LONG_PAGE, page_size, position_of
from salvo.server.api.quotas import HEAVY_COST
from salvo.server.api.requests import clock_parts
from salvo.server.caller import HOUSE, Caller, Scope
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.ladder import seasons
from salvo.server.ladder.ranking import Ranking
from salvo.server.ladder.revising import Selection
from salvo.server.ladder.rivals import Rivals
from salvo.server.matches.ids import checked_id
from salvo.server.matches.lobby import time_control
from salvo.server.replica import Replica
from salvo.server.store.accounts.directory import StoredPlayer
from salvo.server.store.competitions.ladders import Ladder, LadderId, Ladders, Season, SeasonId
from salvo.server.store.competitions.results import Results
from salvo.server.store.competitions.tables import MOST_POINTS, StandingsTables
from salvo.server.store.competitions.tickets import MOST_VERSIONS, Tickets
from salvo.v1 import ladder_pb2 as pb

_LONGEST_SEARCH = 64
_MOST_READY = 30


class LadderService:
    def __init__(self, replica: Replica) -> None:
        self._replica, self._rulebook = replica, replica.rulebook
        self._ladders, self._tickets = Ladders(replica.store), Tickets(replica.store)
        self._results, self._tables = Results(replica.store), StandingsTables(replica.store)
        self._rivals = Rivals(self._results)
        replica.on_revocation.append(self._rivals.forget)

    @allow(Scope.PLAY)
    async def JoinQueue(self, caller: Caller, request: pb.JoinQueueRequest) -> pb.JoinQueueResponse:
        rules = await self._rulebook.named(request.rules)
        caller.check_can_play(rules.name)
        self._rulebook.require_upgrade(rules)
        match_id, notice = await self._replica.queue.join(
            caller.player, rules.name, request_id_of(request), client_of(request)
        )
        return pb.JoinQueueResponse(ticket=pb.Ticket(match_id=match_id, notice=notice))

    @allow(Scope.PLAY)
    async def LeaveQueue(self, caller: Caller, request: pb.LeaveQueueRequest) -> pb.LeaveQueueResponse:
        rules, request_id = (await self._rulebook.named(request.rules)).name, request_id_of(request)
        return pb.LeaveQueueResponse(
            match_id=await self._replica.queue.leave(caller.player, rules, request_id)
        )

    @allow(Scope.READ, HEAVY_COST)
    async def ListLadders(self, caller: Caller, request: pb.ListLaddersRequest) -> pb.ListLaddersResponse:
        names = [rules.name for rules in await self._rulebook.all() if caller.can_play(rules.name)]
        ids = [LadderId(rules, people) for rules in names for people in (False, True)]
        ladders = await asyncio.gather(*map(self._ladders.get, ids))
        return pb.ListLaddersResponse(ladders=await asyncio.gather(*map(self._encoded, ladders)))

    @allow(Scope.READ, HEAVY_COST)
    async def ListReadyBots(
        self, caller: Caller, request: pb.ListReadyBotsRequest
    ) -> pb.ListReadyBotsResponse:
        rules = await self._rulebook.named(request.rules)
        replica, ladder = self._replica, LadderId(rules.name, people=False)
        season = seasons.numbered(await self._ladders.get(ladder), 0, replica.clock.now())
        ranking = await replica.standings.published(SeasonId(ladder, season.number if season else 0))
        top = [row.name for row in ranking.rows[:_MOST_READY]]

        async def is_connected(name: str) -> bool:
            player = await replica.directory.player(name)
            if player is None or player.hosted or player.account == HOUSE:
                return False
            return await replica.attendance.is_present(player, ladder.rules)

        connected = await asyncio.gather(*map(is_connected, top))
        ready = {name for name, here in zip(top, connected, strict=True) if here}
        ready.update(replica.hosted_entrants.ready(ladder.rules))
        names = sorted(ready, key=lambda name: (ranking.order(name), name))
        return pb.ListReadyBotsResponse(names=names[:_MOST_READY])

    @allow(Scope.READ, HEAVY_COST)
    async def ListStandings(
        self, caller: Caller, request: pb.ListStandingsRequest
    ) -> pb.ListStandingsResponse:
        if len(request.search) > _LONGEST_SEARCH:
            raise Refusal(Code.BAD_REQUEST, f"A search is at most {_LONGEST_SEARCH} characters.")
        start = position_of(request.page_token) or request.skip
        end = start + page_size(request.page_size, LONG_PAGE)
        season_id, season = await self._season(caller, request.ladder, request.season)
        ranking = await self._ranking(caller, season_id)
        rows = ranking.search(request.search)
        return pb.ListStandingsResponse(
            season=encode_season(season),
            standings=[encode_standing(row, ranking) for row in rows[start:end]],
            next_page_token=str(end) if end < len(rows) else "",
            total=len(rows),
        )

    @allow(Scope.READ, HEAVY_COST)
    async def GetRating(self, caller: Caller, request: pb.GetRatingRequest) -> pb.GetRatingResponse:
        player = await self._player(request.player or caller.player.name)
        season_id, _ = await self._season(caller, request.ladder, request.season)
        ranking = await self._ranking(caller, season_id)
        rows = ranking.versions(player.name)
        history = await self._tables.history(season_id, player.name)
        if rows and rows[0] not in [row for _, row in history[-1:]]:
            history = [*history[: MOST_POINTS - 1], (ranking.table.time_ms, rows[0])]
        response = pb.GetRatingResponse(
            player=encode_player(player),
            eligibility=pb.ELIGIBILITY_ACTIVE,
            versions=[encode_standing(row, ranking) for row in rows[:MOST_VERSIONS]],
            history=[pb.RatingPoint(time_ms=time, standing=encode_standing(row)) for time, row in history],
        )
        (ruling,) = await self._replica.rulings.of([player.name])
        if ruling and ruling.holds(self._replica.clock.now(), player.version):
            response.eligibility = pb.ELIGIBILITY_BANNED if ruling.banned else pb.ELIGIBILITY_BENCHED
            if ruling.until_ms or caller.account == player.account or Scope.ADMIN in caller.scopes:
                response.reason = ruling.reason
        return response

    @allow(Scope.READ, HEAVY_COST)
    async def ListHeadToHead(
        self, caller: Caller, request: pb.ListHeadToHeadRequest
    ) -> pb.ListHeadToHeadResponse:
        player, size = await self._player(request.player or caller.player.name), page_size(request.page_size)
        season_id, _ = await self._season(caller, request.ladder, request.season)
        records = await self._rivals.of(season_id, player.name, fresh=not caller.anonymous)
        start = bisect_right(records, request.page_token, key=lambda record: record.opponent)
        return pb.ListHeadToHeadResponse(
            records=[pb.HeadToHead(**record._asdict()) for record in records[start : start + size]],
            next_page_token=records[start + size - 1].opponent if len(records) > start + size else "",
        )

    @allow(Scope.READ, HEAVY_COST)
    async def ListResults(self, caller: Caller, request: pb.ListResultsRequest) -> pb.ListResultsResponse:
        name = request.player and (await self._player(request.player)).name
        season_id, _ = await self._season(caller, request.ladder, request.season)
        size, end = page_size(request.page_size), position_of(request.page_token)
        results, end = await self._results.page(season_id, name, size, end)
        return pb.ListResultsResponse(results=map(encode_result, results), next_page_token=str(end or ""))

    @allow(Scope.ADMIN)
    async def UpdateLadder(self, caller: Caller, request: pb.UpdateLadderRequest) -> pb.UpdateLadderResponse:
        def update(ladder: Ladder, now: int) -> Ladder:
            return ladder._replace(
                paused=request.paused if request.HasField("paused") else ladder.paused,
                time_control=time_control(ladder.time_control, *clock_parts(request.time_control)),
            )

        ladder = await self._replica.repair.change(
            await ladder_of(request.ladder, self._rulebook), update, caller.account, request.reason
        )
        return pb.UpdateLadderResponse(ladder=await self._encoded(ladder))

    @allow(Scope.ADMIN)
    async def OpenSeason(self, caller: Caller, request: pb.OpenSeasonRequest) -> pb.OpenSeasonResponse:
        name = checked_word(request.name, "season's name")
        ladder = await self._replica.repair.change(
            await ladder_of(request.ladder, self._rulebook),
            lambda ladder, now: seasons.opened(ladder, name, request.opens_ms, request.closes_ms, now),
            caller.account,
            request.reason,
        )
        return pb.OpenSeasonResponse(
            season=encode_season(next(each for each in ladder.seasons if each.name == name))
        )

    @allow(Scope.ADMIN)
    async def CloseSeason(self, caller: Caller, request: pb.CloseSeasonRequest) -> pb.CloseSeasonResponse:
        ladder = await self._replica.repair.change(
            await ladder_of(request.ladder, self._rulebook),
            lambda ladder, now: seasons.closed(ladder, request.closes_ms, now),
            caller.account,
            request.reason,
        )
        return pb.CloseSeasonResponse(season=encode_season(seasons.latest(ladder, self._replica.clock.now())))

    @allow(Scope.ADMIN)
    async def SetEligibility(
        self, caller: Caller, request: pb.SetEligibilityRequest
    ) -> pb.SetEligibilityResponse:
        if request.player and request.account:
            raise Refusal(Code.BAD_REQUEST, "Give either a player or an account.")
        replica, ruling, whole = self._replica, ruling_of(request), bool(request.account)
        player = await self._player(request.account or request.player)
        if whole and player.name != player.account:
            raise Refusal(Code.NOT_FOUND, f"{player.name} is a player of the account {player.account}.")
        if not (whole or ruling) and any(await replica.rulings.on([player.account], accounts=True)):
            message = f"The whole account {player.account} is benched or banned. Readmit the account first."
            raise Refusal(Code.WRONG_PHASE, message)
        await replica.repair.rule(player.name, ruling, caller.account, request.reason, account=whole)
        if whole or not ruling or player.name != player.account:
            return pb.SetEligibilityResponse()
        players, now = await replica.directory.players_of(player.account), replica.clock.now()
        rulings = zip(players, await replica.rulings.of([each.name for each in players]), strict=True)
        return pb.SetEligibilityResponse(
            still_playing=[each.name for each, it in rulings if not (it and it.holds(now, each.version))]
        )

    @allow(Scope.ADMIN)
    async def VoidMatches(self, caller: Caller, request: pb.VoidMatchesRequest) -> pb.VoidMatchesResponse:
        which = await self._selection(request)
        return pb.VoidMatchesResponse(voided=await self._void(which, caller.account, request.reason))

    @allow(Scope.ADMIN)
    async def ReviseResults(
        self, caller: Caller, request: pb.ReviseResultsRequest
    ) -> pb.ReviseResultsResponse:
        replica, which = self._replica, await self._selection(request)
        if request.season and which.match_id:
            raise Refusal(Code.BAD_REQUEST, "A season goes with a player, and not with a match id.")
        if request.season:
            which = which._replace(season=(await self._season(caller, request.ladder, request.season))[0])
        if not request.dry_run:
            revise = replica.revising.restore if request.undo else self._void
            return pb.ReviseResultsResponse(matches=await revise(which, caller.account, request.reason))
        await replica.games.record_finished()
        live = 0 if request.undo else await replica.revising.live(which)
        effects = await replica.revising.effects(which, replica.page_worker, undo=request.undo)
        return pb.ReviseResultsResponse(
            matches=live + sum(effect.results for effect in effects),
            seasons=[encode_effect(effect, replica.clock.now()) for effect in effects],
        )

    @allow(Scope.ADMIN)
    async def ListActs(self, caller: Caller, request: pb.ListActsRequest) -> pb.ListActsResponse:
        size, end = page_size(request.page_size), position_of(request.page_token)
        acts, end = await self._replica.acts.page(size, end)
        return pb.ListActsResponse(
            acts=[pb.Act(**act._asdict()) for act in acts], next_page_token=str(end or "")
        )

    async def _selection(self, request: pb.VoidMatchesRequest | pb.ReviseResultsRequest) -> Selection:
        if bool(request.match_id) == bool(request.player):
            raise Refusal(Code.BAD_REQUEST, "Give either a match id or a player.")
        if request.match_id:
            return Selection(match_id=checked_id(request.match_id))
        return Selection(player=(await self._player(request.player)).name)

    async def _void(self, which: Selection, by: str, reason: str) -> int:
        if which.match_id:
            return await self._replica.repair.void_match(which.match_id, by, reason)
        return await self._replica.repair.void_player(which.player, by, reason, which.season)

    async def _player(self, name: str) -> StoredPlayer:
        player = await self._replica.directory.current_player(name[:64])
        if player is None:
            raise Refusal(Code.NOT_FOUND, f"There is no player called {name[:40]!r}.")
        return player

    async def _season(
        self, caller: Caller, message: pb.LadderId, number: int
    ) -> tuple[SeasonId, Season | None]:
        """Before the first season this is season 0, which has nothing in it."""
        if not caller.anonymous:
            await self._replica.games.record_finished()
        ladder = await self._ladders.get(await ladder_of(message, self._rulebook))
        season = seasons.numbered(ladder, number, self._replica.clock.now())
        return SeasonId(ladder.id, season.number if season else 0), season

    async def _ranking(self, caller: Caller, season: SeasonId) -> Ranking:
        standings = self._replica.standings
        return await (standings.published(season) if caller.anonymous else standings.ranking(season))

    async def _encoded(self, ladder: Ladder) -> pb.Ladder:
        return encode_ladder(ladder, await self._tickets.count(ladder.id, self._replica.clock.now()))
