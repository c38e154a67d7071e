"""One seat of a generated match: the least that a bot must know to play it legally and to check it.

A seat's fleet and its order of squares are fixed when it sits down, and a square closes only when its
shot's event arrives. So whatever it sends again after a reconnect is what it sent the first time.
It checks shots at its own fleet as they land, and its own shots once the other fleet is shown.
It counts only the first thing that the server gets wrong, since the rest may follow from that.
"""

import random
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import cycle, islice

from salvo._wire.game import encode_fleet
from salvo.load.generator.tally import LoadTally
from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.rules import Rules
from salvo.server.engine.sea import Sea
from salvo.server.engine.ship import Ship
from salvo.v1 import events_pb2, matches_pb2
from salvo.v1.game_pb2 import REASON_FLEET_SUNK, REASON_RESIGNED, RESULT_HIT, RESULT_MISS, RESULT_SUNK, Fleet

_RANDOM = random.Random()
_NO_ONE = -1
_FLEETS, _ORDERS = 1021, 1024  # They share no factor, so a pairing returns only after a million seats.


@cache
def _bits_by_name(sea: Sea) -> dict[str, int]:
    return {str(cell): bit for cell, bit in sea.bits.items()}


@lru_cache(maxsize=16)
def _fleets_and_orders(rules: Rules) -> Iterator[tuple[Fleet, tuple[str, ...]]]:
    """Drawing them is most of a new seat's cost and size, so each is drawn once and dealt again in turn."""
    squares = list(_bits_by_name(rules.sea))
    fleets = (encode_fleet(random_fleet(rules, _RANDOM)) for _ in range(_FLEETS))
    orders = (tuple(_RANDOM.sample(squares, len(squares))) for _ in range(_ORDERS))
    return zip(cycle(fleets), cycle(orders))


@lru_cache(maxsize=4096)
def _mask(sea: Sea, at: str) -> int:
    return sea.mask(Ship.parse(at).cells)


