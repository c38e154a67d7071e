"""The Match page for one record, on a loopback port, with no replica or store behind it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.typedefs import Handler

from salvo._wire.events import encode_fact
from salvo.server.api.http.failures import error_response
from salvo.server.engine.events import Accepted, BattleStarted, Fact
from salvo.server.engine.match import Phase
from salvo.server.engine.records.positions import ending, positions
from salvo.server.engine.records.record import Record
from salvo.server.engine.records.verify import Discrepancy
from salvo.server.engine.refusal import Refusal
from salvo.server.site.coach_queue import Asker
from salvo.server.site.coaching import COACHING, add_coaching
from salvo.server.site.match_view import match_view
from salvo.server.site.queries import number_in
from salvo.server.site.rendering import html, page_response, static_file
from salvo.v1 import game_pb2, matches_pb2


@asynccontextmanager
async def viewing(record: Record, title: str) -> AsyncIterator[str]:
    """Gives the page's address, and serves it while the block lasts."""
    answer = _answer_of(record)

    async def page(request: web.Request) -> web.Response:
        try:
            view = match_view(answer, number_in(request, "at") if request.query.get("at") else None)
        except Refusal as refusal:
            raise web.HTTPBadRequest(text=refusal.message) from None
        view.update(live=False, outcome=view["outcome"] or "The game is unfinished.")
        return page_response(html("match.html", embed=False, file=title, **view))

    async def review(request: web.Request) -> web.Response:
        try:
            return await request.app[COACHING].respond(answer, Asker("loopback", ""))
        except Refusal as refusal:
            return error_response(refusal)

    app = web.Application(middlewares=[_only_by_loopback])
    add_coaching(app)
    app.add_routes([web.get("/", page), web.post("/coach", review), web.get("/static/{name}", static_file)])
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}/"
    finally:
        await runner.cleanup()


@web.middleware
async def _only_by_loopback(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Another site can point a name of its own at loopback."""
    if request.url.host not in ("127.0.0.1", "localhost"):
        raise web.HTTPForbidden(text="Open the address that `salvo replay` printed.")
    return await handler(request)


def _answer_of(record: Record) -> matches_pb2.GetMatchResponse:
    """What a server would say of this match. Raises Discrepancy."""
    found, ended = positions(record), ending(record)
    first, last = found[0], found[-1]
    terms = first.terms._replace(versions=record.versions, competition=record.competition, round=record.round)
    if timing := record.timing:
        terms = terms._replace(time_control=timing.control)
    facts: list[Fact] = [terms, Accepted(record.players)]
    facts += [side.placed for side in first.sides if side.placed]
    if first.phase is Phase.BATTLE:
        facts += [BattleStarted(first.turn), *last.shots]
    try:
        events = [encode_fact(fact) for fact in (*facts, ended) if fact is not None]
    except ValueError:
        raise Discrepancy("record", "It holds a name or a number that no match can have.") from None
    if timing:
        events[0].time_ms = timing.created_ms
        fired = [event for event in events if event.HasField("shot")]
        for event, time in zip(fired, timing.shots, strict=True):
            event.charged_ms, event.credited_ms = time
        if ended and timing.timeout:
            events[-1].charged_ms, events[-1].credited_ms = timing.timeout
    if last.phase is Phase.BATTLE and not ended:
        events[-1].clock.turn = last.turn
    match = matches_pb2.Match(
        id=record.id,
        phase=game_pb2.PHASE_ENDED if ended else game_pb2.PHASE_BATTLE,
        players=record.players,
        terms=events[0].created,
        created_ms=events[0].time_ms,
        ended=events[-1].ended if ended else None,
    )
    return matches_pb2.GetMatchResponse(match=match, events=events)
