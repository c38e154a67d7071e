"""The organiser's page: the class at a glance, and its grade sheet.

All that is personal is asked for as the reader, so the gate keeps it for admins and nothing is shared.
"""

import asyncio
from functools import partial
from typing import Any
from urllib.parse import quote

from aiohttp import web

from salvo._spreadsheet import sheet_bytes
from salvo._wire.grades import grade_keys, grade_row
from salvo.server.caller import Scope
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.site.queries import number_in
from salvo.server.site.visit import Visit
from salvo.v1 import accounts_pb2, ladder_pb2, tournaments_pb2
from salvo.v1 import classes_pb2 as pb

routes = web.RouteTableDef()

_TOURNAMENTS = 30
_GRADES_PAGE = 1000
_GROUPS = {
    "": "On the roster",
    "absent": "Not signed in",
    "waiting": "Nothing handed in",
    "failing": "Failing",
    "done": "Handed in",
}


@routes.get("/class")
async def class_page(request: web.Request) -> web.Response:
    visit, shown = await _organisers(request), request.query.get("show", "")
    if shown not in _GROUPS:
        raise Refusal(
            Code.BAD_REQUEST, f"In this address, show is one of {', '.join(filter(None, _GROUPS))}."
        )
    roster = await visit.call(pb.ListRosterRequest())
    ladders = (await visit.shared(ladder_pb2.ListLaddersRequest())).ladders
    held = (await visit.shared(tournaments_pb2.ListTournamentsRequest(page_size=_TOURNAMENTS))).tournaments
    return await visit.heavy_page(
        "class.html",
        partial(_groups, roster),
        titles=_GROUPS,
        shown=shown,
        rule_sets=sorted(it.id.rules for it in ladders if it.id.kind == accounts_pb2.PLAYER_KIND_BOT),
        tournaments=[
            (it.terms.name, it.phase == tournaments_pb2.TOURNAMENT_PHASE_FINISHED)
            for it in held
            if it.round and it.phase != tournaments_pb2.TOURNAMENT_PHASE_CANCELLED
        ],
    )


@routes.get("/class/grades.csv")
async def grade_sheet(request: web.Request) -> web.Response:
    visit = await _organisers(request)
    asked = pb.ListGradesRequest(
        rules=request.query.get("rules", ""),
        season=number_in(request, "season"),
        tournament=request.query.get("tournament", ""),
        page_size=_GRADES_PAGE,
    )
    grades: list[pb.Grade] = []
    while True:
        page = await visit.call(asked)
        grades += page.grades
        if not page.next_page_token:
            break
        asked.page_token = page.next_page_token
    columns = grade_keys(tournament=bool(asked.tournament))
    name = quote(f"grades-{asked.tournament or asked.rules or 'classic'}.csv", safe="")
    return web.Response(
        body=await asyncio.to_thread(sheet_bytes, columns, map(grade_row, grades)),
        content_type="text/csv",
        charset="utf-8",
        headers={"Content-Disposition": f'attachment; filename="{name}"', "Cache-Control": "no-store"},
    )


async def _organisers(request: web.Request) -> Visit:
    visit = Visit.of(request)
    reader = await visit.reader()
    if reader is None or Scope.ADMIN not in reader.scopes:
        advice = "This page is for organisers. Sign in with a token that has the admin scope."
        if visit.replica.settings.local_mode:
            advice += " One from local mode does not count in a browser: use the --operator-token."
        raise Refusal(Code.FORBIDDEN if reader else Code.UNAUTHENTICATED, advice)
    return visit


def _groups(roster: pb.ListRosterResponse) -> dict[str, Any]:
    """Everyone, and each person once more under how far they have got."""
    groups: dict[str, list[tuple[pb.Person, str]]] = {group: [] for group in _GROUPS}
    for person in roster.people:
        if person.failing or person.last_hand_in_ms:
            state = "failing" if person.failing else "done"
        else:
            state = "waiting" if person.signed_in else "absent"
        for group in ("", state):
            groups[group].append((person, state))
    return {"groups": groups}
