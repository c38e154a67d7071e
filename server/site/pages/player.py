"""A player on one ladder: its rating over time, versions, opponents, games and habits."""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple

from aiohttp import web

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.site.figures.history import history_chart
from salvo.server.site.figures.scale import Scale
from salvo.server.site.pages.ladder import PAGE_SIZE
from salvo.server.site.queries import number_in, query
from salvo.server.site.visit import Visit
from salvo.v1 import game_pb2, matches_pb2
from salvo.v1 import ladder_pb2 as pb
from salvo.v1.accounts_pb2 import PLAYER_KIND_PERSON

routes = web.RouteTableDef()

_GAMES = 12
_OPPONENTS = 100
_ENDINGS = {game_pb2.REASON_RESIGNED: "by resignation", game_pb2.REASON_TIMEOUT: "on time"}


class RecentGame(NamedTuple):
    match_id: str
    opponent: str
    outcome: str
    how: str
    rules: str
    rated: bool
    time_ms: int


@routes.get("/players/{name}")
async def player_page(request: web.Request) -> web.Response:
    visit = Visit.of(request)
    player = (await visit.shared(pb.GetRatingRequest(player=request.match_info["name"]))).player
    ladders = (await visit.shared(pb.ListLaddersRequest())).ladders
    ladders = [ladder for ladder in ladders if ladder.id.kind == player.kind]
    latest = {
        ladder.id.rules: await visit.shared(pb.GetRatingRequest(ladder=ladder.id, player=player.name))
        for ladder in ladders
        if ladder.seasons
    }
    live, ended = [
        (await visit.shared(matches_pb2.ListMatchesRequest(player=player.name, ended=over, page_size=_GAMES)))
        for over in (False, True)
    ]
    rules = request.query.get("rules") or _usual_rules(latest, ended.matches, ladders)
    ladder = next((ladder for ladder in ladders if ladder.id.rules == rules), None)
    if ladder is None:
        raise Refusal(Code.NOT_FOUND, f"There is no ladder called {rules[:40]!r}.")
    season = number_in(request, "season")
    where = {"ladder": ladder.id, "season": season, "player": player.name}
    rating = await visit.shared(pb.GetRatingRequest(**where))
    if rating.eligibility != pb.ELIGIBILITY_ACTIVE and await visit.reader():  # The reason is not for all.
        rating = await visit.call(pb.GetRatingRequest(**where))
    after = request.query.get("opponents", "")
    rivals = await visit.shared(pb.ListHeadToHeadRequest(**where, page_size=_OPPONENTS, page_token=after))
    results = (await visit.shared(pb.ListResultsRequest(**where, page_size=_GAMES))).results
    matches = [] if season else [*live.matches, *ended.matches]
    return await visit.heavy_page(
        "player.html",
        player=player,
        kind="people" if player.kind == PLAYER_KIND_PERSON else "",
        ladders=ladders,
        ladder=ladder,
        seasons=[it for it in ladder.seasons if it.opens_ms <= time.time() * 1000],
        ladder_page=math.ceil(rating.versions[0].rank / PAGE_SIZE) if rating.versions else 0,
        season=season,
        rating=rating,
        chart=history_chart(rating.history),
        scale=Scale(level for it in rating.versions for level in (it.low, it.high)),
        rivals=sorted(rivals.records, key=lambda it: -it.wins - it.losses),
        more_rivals=rivals.next_page_token,
        games=_recent_games(player.name, matches, results, rules),
        heat=await visit.replica.heat.of(player.name, rules),
        query=query,
    )


def _usual_rules(
    latest: dict[str, pb.GetRatingResponse], ended: Sequence[matches_pb2.Match], ladders: Sequence[pb.Ladder]
) -> str:
    """Where it has most rated games, or else what it played last of the rules that have a ladder."""
    games = {rules: sum(it.games for it in rating.versions) for rules, rating in latest.items()}
    if any(games.values()):
        return max(games, key=games.__getitem__)
    named = {ladder.id.rules for ladder in ladders}
    return next((it.terms.rules.name for it in ended if it.terms.rules.name in named), "classic")


def _recent_games(
    name: str, matches: Sequence[matches_pb2.Match], results: Sequence[pb.RatedResult], rules: str
) -> list[RecentGame]:
    """Live ones first. Results outlive the lists of matches, and know of a game that was voided later."""
    games = {}
    for match in matches:
        if match.phase in (game_pb2.PHASE_CHALLENGE, game_pb2.PHASE_WITHDRAWN):
            continue
        seat, ended, terms = list(match.players).index(name), match.ended, match.terms
        outcome = "Live"
        if match.HasField("ended"):
            outcome = "Void" if not ended.HasField("winner") else "Won" if ended.winner == seat else "Lost"
        how = _ENDINGS.get(ended.reason, "")
        games[match.id] = RecentGame(
            match.id, match.players[1 - seat], outcome, how, terms.rules.name, terms.rated, match.updated_ms
        )
    for it in results:
        seat = list(it.players).index(name)
        outcome = "Void" if it.voided else "Won" if it.winner == seat else "Lost"
        games[it.match_id] = RecentGame(
            it.match_id, it.players[1 - seat], outcome, _ENDINGS.get(it.reason, ""), rules, True, it.ended_ms
        )
    return sorted(games.values(), key=lambda game: (game.outcome != "Live", -game.time_ms))[:_GAMES]
