"""A fleet that is being arranged. A ship never leaves the sea, but may lie where the rules forbid it."""

from contextlib import suppress

from salvo.cli.drawing.square_marks import Mark, SquareMarks, fleet_marks
from salvo.sdk import Cell, Fleet, Rules, Ship
from salvo.server.engine.fleet import Fault, IllegalFleet, legal_fleet
from salvo.server.engine.notation.fleet_list import ships_on


class DraftFleet:
    def __init__(self, rules: Rules) -> None:
        self.ships: Fleet = ()
        self.held = 0
        self._rules = rules
        self._turns: dict[int, int] = {}  # The order in which ships were last placed by name.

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
        """Put the held ship's top or left end as near to `bow` as the sea allows, and turn it if it fits."""
        name, cells = self.ships[self.held]
        down, across = cells[-1].row - cells[0].row, cells[-1].column - cells[0].column
        if turn and across < self._rules.height and down < self._rules.width:
            down, across = across, down
        row = max(0, min(bow.row, self._rules.height - 1 - down))
        column = max(0, min(bow.column, self._rules.width - 1 - across))
        ship = Ship.between(Cell(row, column), Cell(row + down, column + across), name)
        self.ships = (*self.ships[: self.held], ship, *self.ships[self.held + 1 :])

    def read(self, written: str) -> tuple[int, Ship]:
        """Which ship is meant, and where; raise ValueError if that is not clear. No name means the held one.

        Ships that share a name take turns, so that a fleet can be typed one ship after another.
        """
        try:
            return self.held, Ship.parse(written)
        except ValueError as error:
            unclear = error
        held = self.ships[self.held]
        # Only a name gives the length that a bow and a direction need.
        starts_with_square = len((written.split() or [""])[0].strip("0123456789,-")) < 2
        if starts_with_square:
            with suppress(ValueError):
                (ship,) = ships_on(f"{held.name} {written}", self._rules)
                if len(ship.cells) == len(held.cells):
                    return self.held, ship._replace(name="")
            raise unclear
        ship, *others = ships_on(written, self._rules)
        if others:
            raise ValueError("Type one ship at a time.")
        if not ship.straight:
            raise ValueError("A ship is one straight run along a row or a column.")
        if not (alike := [index for index, each in enumerate(self.ships) if each.name == ship.name]):
            names = ", ".join(dict.fromkeys(each.name for each in self.ships))
            raise ValueError(f"Name one of these ships: {names}.")
        return min(alike, key=lambda index: self._turns.get(index, 0)), ship

    def put(self, written: str) -> None:
        """Move a ship as `read` understands it; raise ValueError if it cannot go there."""
        index, (name, wanted) = self.read(written)
        held = self.ships[index]
        if outside := [cell for cell in wanted if cell not in self._rules.sea.bits]:
            raise ValueError(f"{outside[-1]} is off the sea.")
        if len(wanted) not in (1, len(held.cells)):
            raise ValueError(f"The {held.name} has length {len(held.cells)}. Tab takes another ship.")
        upright, is_upright = (cells[0].row != cells[-1].row for cells in (wanted, held.cells))
        self.held = index
        if name:
            self._turns[index] = max(self._turns.values(), default=0) + 1
        self.move(wanted[0], turn=len(wanted) > 1 and upright != is_upright)
