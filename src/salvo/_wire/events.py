"""Events, to and from their messages."""

from functools import lru_cache

from salvo._wire.game import (
    decode_fleet,
    decode_rules,
    decode_time_control,
    encode_fleet,
    encode_rules,
    encode_time_control,
    enum_tables,
)
from salvo.server.engine.cell import Cell
from salvo.server.engine.events import (
    Accepted,
    BattleStarted,
    Created,
    Ended,
    Event,
    Fact,
    FleetConfirmed,
    Reason,
    Result,
    Shot,
    Withdrawal,
    Withdrawn,
)
from salvo.server.engine.match import Phase, build
from salvo.server.engine.rules import ORIGINAL_RULES
from salvo.server.engine.ship import Ship
from salvo.server.engine.shots import shared_shot
from salvo.v1 import events_pb2 as pb
from salvo.v1 import game_pb2

LOG_FORMAT = 2
"""The newest format. A match under one of the original rule sets is still written in format 1."""

PHASE_NUMBER, PHASE_OF = enum_tables(Phase, game_pb2.Phase)
_RESULT_NUMBER, _RESULT_OF = enum_tables(Result, game_pb2.Result)
_REASON_NUMBER, _REASON_OF = enum_tables(Reason, game_pb2.Reason)
_WITHDRAWAL_NUMBER, _WITHDRAWAL_OF = enum_tables(Withdrawal, game_pb2.Withdrawal)


def encode_fact(fact: Fact) -> pb.Event:
    """An event message that holds the fact and nothing else."""
    match fact:
        case Shot():
            shot = pb.Shot(
                seat=fact.seat,
                at=str(fact.cell),
                result=_RESULT_NUMBER[fact.result],
                ship=fact.ship or "",
                sunk_at=fact.sunk.at if fact.sunk else "",
                automatic=fact.automatic,
                more=fact.more,
            )
            return pb.Event(shot=shot)
        case Created():
            return pb.Event(created=encode_terms(fact))
        case Accepted():
            return pb.Event(accepted=pb.Accepted(players=fact.players))
        case Withdrawn():
            return pb.Event(withdrawn=pb.Withdrawn(reason=_WITHDRAWAL_NUMBER[fact.reason]))
        case FleetConfirmed():
            placed = pb.FleetConfirmed(
                seat=fact.seat,
                commitment=fact.commitment,
                automatic=fact.automatic,
                fleet=encode_fleet(fact.fleet) if fact.fleet else None,
                salt=fact.salt,
            )
            return pb.Event(fleet_confirmed=placed)
        case BattleStarted():
            return pb.Event(battle_started=pb.BattleStarted(first=fact.first))
        case Ended():
            ended = pb.Ended(
                winner=fact.winner,
                reason=_REASON_NUMBER[fact.reason],
                ships_sunk=fact.ships_sunk,
                fleets=[encode_fleet(fleet) for fleet in fact.fleets],
                salts=fact.salts,
            )
            return pb.Event(ended=ended)


# Many matches have the same of these, and copying a message is far quicker than building it.
_rules_message, _time_control_message = lru_cache(256)(encode_rules), lru_cache(256)(encode_time_control)


def encode_terms(terms: Created) -> pb.Created:
    return pb.Created(
        format=1 if terms.rules in ORIGINAL_RULES else LOG_FORMAT,
        rules=_rules_message(terms.rules),
        time_control=_time_control_message(terms.time_control),
        players=terms.players,
        challenger=terms.challenger,
        answer_ms=terms.answer_ms,
        first=terms.first,
        private=terms.private,
        rematch_of=terms.rematch_of,
        rated=terms.rated,
        competition=terms.competition,
        versions=terms.versions,
        round=terms.round,
    )


def decode_event(message: pb.Event, match_id: str) -> Event | None:
    """The engine's event, or None for a kind that this version does not know."""
    fact: Fact
    match message.WhichOneof("fact"):
        case "shot":
            fact = _decode_shot(message.shot.SerializeToString())
        case "created":
            fact = decode_terms(message.created, match_id)
        case "accepted":
            fact = Accepted((message.accepted.players[0], message.accepted.players[1]))
        case "withdrawn":
            fact = Withdrawn(_WITHDRAWAL_OF[message.withdrawn.reason])
        case "fleet_confirmed":
            placed = message.fleet_confirmed
            fleet = decode_fleet(placed.fleet)
            fact = FleetConfirmed(placed.seat, placed.commitment, placed.automatic, fleet, placed.salt)
        case "battle_started":
            fact = BattleStarted(message.battle_started.first)
        case "ended":
            fact = decode_ending(message.ended)
        case _:
            return None
    return build(Event, (message.time_ms, fact, message.charged_ms, message.credited_ms))


@lru_cache(maxsize=1 << 16)  # Looking a shot up by its bytes is quicker than reading its fields.
def _decode_shot(data: bytes) -> Shot:
    shot = pb.Shot.FromString(data)
    sunk = Ship.parse(shot.sunk_at, shot.ship) if shot.sunk_at else None
    result = _RESULT_OF[shot.result]
    return shared_shot(
        shot.seat, Cell.parse(shot.at), result, shot.ship or None, sunk, shot.automatic, shot.more
    )


def decode_terms(message: pb.Created, match_id: str) -> Created:
    return Created(
        match_id,
        decode_rules(message.rules),
        decode_time_control(message.time_control),
        (message.players[0], message.players[1]),
        challenger=message.challenger,
        answer_ms=message.answer_ms,
        first=message.first if message.HasField("first") else None,
        private=message.private,
        rematch_of=message.rematch_of,
        rated=message.rated,
        competition=message.competition,
        versions=(message.versions[0], message.versions[1]),
        round=message.round,
    )


def decode_ending(message: pb.Ended) -> Ended:
    return Ended(
        message.winner if message.HasField("winner") else None,
        _REASON_OF[message.reason],
        (message.ships_sunk[0], message.ships_sunk[1]),
        (decode_fleet(message.fleets[0]), decode_fleet(message.fleets[1])),
        (message.salts[0], message.salts[1]),
    )
