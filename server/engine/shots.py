"""Where a shot may go, and what it does there. A single shot is a volley of one."""

from functools import cache, lru_cache

from salvo.server.engine.cell import Cell
from salvo.server.engine.events import Result, Shot, turns_of
from salvo.server.engine.match import Match
from salvo.server.engine.refusal import Code, Refusal

# There are few distinct shots, so live matches share them instead of each holding 200 of its own.
shared_shot = lru_cache(maxsize=1 << 16)(Shot)
_HIT = Result.HIT  # Reading an enum's member costs as much as a call.
_ADVICE = "Choose an open square; it is still your turn."


def landing(match: Match, cell: Cell, due: int, automatic: bool) -> Shot:
    """The next shot of the seat on turn, which has `due` left. Refuses a square that is not open."""
    rules, seat = match.terms.rules, match.turn
    side, enemy = match.sides[seat], match.sides[1 - seat]
    bit = rules.sea.bits.get(cell)
    if bit is None or side.closed & bit:
        raise _bad_square(match, cell)
    if not enemy.ships & bit:
        return _miss(seat, cell, automatic, due > 1)
    assert enemy.placed is not None
    for ship in enemy.placed.fleet:
        if cell in ship.cells:
            break
    if rules.sea.mask(ship.cells) & ~(side.hits | bit):
        name = ship.name if rules.hit_names_ship else None
        return shared_shot(seat, cell, _HIT, name, None, automatic, due > 1)
    more = due > 1 and side.sunk + 1 < len(rules.fleet)
    return shared_shot(seat, cell, Result.SUNK, ship.name, ship, automatic, more)


@cache  # Most shots miss, and a cache with no order to keep is quicker. The largest sea bounds it.
def _miss(seat: int, cell: Cell, automatic: bool, more: bool) -> Shot:
    return shared_shot(seat, cell, Result.MISS, None, None, automatic, more)


def check_volley(match: Match, cells: tuple[Cell, ...], due: int) -> None:
    """Refuse a volley before any of it lands, so that a refusal tells nothing of the enemy's fleet."""
    if len(cells) != due:
        shots = "1 shot" if due == 1 else f"{due} shots"
        raise Refusal(
            Code.BAD_REQUEST, f"This turn has {shots}, and you named {len(cells)}. It is still your turn."
        )
    bits, closed = match.terms.rules.sea.bits, match.sides[match.turn].closed
    for index, cell in enumerate(cells):
        if not bits.get(cell, 0) & ~closed:
            raise _bad_square(match, cell)
        if cell in cells[:index]:
            raise Refusal(Code.ALREADY_FIRED, f"{cell} is named twice in this volley. {_ADVICE}")


def check_repeat(match: Match, seat: int, cells: tuple[Cell, ...], number: int) -> None:
    """Refuse unless these squares are the turn that began with the seat's shot `number`."""
    own = [shot for shot in match.shots if shot.seat == seat]
    earlier = turns_of(own[number - 1 :])[0]
    squares = " ".join(str(shot.cell) for shot in earlier)
    if earlier[0].automatic:
        raise Refusal(Code.TOO_LATE, f"Your time ran out, and shot {number} was fired for you at {squares}.")
    then = f"the next is {len(own) + 1}"
    if number > 1 and own[number - 2].more:
        raise Refusal(Code.WRONG_SHOT_NUMBER, f"Your shot {number} was not the first of its volley; {then}.")
    if earlier[-1] is own[-1] and match.sides[seat].sunk == len(match.terms.rules.fleet):
        cells = cells[: len(earlier)]  # The rest of a winning volley was dropped.
    if cells != tuple(shot.cell for shot in earlier):
        raise Refusal(Code.WRONG_SHOT_NUMBER, f"Your shot {number} was at {squares}; {then}.")


def _bad_square(match: Match, cell: Cell) -> Refusal:
    sea = match.terms.rules.sea
    if cell not in sea.bits:
        return Refusal(
            Code.OFF_THE_SEA, f"{cell} is off the sea, which runs from A1 to {sea.cells[-1]}. {_ADVICE}"
        )
    for number, shot in enumerate((shot for shot in match.shots if shot.seat == match.turn), 1):
        if shot.cell == cell:
            return Refusal(Code.ALREADY_FIRED, f"{cell} was your shot {number} ({shot.result}). {_ADVICE}")
    return Refusal(Code.MARKED_WATER, f"{cell} touches a sunk ship and is marked as water. {_ADVICE}")
