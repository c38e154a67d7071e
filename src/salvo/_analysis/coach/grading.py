"""Grading a finished game. The same record always gets the same grade, in a bounded number of steps."""

from collections.abc import Iterator, Sequence

from salvo._analysis.coach.grades import GameGrade, SeatGrade, ShotGrade, Split, accuracy_of
from salvo._analysis.coach.turns import judge_turn
from salvo.server.engine.events import Result, Shot, turns_of
from salvo.server.engine.records.positions import positions
from salvo.server.engine.records.record import Record
from salvo.server.engine.records.verify import Discrepancy, verify_play

GAME_EFFORT = 30
"""The effort of the odds that one game's turns share."""


def grade(record: Record) -> GameGrade:
    """Raise ValueError if the game is unfinished, or cannot have happened."""
    if record.reason is None:
        raise ValueError("The game is unfinished, and the coach grades only games that have ended.")
    try:
        verify_play(record)
    except Discrepancy as wrong:
        raise ValueError(f"The game cannot have happened. At {wrong}") from None
    shots = tuple(_graded_shots(record))
    zero, one = (_seat_grade([graded for graded in shots if graded.shot.seat == seat]) for seat in (0, 1))
    return GameGrade(record, shots, (zero, one), tuple(_running(shots)))


def _graded_shots(record: Record) -> Iterator[ShotGrade]:
    # A record that was read from a file leaves it to the fleets to say where each wreck lies.
    rules, turns = record.rules, turns_of(positions(record)[-1].shots)
    fired: tuple[list[Shot], list[Shot]] = [], []
    afloat = [len(rules.fleet)] * 2
    for turn in turns:
        seat = turn[0].seat
        effort = min(1.0, GAME_EFFORT / len(turns))
        yield from judge_turn(rules, fired[seat], turn, rules.shots or afloat[seat], effort)
        fired[seat].extend(turn)
        afloat[1 - seat] -= sum(shot.result is Result.SUNK for shot in turn)


def _seat_grade(shots: Sequence[ShotGrade]) -> SeatGrade:
    return SeatGrade(
        shots=len(shots),
        hits=sum(graded.shot.result is not Result.MISS for graded in shots),
        luck=sum((graded.luck for graded in shots), 0.0),
        accuracy=accuracy_of(shots),
        wasted=sum((graded.cost for graded in shots), 0.0),
        mistakes=sum(graded.mistake is not None for graded in shots),
    )


def _running(shots: Sequence[ShotGrade]) -> Iterator[Split]:
    # A wasted shot is worth the hits that a shot which was not wasted could expect in this game.
    useful = sum(1 - graded.cost for graded in shots)
    worth = sum(graded.chance for graded in shots) / useful if useful else 0.0
    lead, play, luck = 0, 0.0, 0.0
    yield Split()
    for graded in shots:
        sign = -1 if graded.shot.seat else 1
        lead += sign * (graded.shot.result is not Result.MISS)
        play -= sign * graded.cost * worth
        luck += sign * graded.luck
        yield Split(lead, play, luck, lead - play - luck)
