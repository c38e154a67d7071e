"""A match on a table: the engine's functions, a log and a clock that moves only when told."""

from random import Random

import pytest

from salvo.server.engine.cell import Cell
from salvo.server.engine.clock import TimeControl, TimeoutPolicy
from salvo.server.engine.commands import Accept, ConfirmFleet, Expire, Fire
from salvo.server.engine.decide import decide
from salvo.server.engine.events import Created, Event
from salvo.server.engine.match import apply, begin
from salvo.server.engine.refusal import Refusal
from salvo.server.engine.rules import SHIPS_AFLOAT, Rules, ShipClass
from salvo.server.engine.ship import Ship

FORFEIT = TimeControl(placement_ms=30_000, shot_ms=1_000, reserve_ms=5_000, policy=TimeoutPolicy.FORFEIT)
AUTO_SHOT = FORFEIT._replace(policy=TimeoutPolicy.AUTO_SHOT)


def ships(text):
    return tuple(Ship.parse(at) for at in text.split())


def cells(text):
    return tuple(map(Cell.parse, text.split()))


def picture(text):
    return [line.strip() for line in text.strip().splitlines()]


# Both leave row 10 empty, so that a seat can always miss.
FIVE_SHIPS = ships("F1-J1 J3-J6 A5-C5 A6-C6 B2-C2")
TEN_SHIPS = ships("G1-J1 A5-C5 E5-G5 B2-C2 J4-J5 A7-B7 D7 F7 H7 J7")


def usual_fleet(rules):
    return FIVE_SHIPS if len(rules.fleet) == 5 else TEN_SHIPS


def random_rules(rng, longest_side=12):
    """Any sea and switches, with a fleet that leaves plenty of room."""
    width, height = rng.randint(4, longest_side), rng.randint(4, longest_side)
    lengths = [rng.randint(1, max(width, height))]
    while len(lengths) < 30 and rng.random() < 0.85:
        length = rng.randint(1, 4)
        if sum(2 * (each + 1) for each in (*lengths, length)) < width * height * 0.6:
            lengths.append(length)
    touch = rng.random() < 0.5
    return Rules(
        "drawn",
        tuple(ShipClass(f"ship {'x' * length}", length) for length in lengths),
        ships_may_touch=touch,
        fire_again_on_hit=rng.random() < 0.5,
        hit_names_ship=rng.random() < 0.5,
        mark_water=not touch and rng.random() < 0.7,
        width=width,
        height=height,
        shots=rng.choice([1, 2, 3, 7, 30, SHIPS_AFLOAT, SHIPS_AFLOAT]),
    )


class EngineMatch:
    """Starts as a challenge from ada, in seat 0, to bob."""

    def __init__(self, rules, control=FORFEIT, *, players=("ada", "bob"), first=0, seed=0):
        self.rules, self.now, self.outages, self.rng = rules, 0, (), Random(seed)
        self.log = [Event(0, Created("m1", rules, control, players, first=first))]
        self.match = begin(self.log[0])

    def do(self, command):
        """Carry out a command, and return the facts that it caused."""
        events = decide(self.match, command, self.now, self.rng, self.outages)
        for event in events:
            self.match = apply(self.match, event)
        self.log += events
        return [event.fact for event in events]

    def refusal(self, command):
        with pytest.raises(Refusal) as raised:
            self.do(command)
        return raised.value

    def accepted(self):
        self.do(Accept("bob"))
        return self

    def in_battle(self, fleets=None):
        self.accepted()
        for seat, fleet in enumerate(fleets or [usual_fleet(self.rules)] * 2):
            self.do(ConfirmFleet(seat, fleet))
        return self

    def fire(self, at):
        return self.do(Fire(self.match.turn, (Cell.parse(str(at)),)))[0]

    def volley(self, squares, number=0):
        return self.do(Fire(self.match.turn, cells(squares), number))

    def after(self, *squares):
        """Seat 0 fires at `squares`, and seat 1 misses whenever it has the turn."""
        for at in squares:
            self.fire(at)
            if self.match.turn == 1 and not self.match.outcome:
                taken = self.match.sides[0].ships | self.match.sides[1].closed
                self.fire(self.rules.sea.cells_of(self.rules.sea.everything & ~taken)[-1])
        return self

    def run_out_of_time(self):
        self.now = self.match.deadline(self.outages)
        return self.do(Expire())

    def tracking_grid(self, rows, columns):
        """The enemy's sea as seat 0 knows it: `#` hit, `~` closed water, `.` open."""
        side, bits = self.match.sides[0], self.rules.sea.bits
        marks = {
            cell: "#" if side.hits & bit else "~" if side.closed & bit else "." for cell, bit in bits.items()
        }
        return [" ".join(marks[row, column] for column in range(columns)) for row in range(rows)]
