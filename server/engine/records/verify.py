"""Checking a record by playing it again through the engine, from the fleets that it reveals.

Nothing that a record claims is applied: each claim is compared with what the
engine decides. The first one that differs is raised, with its place.
"""

from salvo.server.engine.clock import AUTOMATIC_SHOTS_TO_LOSE, FOR_BOTS
from salvo.server.engine.commitment import commitment
from salvo.server.engine.events import (
    Accepted,
    BattleStarted,
    Created,
    Event,
    Fact,
    FleetConfirmed,
    Reason,
    Shot,
)
from salvo.server.engine.fleet import IllegalFleet, legal_fleet
from salvo.server.engine.match import Match, Phase, apply, replay
from salvo.server.engine.records.record import Record, digest_of
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.engine.rules import PRESETS
from salvo.server.engine.shots import landing


class Discrepancy(Exception):
    """A match, as it was recorded or as a server told it, cannot have happened. `place` says where."""

    def __init__(self, place: str, message: str) -> None:
        super().__init__(place, message)
        self.place = place
        self.message = message

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"


def verify(record: Record) -> list[str]:
    """Raise the record's first Discrepancy, or return what the record gives no means to check."""
    if record.reason is None:
        raise Discrepancy("reason", "The match is unfinished, so its fleets have not been revealed.")
    if PRESETS.get(record.rules.name.strip().lower(), record.rules) != record.rules:
        raise Discrepancy(
            "rules", f"These are not the {record.rules.name} rules, though they have that name."
        )
    verify_play(record)
    if record.digest not in (None, digest_of(record)):
        covered = "the id, a player, the rating flag, the shots or how the match ended"
        raise Discrepancy(
            "digest", f"The game is legal, but not the one that was recorded: {covered} differs."
        )
    gaps = [
        f"that seat {seat} kept the fleet that it confirmed: the record has no commitment to it"
        for seat in (0, 1)
        if record.fleets[seat] and not record.commitments[seat]
    ]
    if record.rules.name not in PRESETS:
        gaps.append("the rules: they are no preset, so the record's own were used")
    if record.digest is None:
        gaps.append("the players' names, and edits that leave a legal game: the record has no digest")
    if record.reason is not Reason.FLEET_SUNK:
        gaps.append(f'that the match really ended as "{record.reason}": only the record says so')
    return gaps


def verify_play(record: Record) -> None:
    """Check a finished match's fleets, commitments, shots and result under its own rules."""
    for seat in (0, 1):
        _check_fleet(record, seat)
    match = opening(record)
    if all(record.fleets):
        if record.first is None:
            raise Discrepancy("first", "Both fleets stand, so one seat must have had the first shot.")
        match = apply(match, Event(0, BattleStarted(record.first)))
    for number, shot in enumerate(record.shots, 1):
        match = _after(match, shot, f"shot {number}")
    if match.volley:
        raise Discrepancy(f"shot {len(record.shots)}", "The record stops in the middle of a volley.")
    _check_ending(record, match)


def opening(record: Record) -> Match:
    """The match with the record's fleets in place, before the first shot is drawn."""
    terms = Created(record.id, record.rules, FOR_BOTS, record.players, rated=record.rated)
    placed = [
        FleetConfirmed(seat, record.commitments[seat], False, fleet, record.salts[seat])
        for seat, fleet in enumerate(record.fleets)
        if fleet
    ]
    facts: list[Fact] = [terms, Accepted(record.players), *placed]
    return replay(Event(0, fact) for fact in facts)


def _check_fleet(record: Record, seat: int) -> None:
    fleet, salt, promised = record.fleets[seat], record.salts[seat], record.commitments[seat]
    place = f"fleet of seat {seat}"
    if not fleet:
        if promised or salt or record.shots:
            raise Discrepancy(place, "The seat confirmed a fleet, and it is missing.")
        return
    try:
        if sorted(legal_fleet(record.rules, fleet)) != sorted(fleet):
            raise Discrepancy(place, "A ship has no name.")
    except IllegalFleet as illegal:
        raise Discrepancy(place, illegal.message) from None
    if (promised or salt) and not (salt.isascii() and commitment(record.id, seat, salt, fleet) == promised):
        raise Discrepancy(place, "This fleet, salt and match id do not open the seat's commitment.")


def _after(match: Match, told: Shot, place: str) -> Match:
    if match.latest_shots and match.decided():
        raise Discrepancy(place, "The match was over before this shot.")
    if told.seat != match.turn:
        raise Discrepancy(place, f"Seat {told.seat} fires, but it is the turn of seat {match.turn}.")
    try:
        true = landing(match, told.cell, match.shots_due(), told.automatic)
    except Refusal as refusal:
        why = "is off the sea" if refusal.code is Code.OFF_THE_SEA else "was already closed"
        raise Discrepancy(place, f"Seat {told.seat} fires at {told.cell}, which {why}.") from None
    if (told.result, told.ship) != (true.result, true.ship) or told.sunk not in (None, true.sunk):
        found = f"the fleet of seat {1 - told.seat} makes it {_call(true)}"
        raise Discrepancy(place, f"{told.cell} is given as {_call(told)}, but {found}.")
    if told.more != true.more:
        truth = "has more shots to come" if true.more else "ends"
        raise Discrepancy(place, f'The turn {truth} here, but "more" says otherwise.')
    if match.volley and told.automatic != match.volley[0].automatic:
        raise Discrepancy(place, "A volley is automatic as a whole, or not at all.")
    return apply(match, Event(0, true))


def _call(shot: Shot) -> str:
    ship = shot.sunk or shot.ship
    return f"{shot.result} ({str(ship)[:64]})" if ship else shot.result


def _check_ending(record: Record, match: Match) -> None:
    sunk = match.sides[0].sunk, match.sides[1].sunk
    if record.ships_sunk != sunk:
        raise Discrepancy("ships_sunk", f"The shots sink {list(sunk)}, not {list(record.ships_sunk)}.")
    endings = _possible_endings(match)
    if record.reason is None or record.reason not in endings:
        raise Discrepancy("reason", f"These shots end in {' or '.join(endings)}, not in {record.reason}.")
    if record.winner not in (winners := endings[record.reason]):
        raise Discrepancy("winner", f"The win goes to {_seats(*winners)}, not to {_seats(record.winner)}.")


def _possible_endings(match: Match) -> dict[Reason, tuple[int | None, ...]]:
    """The reasons for which a match can end as it stands, each with who can then have won."""
    for seat, side in enumerate(match.sides):
        if side.sunk == len(match.terms.rules.fleet):
            return {Reason.FLEET_SUNK: (seat,)}
        if side.automatic_run >= AUTOMATIC_SHOTS_TO_LOSE:
            return {Reason.TIMEOUT: (1 - seat,)}
    endings: dict[Reason, tuple[int | None, ...]] = {Reason.RESIGNED: (0, 1), Reason.VOIDED: (None,)}
    # An automatic shot shows that this match's clocks do not forfeit.
    if match.phase is Phase.BATTLE and not any(shot.automatic for shot in match.shots):
        endings[Reason.TIMEOUT] = (1 - match.turn,)
    return endings


def _seats(*seats: int | None) -> str:
    return " or ".join("no one" if seat is None else f"seat {seat}" for seat in seats)
