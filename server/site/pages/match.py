"""A match's page, its record and the coach's review. They hold only what the gate gives this reader."""

from functools import partial

from aiohttp import web

from salvo.server.engine.records.record import position_record
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.site.coach_queue import Asker
from salvo.server.site.coaching import COACHING
from salvo.server.site.match_view import match_view
from salvo.server.site.queries import number_in
from salvo.server.site.sea import match_of
from salvo.server.site.visit import Visit
from salvo.v1 import game_pb2, matches_pb2

routes = web.RouteTableDef()


@routes.get("/matches/{id}.json")
async def match_download(request: web.Request) -> web.Response:
    answer = await _asked_for(request)
    if answer.match.phase in (game_pb2.PHASE_CHALLENGE, game_pb2.PHASE_WITHDRAWN):
        raise Refusal(Code.NOT_FOUND, "This challenge has not been taken up, so it has no record.")
    return web.json_response(position_record(match_of(answer)), headers={"Cache-Control": "no-store"})


@routes.get("/matches/{id}")
async def match_page(request: web.Request) -> web.Response:
    at = number_in(request, "at") if request.query.get("at") else None
    embed = bool(number_in(request, "embed"))
    visit, answer = Visit.of(request), await _asked_for(request, spectating=embed)
    own_bots = [bot.name for bot in await visit.own_bots() or () if bot.name in answer.match.players]
    view = partial(match_view, answer, at)
    return await visit.heavy_page("match.html", view, embed=embed, file="", own_bots=own_bots)


@routes.post("/matches/{id}/coach")
async def match_review(request: web.Request) -> web.Response:
    """A POST, so that neither a crawler nor another site's page can set the coach to work."""
    visit, answer = Visit.of(request), await _asked_for(request)
    reader = await visit.reader()
    asker = Asker(visit.origin.network, reader.account if reader else "")
    return await request.app[COACHING].respond(answer, asker)


async def _asked_for(request: web.Request, *, spectating: bool = False) -> matches_pb2.GetMatchResponse:
    asked = matches_pb2.GetMatchRequest(match_id=request.match_info["id"])
    answer: matches_pb2.GetMatchResponse = await Visit.of(request).call(asked, spectating=spectating)
    return answer
