"""A fleet that is being arranged. A ship never leaves the sea, but may lie where the rules forbid it."""

from salvo.cli.drawing.square_marks import Mark, SquareMarks, fleet_marks
from salvo.sdk import Cell, Fleet, Rules, Ship
from salvo.server.engine.fleet import Fault, IllegalFleet, legal_fleet


class DraftFleet:
    def __init__(self, rules: Rules) -> None:
        self.ships: Fleet = ()
        self.held = 0
        self._rules = rules

    @property
    def bow(self) -> Cell:
        return self.ships[self.held].cells[0]

    @property
    def faults(self) -> tuple[Fault, ...]:
        try:
            legal_fleet(self._rules, self.ships)
        except IllegalFleet as illegal:
            return illegal.faults
        return ()

    def marks(self) -> SquareMarks:
        marks = fleet_marks(self._rules, self.ships)
        if self.ships:
            marks.update(dict.fromkeys(self.ships[self.held].cells, Mark.HELD))
            marks.update({cell: Mark.FAULT for fault in self.faults for cell in fault.cells})
        return marks

    def hold(self, cell: Cell) -> bool:
        """Take in hand the ship on this square, if there is one."""
        there = [index for index, ship in enumerate(self.ships) if cell in ship.cells]
        if there and self.held not in there:
            self.held = there[0]
        return bool(there)

    def move(self, bow: Cell, *, turn: bool = False) -> None:
        """Put the held ship's top or left end as near to `bow` as the sea's edges allow."""
        name, cells = self.ships[self.held]
        down, across = cells[-1].row - cells[0].row, cells[-1].column - cells[0].column
        if turn:
            down, across = across, down
        row = max(0, min(bow.row, self._rules.height - 1 - down))
        column = max(0, min(bow.column, self._rules.width - 1 - across))
        ship = Ship.between(Cell(row, column), Cell(row + down, column + across), name)
        self.ships = (*self.ships[: self.held], ship, *self.ships[self.held + 1 :])

    def put(self, written: str) -> None:
        """Move the held ship to a square, or between two; raise ValueError if it cannot go there."""
        wanted, held = Ship.parse(written).cells, self.ships[self.held]
        if outside := [cell for cell in wanted if cell not in self._rules.sea.bits]:
            raise ValueError(f"{outside[-1]} is off the sea.")
        if len(wanted) not in (1, len(held.cells)):
            raise ValueError(f"The {held.name} has length {len(held.cells)}. Tab takes another ship.")
        upright, is_upright = (cells[0].row != cells[-1].row for cells in (wanted, held.cells))
        self.move(wanted[0], turn=len(wanted) > 1 and upright != is_upright)
