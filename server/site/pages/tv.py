"""The projector's page: standings, and the list of games from which tv.js picks the next to show."""

from aiohttp import web

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.site.visit import Visit
from salvo.v1 import game_pb2, ladder_pb2, matches_pb2, tournaments_pb2

routes = web.RouteTableDef()

_PLACES = 12
_GAMES = 20


@routes.get("/tv")
async def tv_page(request: web.Request) -> web.Response:
    visit = Visit.of(request)
    rules, name = request.query.get("rules", "").lower(), request.query.get("tournament", "")
    if not (rules or name):
        listed = (await visit.shared(tournaments_pb2.ListTournamentsRequest())).tournaments
        running = (it.terms.name for it in listed if it.phase == tournaments_pb2.TOURNAMENT_PHASE_RUNNING)
        name = next(running, "")
    return await (_tournament(visit, name) if name else _ladder(visit, rules))


async def _tournament(visit: Visit, name: str) -> web.Response:
    it = (await visit.shared(tournaments_pb2.GetTournamentRequest(name=name))).tournament
    table = await visit.shared(tournaments_pb2.ListEntrantsRequest(name=name, page_size=_PLACES))
    games: list[str] = []
    # A round's games may not have begun, so the round before stands in.
    for round in range(it.round, max(0, it.round - 2), -1):
        asked = tournaments_pb2.ListPairingsRequest(name=name, round=round, page_size=_GAMES)
        pairings = sorted((await visit.shared(asked)).pairings, key=lambda each: each.finished)
        games += [match_id for each in pairings for match_id in each.match_ids[-1:]]
    return await visit.page("tv.html", tournament=it, rows=table.entrants, games=games[:_GAMES])


async def _ladder(visit: Visit, rules: str) -> web.Response:
    """The largest ladder, of those with these rules if any are given."""
    ladders = (await visit.shared(ladder_pb2.ListLaddersRequest())).ladders
    chosen = [ladder for ladder in ladders if rules in ("", ladder.id.rules)]
    if not chosen:
        names = ", ".join(dict.fromkeys(ladder.id.rules for ladder in ladders))
        raise Refusal(Code.NOT_FOUND, f"There is no ladder called {rules[:40]!r}. The ladders are {names}.")
    tops = [
        (ladder.id, await visit.shared(ladder_pb2.ListStandingsRequest(ladder=ladder.id, page_size=_PLACES)))
        for ladder in chosen
        if ladder.seasons
    ]
    ladder, top = max(tops, key=lambda each: each[1].total, default=(None, None))
    matches = []
    for ended in (False, True):
        matches += (await visit.shared(matches_pb2.ListMatchesRequest(ended=ended, page_size=_GAMES))).matches
    games = [
        match.id
        for match in matches
        if rules in ("", match.terms.rules.name)
        and (match.phase == game_pb2.PHASE_BATTLE or match.ended.HasField("winner"))
    ]
    return await visit.page("tv.html", ladder=ladder, rows=top.standings if top else [], games=games)
