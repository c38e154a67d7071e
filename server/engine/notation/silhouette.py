"""Finding the ships among the marked squares of a picture.

A ship is a straight run of one mark. Where the marks can be cut into the
fleet in no way, they are cut in the way that best explains what is wrong.
"""

from collections.abc import Iterator
from itertools import count, islice

from salvo.server.engine.cell import Cell
from salvo.server.engine.notation.marks import folded
from salvo.server.engine.rules import Rules
from salvo.server.engine.sea import Sea
from salvo.server.engine.ship import Ship

_MOST_SQUARES_TRIED = 200_000


def ships_in(marks: dict[Cell, str], rules: Rules) -> list[Ship]:
    """The ships in reading order; raise ValueError if two legal fleets have this picture."""
    sea = rules.sea
    blots = list(_blots(marks, sea))
    lengths = [length for _, length in rules.fleet]
    cuts = list(islice(_cuts(blots, lengths, sea, count()), 2)) if len(marks) == sum(lengths) else []
    cuts = [cut for cut in cuts if rules.ships_may_touch or len(cut) == len(blots)]
    alike = {cell: folded(mark) for cell, mark in marks.items()}
    # `C` and `c` may be two ships, but where that makes no fleet they are one mark typed in two ways.
    if not cuts and len(set(alike.values())) < len(set(marks.values())):
        return ships_in(alike, rules)
    if len(cuts) > 1:
        one, other = (
            ", ".join(Ship("", sea.cells_of(run)).at for run in cut if run not in rival)
            for cut, rival in (cuts, cuts[::-1])
        )
        raise ValueError(
            f"The picture is ambiguous: it could show {one}, or else {other}. Give each ship its own letter."
        )
    runs = sorted(sea.cells_of(run) for run in (cuts[0] if cuts else _best_guess(blots, lengths, rules)))
    return _named(runs, marks, rules)


def _blots(marks: dict[Cell, str], sea: Sea) -> Iterator[int]:
    """The groups of squares that have one mark and are joined side to side."""
    left = dict(marks)
    while left:
        cell, mark = left.popitem()
        blot = [cell]
        for row, column in blot:
            for rows, columns in ((0, 1), (1, 0), (0, -1), (-1, 0)):
                if left.get(neighbour := Cell(row + rows, column + columns)) == mark:
                    del left[neighbour]
                    blot.append(neighbour)
        yield sea.mask(blot)


def _cuts(blots: list[int], lengths: list[int], sea: Sea, tried: Iterator[int]) -> Iterator[list[int]]:
    """Every way to cut all of `blots` into ships, drawing on `lengths`, with long ships tried first."""
    if not blots:
        yield []
        return
    if sum(blot.bit_count() for blot in blots) > sum(lengths) or len(blots) > len(lengths):
        return
    blot, *others = blots
    top, left = sea.cells[(blot & -blot).bit_length() - 1]
    for length in sorted(set(lengths), reverse=True):
        if max(islice(tried, length)) > _MOST_SQUARES_TRIED:
            raise ValueError(
                "Too many ships touch in the picture to tell them apart. Give each its own letter."
            )
        across = sea.mask(Cell(top, left + step) for step in range(length))
        down = sea.mask(Cell(top + step, left) for step in range(length))
        unused = lengths.copy()
        unused.remove(length)
        for run in dict.fromkeys((across, down)):
            if run.bit_count() == length and run & blot == run:
                for cut in _cuts([blot ^ run, *others] if blot ^ run else others, unused, sea, tried):
                    yield [run, *cut]


def _best_guess(blots: list[int], lengths: list[int], rules: Rules) -> list[int]:
    """Whole ships first. Another blot is touching ships if the fleet lacks them, or else one bad ship."""
    sea, lacking, ships, puzzles = rules.sea, lengths.copy(), [], []
    for blot in blots:
        if blot.bit_count() in lacking and Ship("", sea.cells_of(blot)).straight:
            lacking.remove(blot.bit_count())
            ships.append(blot)
        else:
            puzzles.append(blot)
    tried = count()
    for blot in puzzles:
        # Where ships may not touch, nobody means a straight run as two of them.
        lone = not rules.ships_may_touch and Ship("", sea.cells_of(blot)).straight
        cut = (
            [blot] if lone else min(islice(_cuts([blot], lacking, sea, tried), 100), key=len, default=[blot])
        )
        ships += cut
        for run in cut:
            if run.bit_count() in lacking:
                lacking.remove(run.bit_count())
    return ships


def _named(runs: list[tuple[Cell, ...]], marks: dict[Cell, str], rules: Rules) -> list[Ship]:
    """A letter that only some ships carry names a ship whose name starts with it."""
    vacant = list(rules.fleet) if len(set(marks.values())) > 1 else []
    ships = []
    for cells in runs:
        initial = marks[cells[0]].lower()
        place = next((p for p in vacant if p.length == len(cells) and p.name.startswith(initial)), None)
        if place:
            vacant.remove(place)
        ships.append(Ship(place.name if place else "", cells))
    return ships
