"""`house:hunter` plays as a careful person does.

It searches on a checkerboard, tries the neighbours of a hit, and follows the
line. Where ships may not touch, it skips the squares that must be water.
In a volley, it also tries the square beyond each end of a line that it has aimed at.
"""

from salvo.sdk import Bot, Cell, View

SIDES = ((0, 1), (1, 0), (0, -1), (-1, 0))
CORNERS = ((1, 1), (1, -1), (-1, 1), (-1, -1))


class Hunter(Bot):
    def __init__(self) -> None:
        self._colour = self.rng.randrange(2)

    def fire(self, view: View) -> Cell:
        water = certain_water(view)
        cells = [cell for cell in view.open_cells if cell not in water]
        # A volley must be filled even when only water is left.
        choices = line_ends(view, set(cells)) or self._checkerboard(view, cells) or cells or view.open_cells
        return self.rng.choice(choices)

    def _checkerboard(self, view: View, cells: list[Cell]) -> list[Cell]:
        """Squares of one colour, on which every ship of two squares or more must lie."""
        if all(ship.length == 1 for ship in view.afloat):
            return []
        return [cell for cell in cells if (cell.row + cell.column) % 2 == self._colour]


def certain_water(view: View) -> set[tuple[int, int]]:
    if view.rules.ships_may_touch:
        return set()
    wrecks = [cell for ship in view.sunk for cell in ship.cells]
    beside = {(row + down, column + right) for row, column in wrecks for down, right in SIDES}
    struck = (*wrecks, *view.hits)
    return beside | {(row + down, column + right) for row, column in struck for down, right in CORNERS}


def line_ends(view: View, cells: set[Cell]) -> list[Cell]:
    """The squares that extend the longest run of hits on one ship. A lone hit is a run of one."""
    # Where the rules do not name the ship that was hit, every name is None and all hits count as one ship.
    names = {shot.cell: shot.ship for shot in view.shots if shot.cell in view.hits}
    runs: dict[int, list[Cell]] = {}
    for hit, name in names.items():
        for down, right in SIDES:
            ahead = Cell(hit.row + down, hit.column + right)
            length = 1
            while names.get(Cell(hit.row - length * down, hit.column - length * right), "") == name:
                length += 1
            if ahead in cells:
                runs.setdefault(length, []).append(ahead)
            elif length > 1 and ahead in view.aimed:
                beyond = Cell(ahead.row + down, ahead.column + right)
                if beyond in cells:
                    runs.setdefault(0, []).append(beyond)
    return runs[max(runs)] if runs else []