class GeneratedSeat:
    def __init__(self, match_id: str, index: int, rules: Rules, tally: LoadTally) -> None:
        self.match_id = match_id
        self.index = index
        self.caught_up = False
        self.held = False
        self._tally = tally
        self._wronged = False
        self._rules = rules
        self._bits = _bits_by_name(rules.sea)
        self._fleet, self._order = next(_fleets_and_orders(rules))
        self.forget()

    def forget(self) -> None:
        """Go back to before the match's first event."""
        self.event_number = 0
        self.event_time = 0
        self.shots_counted = 0
        self.fired_at = 0.0
        self.duty = ""
        self._shot_number = 0
        self._closed = 0
        self._next = 0
        self.aimed: tuple[str, ...] = ()  # The squares that it has named, and that have yet to land.
        self.shots_due = 1
        self._scored = False
        self._turn = _NO_ONE
        self._ships: tuple[int, ...] = ()
        self._afloat = 0
        self._hits = 0

    def read_shot(self, event: events_pb2.Event) -> bool:
        """Take in and check a shot, and say whether it was this seat's."""
        shot = event.shot
        shooter, at, result = shot.seat, shot.at, shot.result
        bit = self._bits.get(at, 0)
        if shooter != self._turn:
            self._blame("WRONG_TURN")
        if mine := shooter == self.index:
            self._closed |= bit
            if aimed := self.aimed:
                if at != aimed[0]:
                    self._blame("WRONG_SQUARE")
                self.aimed = aimed[1:]
        if result != RESULT_MISS or (not mine and bit & self._afloat):
            self._scored = True
            if not (self._score(shot, bit) if mine else self._suffer(shot, bit)):
                self.aimed = ()  # The rest of the volley is dropped.
                self._read_clock(event.clock, _NO_ONE)
                return mine
        if shot.more:
            self.duty = ""
            return mine
        if self.aimed:
            self._blame("WRONG_SHOT_COUNT")
            self.aimed = ()
        turn = shooter if self._scored and self._rules.fire_again_on_hit else 1 - shooter
        self._scored = False
        if turn == 1 - self.index:
            # The other seat checks this clock. Not reading it twice pays for most of the checks.
            self._turn, self.duty = turn, ""
        else:
            self._read_clock(event.clock, turn)
        return mine

    def _score(self, shot: events_pb2.Shot, bit: int) -> bool:
        """Take in a hit by this seat, and say whether the battle goes on."""
        self._hits |= bit
        if self._rules.mark_water and shot.sunk_at:
            self._closed |= self._rules.sea.halo(_mask(self._rules.sea, shot.sunk_at))
        return self._hits.bit_count() != sum(self._ships).bit_count()

    def _suffer(self, shot: events_pb2.Shot, bit: int) -> bool:
        """Check a shot that hit this seat's fleet, or is said to have, and say whether the battle goes on."""
        struck = 0
        for ship in self._ships:
            if ship & bit & self._afloat:
                struck = ship
        self._afloat &= ~bit
        truth = (RESULT_HIT, 0) if struck & self._afloat else (RESULT_SUNK, struck)
        if not struck or (shot.result, _mask(self._rules.sea, shot.sunk_at) if shot.sunk_at else 0) != truth:
            self._blame("WRONG_RESULT")
        return bool(self._afloat)

    def _read_clock(self, clock: events_pb2.Clock, expected: int) -> None:
        # An absent turn reads as 0, so only then is the slower question asked.
        turn = self._turn = clock.turn or (0 if clock.HasField("turn") else _NO_ONE)
        if turn != expected:
            self._blame("WRONG_TURN")
        if turn == self.index:
            self.duty = "fire"
            self._shot_number = clock.shot_number
            if self._rules.shots != 1:
                self._count_shots(clock)
        else:
            self.duty = ""

    def _count_shots(self, clock: events_pb2.Clock) -> None:
        shots = self._rules.shots or sum(bool(ship & self._afloat) for ship in self._ships)
        self.shots_due = min(shots, len(self._bits) - self._closed.bit_count())
        if self.shots_due != (clock.shots or 1):
            self._blame("WRONG_SHOT_COUNT")

    def prepare(self, kind: str | None, event: events_pb2.Event) -> bool:
        """Take in an event that is neither a shot nor the last, and say whether it calls for a move."""
        if kind == "battle_started":
            self._read_clock(event.clock, event.battle_started.first)
            return bool(self.duty)
        if kind == "created" and event.created.challenger != self.index:
            self.duty = "accept"
            return True
        if kind == "accepted":
            self.duty = "place"
            return True
        if kind == "fleet_confirmed" and event.fleet_confirmed.seat == self.index:
            self.duty = ""
            self._ships = self._masks(event.fleet_confirmed.fleet)
            self._afloat = sum(self._ships)
        return False

    def read_ending(self, ended: events_pb2.Ended, resigner: int | None) -> None:
        """Check the result, and this seat's shots against the fleet that it shows."""
        enemy = sum(self._masks(ended.fleets[1 - self.index])) if len(ended.fleets) == 2 else 0
        winner = ended.winner if ended.HasField("winner") else _NO_ONE
        if enemy & self._closed != self._hits:
            self._blame("WRONG_RESULT")
        if ended.reason == REASON_FLEET_SUNK:
            won = bool(enemy) and enemy == self._hits
            if winner != (self.index if won else 1 - self.index) or won != bool(self._afloat):
                self._blame("WRONG_WINNER")
        elif ended.reason == REASON_RESIGNED and resigner is not None and winner != 1 - resigner:
            self._blame("WRONG_WINNER")

    def move(self, commands: list[matches_pb2.Command], now: float) -> None:
        """Add the command that the match waits for from this seat, if there is one."""
        if self.duty == "fire":
            while self._closed & self._bits[self._order[self._next]]:
                if self._next == len(self._order) - 1:
                    return self._blame("WRONG_RESULT")  # The whole sea is closed, and a fleet is afloat.
                self._next += 1
            # Setting the fields in place takes half as long as passing a nested message.
            command = matches_pb2.Command()
            fire = command.fire
            fire.match_id = self.match_id
            if self.shots_due == 1:
                fire.at = at = self._order[self._next]
                self.aimed = (at,)
            else:
                still_open = (at for at in self._order[self._next :] if not self._closed & self._bits[at])
                self.aimed = tuple(islice(still_open, self.shots_due))
                fire.volley.extend(self.aimed)
            fire.shot_number = self._shot_number
            commands.append(command)
            # A shot that is sent again keeps its first time: the wait for a reconnect is latency too.
            self.fired_at = self.fired_at or now
        elif self.duty == "place":
            commands.append(command := matches_pb2.Command())
            command.confirm_fleet.match_id = self.match_id
            command.confirm_fleet.fleet.CopyFrom(self._fleet)
        elif self.duty == "accept":
            commands.append(matches_pb2.Command(accept=matches_pb2.AcceptRequest(match_id=self.match_id)))
        return None

    def _masks(self, fleet: Fleet) -> tuple[int, ...]:
        return tuple([_mask(self._rules.sea, ship.at) for ship in fleet.ships[:]])

    def _blame(self, fault: str) -> None:
        if not self._wronged:
            self._wronged = True
            self._tally.errors[fault] += 1
