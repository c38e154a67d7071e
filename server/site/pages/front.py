"""The front page: a game to watch, the top of each ladder, tournaments, and how to join in."""

from collections.abc import Sequence
from contextlib import suppress

from aiohttp import web

from salvo.server.engine.refusal import Refusal
from salvo.server.site.figures.scale import Scale
from salvo.server.site.queries import query
from salvo.server.site.sea import picture_of
from salvo.server.site.visit import Visit
from salvo.v1 import accounts_pb2, game_pb2, ladder_pb2, matches_pb2, tournaments_pb2

routes = web.RouteTableDef()

_PLACES = 5
_GAMES = 6
_TOURNAMENTS = 4


@routes.get("/")
async def front_page(request: web.Request) -> web.Response:
    visit = Visit.of(request)
    live = (await visit.shared(matches_pb2.ListMatchesRequest(page_size=_GAMES))).matches
    ended = (await visit.shared(matches_pb2.ListMatchesRequest(ended=True, page_size=_GAMES))).matches
    tops = []
    for ladder in (await visit.shared(ladder_pb2.ListLaddersRequest())).ladders:
        if ladder.seasons:
            top = await visit.shared(ladder_pb2.ListStandingsRequest(ladder=ladder.id, page_size=_PLACES))
            if top.standings:
                tops.append((ladder, top, Scale(end for it in top.standings for end in (it.low, it.high))))
    tournaments = (await visit.shared(tournaments_pb2.ListTournamentsRequest())).tournaments
    featured = await _featured(visit, [*live, *ended])
    return await visit.heavy_page(
        "front.html",
        featured=featured and featured.match,
        picture=featured and picture_of(featured),
        games=[*live, *ended][:_GAMES],
        tops=sorted(tops, key=lambda each: -each[1].total),
        tournaments=sorted(tournaments, key=_urgency)[:_TOURNAMENTS],
        person=accounts_pb2.PLAYER_KIND_PERSON,
        query=query,
    )


async def _featured(
    visit: Visit, matches: Sequence[matches_pb2.Match]
) -> matches_pb2.GetMatchResponse | None:
    """The newest battle, or failing that a game that was played out, or failing that any."""
    battles = [it for it in matches if it.phase == game_pb2.PHASE_BATTLE]
    played_out = [it for it in matches if it.ended.reason == game_pb2.REASON_FLEET_SUNK]
    for match in [*battles, *played_out, *matches][:1]:
        with suppress(Refusal):  # It may have expired since it was listed.
            asked = matches_pb2.GetMatchRequest(match_id=match.id)
            found: matches_pb2.GetMatchResponse = await visit.shared(asked)
            return found
    return None


def _urgency(tournament: tournaments_pb2.Tournament) -> tuple[bool, int]:
    return tournament.phase != tournaments_pb2.TOURNAMENT_PHASE_RUNNING, tournament.phase
