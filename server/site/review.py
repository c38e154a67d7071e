"""The coach's grade of a match, as coach.js reads it. It names seats and never players, so it may be kept."""

import gzip
import json

from salvo._analysis.coach import ShotGrade, grade
from salvo.server.engine.records.record import record_of
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.site.sea import match_of
from salvo.v1 import matches_pb2


def review_of(answer: matches_pb2.GetMatchResponse) -> bytes:
    """Gzipped JSON. This takes seconds, so only a worker may call it."""
    try:
        game = grade(record_of(match_of(answer))._replace(players=("seat 0", "seat 1")))
    except ValueError as error:
        raise Refusal(Code.BAD_REQUEST, str(error)) from None
    review = {
        "verdict": game.verdict(),
        "seats": [seat._asdict() for seat in game.seats],
        "running": [split._asdict() for split in game.running],
        "shots": [_shot(graded) for graded in game.shots],
    }
    return gzip.compress(json.dumps(review, separators=(",", ":")).encode())


def _shot(graded: ShotGrade) -> dict[str, object]:
    return {
        "seat": graded.shot.seat,
        "at": str(graded.shot.cell),
        "automatic": graded.shot.automatic,
        "chance": graded.chance,
        "bestAt": str(graded.best_at),
        "bestChance": graded.best_chance,
        "error": graded.error,
        "reason": graded.reason,
        "heat": (100 * graded.heat).round().astype(int).tolist(),
    }
