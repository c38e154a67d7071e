"""Tournaments: their list, and each one's table with its cross-table or bracket.

A page stays small whatever the tournament's size. What would not fit is shown a round at a time.
"""

from aiohttp import web

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.site.figures.bracket import bracket
from salvo.server.site.queries import number_in, query
from salvo.server.site.visit import Visit
from salvo.v1 import tournaments_pb2 as pb

routes = web.RouteTableDef()

_LIST_PAGE = 100
_TOURNAMENTS = 30
_MOST_GAME_LINKS = 400
_MOST_IN_A_CROSS_TABLE = 20
_MOST_BRACKET_ROUNDS = 6


@routes.get("/tournaments")
async def tournaments_page(request: web.Request) -> web.Response:
    visit, after = Visit.of(request), request.query.get("after", "")
    found = await visit.shared(pb.ListTournamentsRequest(page_size=_TOURNAMENTS, page_token=after))
    return await visit.page("tournaments.html", found=found, query=query)


@routes.get("/tournaments/{name}")
async def tournament_page(request: web.Request) -> web.Response:
    visit = Visit.of(request)
    # The phase is read first, so that the rows of a tournament that is over are its final ones.
    it = (await visit.shared(pb.GetTournamentRequest(name=request.match_info["name"]))).tournament
    name, games = it.terms.name, it.terms.games
    asked = number_in(request, "round")
    if asked > it.round:
        raise Refusal(Code.NOT_FOUND, f"Round {asked} of {name} has not been paired.")
    columns, meetings, shown = [], {}, None
    if it.round and it.terms.format == pb.TOURNAMENT_FORMAT_SINGLE_ELIMINATION:
        depth = min(_MOST_BRACKET_ROUNDS, (_MOST_GAME_LINKS // games).bit_length() - 1)
        rounds = range(max(1, it.rounds - depth + 1), it.round + 1)
        columns = bracket([each for round in rounds for each in await _pairings(visit, name, round)])
    elif it.terms.format == pb.TOURNAMENT_FORMAT_ROUND_ROBIN and it.entrants <= _MOST_IN_A_CROSS_TABLE:
        for each in await _pairings(visit, name, 0):
            meetings[each.players[0], each.players[1]] = each, 0
            meetings[each.players[1], each.players[0]] = each, 1
    if it.round and (asked or not columns):
        shown = await visit.shared(
            pb.ListPairingsRequest(
                name=name,
                round=asked or it.round,
                page_size=min(_LIST_PAGE, _MOST_GAME_LINKS // games),
                page_token=request.query.get("after", ""),
            )
        )
    return await visit.heavy_page(
        "tournament.html",
        it=it,
        entrants=await _entrants(visit, name),
        columns=[] if asked else columns,
        has_bracket=bool(columns),
        meetings=meetings,
        games_in_cells=len(meetings) * games <= 2 * _MOST_GAME_LINKS,
        round=(asked or it.round) if shown else 0,
        shown=shown,
        query=query,
    )


async def _entrants(visit: Visit, name: str, token: str = "") -> list[pb.Entrant]:
    found = await visit.shared(pb.ListEntrantsRequest(name=name, page_size=_LIST_PAGE, page_token=token))
    token = found.next_page_token
    return [*found.entrants, *(await _entrants(visit, name, token) if token else ())]


async def _pairings(visit: Visit, name: str, round: int, token: str = "") -> list[pb.Pairing]:
    asked = pb.ListPairingsRequest(name=name, round=round, page_size=_LIST_PAGE, page_token=token)
    found = await visit.shared(asked)
    token = found.next_page_token
    return [*found.pairings, *(await _pairings(visit, name, round, token) if token else ())]
