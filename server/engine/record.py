"""The match record: a finished match as one JSON object, for exports, replays and `--json`.

A record is built only from what every viewer knows once the match has ended,
so both seats and all spectators write the same one. Whoever ran a bot may add
`seeds`: for each seat, what its `rng` started from, or None.
"""

from typing import Any

from salvo.server.engine.events import Ended, Reason, Shot
from salvo.server.engine.match import Match, Phase
from salvo.server.engine.rules import Rules
from salvo.server.engine.ship import Fleet

RECORD_FORMAT = 1


def match_record(match: Match) -> dict[str, Any]:
    """The record of an ended match. `first` is None if it ended before that was drawn."""
    terms, ending = match.terms, match.outcome
    if not isinstance(ending, Ended):
        raise ValueError(f"Match {terms.id} has no record, since it has not been played to an end.")
    return {
        "format": RECORD_FORMAT,
        "id": terms.id,
        "rules": terms.rules.name,
        "players": list(terms.players),
        "first": terms.first,
        "fleets": [fleet_json(fleet) for fleet in ending.fleets],
        "shots": [_shot_json(shot) for shot in match.shots],
        "winner": ending.winner,
        "reason": ending.reason.value,
        "ships_sunk": list(ending.ships_sunk),
        "rated": terms.rated,
        "rule_set": _rules_json(terms.rules),
        "commitments": [side.placed.commitment if side.placed else "" for side in match.sides],
        "salts": list(ending.salts),
    }


def position_record(match: Match) -> dict[str, Any]:
    """A match as far as it has gone, with the fleets that `match` holds. It has no `reason` until it ends."""
    if isinstance(match.outcome, Ended):
        return match_record(match)
    zero, one = (side.placed.fleet if side.placed else () for side in match.sides)
    sunk = match.sides[0].sunk, match.sides[1].sunk
    record = match_record(match._replace(outcome=Ended(None, Reason.VOIDED, sunk, (zero, one), ("", ""))))
    for entry, shot in zip(record["shots"], match.shots, strict=True):
        if shot.sunk:  # The fleet that would say where this ship lay may be hidden.
            entry["sunk"] = shot.sunk.at
    first = match.terms.first if match.phase is Phase.BATTLE else None
    return record | {"first": first, "reason": None}


def fleet_json(fleet: Fleet) -> list[dict[str, str]]:
    return [{"ship": ship.name, "at": ship.at} for ship in fleet]


def _shot_json(shot: Shot) -> dict[str, Any]:
    entry = {"seat": shot.seat, "at": str(shot.cell), "result": shot.result.value}
    if shot.ship:
        entry["ship"] = shot.ship
    if shot.automatic:
        entry["automatic"] = True
    return entry


def _rules_json(rules: Rules) -> dict[str, Any]:
    return {
        "name": rules.name,
        "width": rules.width,
        "height": rules.height,
        "fleet": [ship._asdict() for ship in rules.fleet],
        "ships_may_touch": rules.ships_may_touch,
        "fire_again_on_hit": rules.fire_again_on_hit,
        "hit_names_ship": rules.hit_names_ship,
        "mark_water": rules.mark_water,
    }
