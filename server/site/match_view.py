"""What `match.html` shows of a match, from the events that the reader was given.

The sentences are those of match.js and game_state.js, so nothing changes when the scripts take over.
"""

from typing import Any, NamedTuple

from google.protobuf.json_format import MessageToDict

from salvo.server.engine.records.record import record_of
from salvo.server.engine.records.timing import TurnTime
from salvo.server.site.sea import match_of, picture_of, turn_around
from salvo.v1 import events_pb2, game_pb2, matches_pb2

_RESULTS = {game_pb2.RESULT_MISS: "miss", game_pb2.RESULT_HIT: "hit", game_pb2.RESULT_SUNK: "sunk"}
_RUSSIAN_CALLS = {"miss": "мимо", "hit": "ранил", "sunk": "убил"}
_CLOSED = (game_pb2.PHASE_ENDED, game_pb2.PHASE_WITHDRAWN)
_TOURNAMENT = "tournament:"


class ShotRow(NamedTuple):
    player: str
    result: str
    words: str
    time: str
    sank: str
    more: bool


def match_view(answer: matches_pb2.GetMatchResponse, at: int | None) -> dict[str, Any]:
    """The template's values for the position after `at` shots, or after all of them."""
    match = answer.match
    fired = [event for event in answer.events if event.HasField("shot")]
    shown = len(fired) if at is None else min(at, len(fired))
    known = match_of(answer)
    picture, outcome = picture_of(answer, shown), _outcome(match)
    if outcome and shown == len(fired):
        commentary = outcome
    elif shown:
        shot = fired[shown - 1].shot
        turn = turn_around(known.shots, shown - 1)
        at_square = f"{shot.at} ({shown - turn.start} of {len(turn)})" if len(turn) > 1 else shot.at
        commentary = f"{match.players[shot.seat]} fires at {at_square} — {_call(shot, match.terms.rules)}"
    elif first := [side.player for side in picture.sides if side.standing == "To fire"]:
        commentary = f"{first[0]} fires first."
    elif match.phase == game_pb2.PHASE_CHALLENGE:
        commentary = "The challenge waits for an answer."
    else:
        commentary = "The fleets are being placed."
    competition, record = match.terms.competition, record_of(known)
    return {
        "match": match,
        "at": shown,
        "picture": picture,
        "outcome": outcome,
        "commentary": commentary,
        "clock": record.timing.clock() if record.timing else "",
        "last_turn": record.last_turn(),
        "shots": [_row(event, match, not n or not fired[n - 1].shot.more) for n, event in enumerate(fired)],
        "events": [*map(_brief, answer.events[:-1]), MessageToDict(answer.events[-1])],
        "live": match.phase not in _CLOSED,
        "started": match.phase not in (game_pb2.PHASE_CHALLENGE, game_pb2.PHASE_WITHDRAWN),
        "tournament": competition.removeprefix(_TOURNAMENT) if competition.startswith(_TOURNAMENT) else "",
    }


def _brief(event: events_pb2.Event) -> dict[str, Any]:
    """A past shot needs no clock, id or date, which would treble the page's data."""
    if event.HasField("shot"):
        credited = {"creditedMs": event.credited_ms} if event.credited_ms else {}
        return {"shot": MessageToDict(event.shot), "chargedMs": event.charged_ms, **credited}
    return MessageToDict(event)


def _row(event: events_pb2.Event, match: matches_pb2.Match, opens_turn: bool) -> ShotRow:
    shot = event.shot
    result = _RESULTS[shot.result]
    return ShotRow(
        player=match.players[shot.seat],
        result=result,
        words=f"{shot.at} {result}{shot.ship and f': {shot.ship}'}{' (automatic)' if shot.automatic else ''}",
        time=str(TurnTime(event.charged_ms, event.credited_ms)) if opens_turn else "",
        sank=shot.ship if shot.sunk_at else "",
        more=shot.more,
    )


def _call(shot: events_pb2.Shot, rules: game_pb2.Rules) -> str:
    result = _RESULTS[shot.result]
    named = f"{result}: {shot.ship}" if shot.ship else result
    if rules.name == "russian":
        return f"{_RUSSIAN_CALLS[result]} ({named})"
    return f"“You sank my {shot.ship.title()}!”" if result == "sunk" else named.capitalize()


def _outcome(match: matches_pb2.Match) -> str:
    if match.phase != game_pb2.PHASE_ENDED:
        return "The challenge closed without a game." if match.phase in _CLOSED else ""
    if not match.ended.HasField("winner"):
        return "An operator voided the match. It has no result."
    loser = match.players[1 - match.ended.winner]
    how = {game_pb2.REASON_RESIGNED: f"{loser} resigned", game_pb2.REASON_TIMEOUT: f"{loser} ran out of time"}
    return (
        f"{match.players[match.ended.winner]} wins: {how.get(match.ended.reason, 'the whole fleet is sunk')}."
    )
