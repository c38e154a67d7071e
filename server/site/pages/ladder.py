"""A ladder's standings, as a page and as CSV. Both show the fit that was last published."""

import asyncio
import math
import time
from weakref import WeakKeyDictionary

from aiohttp import web

from salvo._spreadsheet import csv_lines
from salvo._wire.standings import STANDING_KEYS, standing_row
from salvo.server.api.calls.ladder_messages import encode_standing, ladder_of
from salvo.server.caller import HOUSE
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.ladder.ranking import Ranking
from salvo.server.site.figures.scale import Scale
from salvo.server.site.queries import number_in, query
from salvo.server.site.visit import Visit
from salvo.server.store.competitions.ladders import SeasonId
from salvo.v1 import ladder_pb2 as pb
from salvo.v1.accounts_pb2 import PLAYER_KIND_BOT, PLAYER_KIND_PERSON

routes = web.RouteTableDef()

PAGE_SIZE = 50
_KINDS = {"bots": PLAYER_KIND_BOT, "people": PLAYER_KIND_PERSON}
_SHEETS: WeakKeyDictionary[Ranking, asyncio.Future[str]] = WeakKeyDictionary()


@routes.get("/ladders/{rules}")
async def ladder_page(request: web.Request) -> web.Response:
    visit = Visit.of(request)
    ladders = (await visit.shared(pb.ListLaddersRequest())).ladders
    ladder = _ladder(request, ladders)
    season, page = number_in(request, "season"), number_in(request, "page") or 1
    search = request.query.get("q", "").strip()
    found = await visit.shared(
        pb.ListStandingsRequest(
            ladder=ladder.id, season=season, search=search, skip=(page - 1) * PAGE_SIZE, page_size=PAGE_SIZE
        )
    )
    pages = math.ceil(found.total / PAGE_SIZE) or 1
    if page > pages:
        raise Refusal(Code.NOT_FOUND, f"These standings end at page {pages}.")
    house = await visit.shared(pb.ListStandingsRequest(ladder=ladder.id, season=season, search=f"{HOUSE}:"))
    levels = [level for row in found.standings for level in (row.low, row.high)]
    scale = Scale([*levels, *(row.rating for row in house.standings)])
    return await visit.heavy_page(
        "ladder.html",
        ladders=list(ladders),
        ladder=ladder,
        kind="people" if ladder.id.kind == PLAYER_KIND_PERSON else "",
        season=season,
        search=search,
        found=found,
        page=page,
        pages=pages,
        house=sorted(house.standings, key=lambda row: row.rating),
        scale=scale,
        marks=[scale.at(row.rating) for row in house.standings],
        now_ms=time.time() * 1000,
        query=query,
    )


@routes.get("/ladders/{rules}/standings.csv")
async def standings_file(request: web.Request) -> web.Response:
    visit = Visit.of(request)
    ladder = _ladder(request, (await visit.shared(pb.ListLaddersRequest())).ladders).id
    asked = pb.ListStandingsRequest(ladder=ladder, season=number_in(request, "season"), page_size=1)
    season = SeasonId(
        await ladder_of(ladder, visit.replica.rulebook), (await visit.shared(asked)).season.number
    )
    # The gate has let the reader in. Its pages could come from different fits, and a file must be of one.
    ranking = await visit.replica.standings.published(season)
    if ranking not in _SHEETS:
        _SHEETS[ranking] = asyncio.ensure_future(asyncio.to_thread(_sheet, ranking))
    name = f"{season.ladder}/{season.number}".replace("/", "-")
    return web.Response(
        text=await asyncio.shield(_SHEETS[ranking]),
        content_type="text/csv",
        headers={"Content-Disposition": f'attachment; filename="{name}.csv"'},
    )


def _sheet(ranking: Ranking) -> str:
    rows = (standing_row(encode_standing(row, ranking)) for row in ranking.rows)
    return "\n".join(csv_lines(STANDING_KEYS, rows)) + "\n"


def _ladder(request: web.Request, ladders: list[pb.Ladder]) -> pb.Ladder:
    rules, kind = request.match_info["rules"], request.query.get("kind") or "bots"
    if kind not in _KINDS:
        raise Refusal(Code.BAD_REQUEST, "In this address, kind must be bots or people.")
    for ladder in ladders:
        if (ladder.id.rules, ladder.id.kind) == (rules.lower(), _KINDS[kind]):
            return ladder
    names = ", ".join(dict.fromkeys(ladder.id.rules for ladder in ladders))
    raise Refusal(Code.NOT_FOUND, f"There is no ladder called {rules[:40]!r}. The ladders are {names}.")
