"""The Play page: choosing a game, and the reader's seat at it. Its scripts make every move by the API."""

import secrets

from aiohttp import web

from salvo.server.caller import HOUSE
from salvo.server.engine.clock import FOR_PEOPLE
from salvo.server.site.visit import Visit
from salvo.v1 import accounts_pb2, ladder_pb2, matches_pb2

routes = web.RouteTableDef()

_HOUSE_STRENGTHS = {"random": 1, "hunter": 2, "density": 3, "admiral": 4, "sonar": 5}


@routes.get("/play")
async def play(request: web.Request) -> web.StreamResponse:
    visit = Visit.of(request)
    if not (match_id := request.query.get("match")):
        return await _lobby(visit)
    match = (await visit.call(matches_pb2.GetMatchRequest(match_id=match_id))).match
    if not match.HasField("seat"):
        raise web.HTTPSeeOther(visit.url(f"/matches/{match.id}"))
    return await visit.page("play_seat.html", match=match)


async def _lobby(visit: Visit) -> web.StreamResponse:
    unfinished, person = [], True
    if reader := await visit.reader():
        person = reader.player.person
        listed = await visit.call(matches_pb2.ListMatchesRequest(player=reader.player.name))
        unfinished = [match for match in listed.matches if match.HasField("seat")]
    return await visit.page(
        "play_lobby.html",
        rule_sets=(await visit.shared(matches_pb2.ListRulesRequest())).rules,
        house_bots=await _house_bots(visit),
        unfinished=unfinished,
        person=person,
        clock=FOR_PEOPLE,
    )


async def _house_bots(visit: Visit) -> list[tuple[int, str]]:
    """Each one's strength and name, weakest first. The store knows them, wherever they run."""
    players = await visit.replica.directory.players_of(HOUSE)
    names = [player.name.removeprefix(f"{HOUSE}:") for player in players if player.name != HOUSE]
    return sorted((_HOUSE_STRENGTHS.get(name, max(_HOUSE_STRENGTHS.values())), name) for name in names)


@routes.post("/play/guest")
async def sign_up_guest(request: web.Request) -> web.StreamResponse:
    """Gives a visitor an account with a made-up name, if the server lets anyone register."""
    visit = Visit.of(request)
    response = web.json_response({})
    if not await visit.reader():
        guest = accounts_pb2.CreateAccountRequest(
            name=f"guest-{secrets.token_hex(4)}",
            kind=accounts_pb2.PLAYER_KIND_PERSON,
            request_id=secrets.token_hex(16),
        )
        visit.sign_in(response, (await visit.call(guest)).token)
    return response


@routes.get("/play/bots")
async def waiting_bots(request: web.Request) -> web.StreamResponse:
    asked = ladder_pb2.ListReadyBotsRequest(rules=request.query.get("rules", ""))
    return web.json_response(list((await Visit.of(request).shared(asked)).names))
