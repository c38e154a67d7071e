"""The ladder's values to and from their messages."""

from salvo._wire.game import encode_time_control, enum_tables
from salvo.server.engine.events import Reason
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.ladder.ranking import Ranking
from salvo.server.ladder.revising import SeasonEffect
from salvo.server.ladder.seasons import has_closed
from salvo.server.matches.rulebook import Rulebook
from salvo.server.store.competitions.ladders import Ladder, LadderId, Season
from salvo.server.store.competitions.results import RatedResult
from salvo.server.store.competitions.rulings import Ruling
from salvo.server.store.competitions.tables import RatingRow
from salvo.v1 import accounts_pb2, game_pb2
from salvo.v1 import ladder_pb2 as pb

_REASON_NUMBER, _ = enum_tables(Reason, game_pb2.Reason)
_LONGEST_ID = 64


async def ladder_of(message: pb.LadderId, rulebook: Rulebook) -> LadderId:
    if message.kind not in accounts_pb2.PlayerKind.values():
        raise Refusal(Code.BAD_REQUEST, f"There is no kind of player {message.kind}.")
    rules = await rulebook.named(message.rules)
    return LadderId(rules.name, message.kind == accounts_pb2.PLAYER_KIND_PERSON)


def request_id_of(request: pb.JoinQueueRequest | pb.LeaveQueueRequest) -> str:
    if not 0 < len(request.request_id) <= _LONGEST_ID:
        raise Refusal(
            Code.BAD_REQUEST, f"Give a request_id of 1 to {_LONGEST_ID} characters, new for each game."
        )
    return request.request_id


def client_of(request: pb.JoinQueueRequest) -> str:
    if len(request.client_id) > _LONGEST_ID:
        raise Refusal(Code.BAD_REQUEST, f"client_id is at most {_LONGEST_ID} characters.")
    return request.client_id


def ruling_of(request: pb.SetEligibilityRequest) -> Ruling | None:
    if request.eligibility == pb.ELIGIBILITY_ACTIVE:
        return None
    if request.eligibility not in (pb.ELIGIBILITY_BENCHED, pb.ELIGIBILITY_BANNED):
        raise Refusal(Code.BAD_REQUEST, "Give an eligibility: active, benched or banned.")
    return Ruling(request.eligibility == pb.ELIGIBILITY_BANNED, request.reason.strip())


def encode_season(season: Season | None) -> pb.Season | None:
    return pb.Season(**season._asdict()) if season else None


def _encode_id(ladder: LadderId) -> pb.LadderId:
    kind = accounts_pb2.PLAYER_KIND_PERSON if ladder.people else accounts_pb2.PLAYER_KIND_BOT
    return pb.LadderId(rules=ladder.rules, kind=kind)


def encode_effect(effect: SeasonEffect, now: int) -> pb.SeasonEffect:
    return pb.SeasonEffect(
        ladder=_encode_id(effect.id.ladder),
        season=encode_season(effect.season),
        closed=has_closed(effect.season, now),
        results=effect.results,
        moves=[pb.PlaceMove(**move._asdict()) for move in effect.moves],
    )


def encode_ladder(ladder: Ladder, queued: int) -> pb.Ladder:
    return pb.Ladder(
        id=_encode_id(ladder.id),
        time_control=encode_time_control(ladder.time_control),
        paused=ladder.paused,
        seasons=[pb.Season(**season._asdict()) for season in ladder.seasons],
        queued=queued,
    )


def encode_standing(row: RatingRow, ranking: Ranking | None = None) -> pb.Standing:
    return pb.Standing(
        rank=ranking.rank(row) if ranking else 0,
        place=ranking.place(row) if ranking else 0,
        name=row.name,
        version=row.version,
        rating=row.rating,
        low=row.low,
        high=row.high,
        games=row.games,
        wins=row.wins,
    )


def encode_result(result: RatedResult) -> pb.RatedResult:
    return pb.RatedResult(
        match_id=result.match_id,
        season=result.season.number,
        players=result.players,
        versions=result.versions,
        first=result.first,
        winner=result.winner,
        reason=_REASON_NUMBER[result.reason],
        ended_ms=result.ended_ms,
        voided=result.voided,
    )
