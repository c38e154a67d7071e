"""The match record: a finished match as one JSON object, for exports, replays and `--json`.

A record is built only from what every viewer knows once the match has ended,
so both seats and all spectators write the same one. Whoever ran a bot may add
`seeds`: for each seat, what its `rng` started from, or None.
"""

import hashlib
import json
from typing import Any, NamedTuple

from salvo.server.engine.events import Ended, Reason, Shot
from salvo.server.engine.match import Match, Phase
from salvo.server.engine.records.timing import Timing, timing_of
from salvo.server.engine.rules import SHIPS_AFLOAT, Rules
from salvo.server.engine.ship import Fleet

RECORD_FORMAT = 2
"""The newest format. Only a game of volleys needs it, and any other is written in format 1."""


class Record(NamedTuple):
    """What a record claims, true or not. It has no `reason` if the match is unfinished."""

    id: str
    rules: Rules
    players: tuple[str, str]
    first: int | None
    fleets: tuple[Fleet, Fleet]
    shots: tuple[Shot, ...]
    winner: int | None
    reason: Reason | None
    ships_sunk: tuple[int, int]
    rated: bool
    commitments: tuple[str, str]
    salts: tuple[str, str]
    digest: str | None = None
    seeds: tuple[int | None, int | None] = (None, None)
    timing: Timing | None = None
    versions: tuple[str, str] = ("", "")
    competition: str = ""
    round: int = 0

    def last_turn(self) -> str:
        """How the loser's clock ran out, in words. Empty if it did not."""
        if self.timing is None or self.winner is None:
            return ""
        return self.timing.last_turn(self.shots, 1 - self.winner, volleys=self.rules.shots != 1)


def record_of(match: Match) -> Record:
    """An unfinished match gives only the fleets that it holds, so a seat's view keeps its secrets."""
    terms, (zero, one) = match.terms, match.sides
    record = Record(
        id=terms.id,
        rules=terms.rules,
        players=terms.players,
        first=terms.first,
        fleets=(zero.placed.fleet if zero.placed else (), one.placed.fleet if one.placed else ()),
        shots=match.shots,
        winner=None,
        reason=None,
        ships_sunk=(zero.sunk, one.sunk),
        rated=terms.rated,
        commitments=(
            zero.placed.commitment if zero.placed else "",
            one.placed.commitment if one.placed else "",
        ),
        salts=("", ""),
        timing=timing_of(match),
        versions=terms.versions,
        competition=terms.competition,
        round=terms.round,
    )
    if isinstance(match.outcome, Ended):
        return record._replace(**match.outcome._asdict())
    return record if match.phase is Phase.BATTLE else record._replace(first=None)


def digest_of(record: Record) -> str:
    """A checksum of the claims that neither the rules nor the commitments pin down. Anyone can compute it."""
    shots = [[shot.seat, *shot.cell, shot.automatic] for shot in record.shots]
    terms = [record.id, record.rules.name, record.players, record.rated, record.first]
    text = json.dumps([*terms, shots, record.winner, record.reason], separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def match_record(match: Match) -> dict[str, Any]:
    """The record of an ended match. `first` is None if it ended before that was drawn."""
    if not isinstance(match.outcome, Ended):
        raise ValueError(f"Match {match.terms.id} has no record, since it has not been played to an end.")
    return position_record(match)


def position_record(match: Match) -> dict[str, Any]:
    """The record of a match as far as it has gone."""
    record = record_of(match)
    shots = [_shot_json(shot, record.reason is None) for shot in record.shots]
    online: dict[str, Any] = {}
    if record.timing:
        shots = [shot | time._asdict() for shot, time in zip(shots, record.timing.shots, strict=True)]
        online = record.timing.json() | {
            "versions": [version or None for version in record.versions],
            "competition": record.competition or None,
            "round": record.round or None,
        }
    return {
        "format": 1 if record.rules.shots == 1 else RECORD_FORMAT,
        "id": record.id,
        "rules": record.rules.name,
        "players": list(record.players),
        "first": record.first,
        "fleets": [fleet_json(fleet) for fleet in record.fleets],
        "shots": shots,
        "winner": record.winner,
        "reason": record.reason and record.reason.value,
        "ships_sunk": list(record.ships_sunk),
        "rated": record.rated,
        "rule_set": rules_json(record.rules),
        "commitments": list(record.commitments),
        "salts": list(record.salts),
        "digest": digest_of(record),
        **online,
    }


def fleet_json(fleet: Fleet) -> list[dict[str, str]]:
    return [{"ship": ship.name, "at": ship.at} for ship in fleet]


def _shot_json(shot: Shot, unfinished: bool) -> dict[str, Any]:
    entry = {"seat": shot.seat, "at": str(shot.cell), "result": shot.result.value}
    if shot.ship:
        entry["ship"] = shot.ship
    if shot.sunk and unfinished:  # The fleet that would say where this ship lay may be hidden.
        entry["sunk_at"] = shot.sunk.at
    if shot.automatic:
        entry["automatic"] = True
    if shot.more:
        entry["more"] = True
    return entry


def rules_json(rules: Rules) -> dict[str, Any]:
    shots = "ships_afloat" if rules.shots == SHIPS_AFLOAT else rules.shots
    return {
        "name": rules.name,
        "width": rules.width,
        "height": rules.height,
        "fleet": [ship._asdict() for ship in rules.fleet],
        "ships_may_touch": rules.ships_may_touch,
        "fire_again_on_hit": rules.fire_again_on_hit,
        "hit_names_ship": rules.hit_names_ship,
        "mark_water": rules.mark_water,
        **({} if shots == 1 else {"shots": shots}),
    }
