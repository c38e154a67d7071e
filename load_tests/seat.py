"""One seat of a generated match: the least that a bot must know to play it legally.

A seat's fleet and its order of squares are fixed when it sits down, and a square closes only when its
shot's event arrives. So whatever it sends again after a reconnect is what it sent the first time.
"""

import random
from functools import cache

from salvo._wire.game import encode_fleet
from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.rules import Rules
from salvo.server.engine.sea import Sea
from salvo.server.engine.ship import Ship
from salvo.v1 import events_pb2, matches_pb2

_RANDOM = random.Random()


@cache
def _bits_by_name(sea: Sea) -> dict[str, int]:
    return {str(cell): bit for cell, bit in sea.bits.items()}


class Seat:
    def __init__(self, match_id: str, index: int, rules: Rules) -> None:
        self.match_id = match_id
        self.index = index
        self.caught_up = False
        self._rules = rules
        self._bits = _bits_by_name(rules.sea)
        self._fleet = random_fleet(rules, _RANDOM)
        self._order = _RANDOM.sample(list(self._bits), len(self._bits))
        self.forget()

    def forget(self) -> None:
        """Go back to before the match's first event."""
        self.event_number = 0
        self.event_time = 0
        self.shots_counted = 0
        self.fired_at = 0.0
        self._duty = ""
        self._shot_number = 0
        self._closed = 0
        self._next = 0

    def close(self, shot: events_pb2.Shot) -> None:
        """Take in the result of this seat's own shot."""
        self._closed |= self._bits[shot.at]
        if self._rules.mark_water and shot.sunk_at:
            sea = self._rules.sea
            self._closed |= sea.halo(sea.mask(Ship.parse(shot.sunk_at).cells))

    def read_clock(self, clock: events_pb2.Clock) -> bool:
        """Take in the clock of an event in battle, and say whether this seat is to fire."""
        if clock.turn == self.index and clock.HasField("turn"):
            self._duty = "fire"
            self._shot_number = clock.shot_number
            return True
        self._duty = ""
        return False

    def prepare(self, kind: str | None, event: events_pb2.Event) -> bool:
        """Take in an event that is neither a shot nor the last, and say whether it calls for a move."""
        if kind == "battle_started":
            return self.read_clock(event.clock)
        if kind == "created" and event.created.challenger != self.index:
            self._duty = "accept"
            return True
        if kind == "accepted":
            self._duty = "place"
            return True
        if kind == "fleet_confirmed" and event.fleet_confirmed.seat == self.index:
            self._duty = ""
        return False

    def move(self, commands: list[matches_pb2.Command], now: float) -> None:
        """Add the command that the match waits for from this seat, if there is one."""
        if self._duty == "fire":
            while self._closed & self._bits[self._order[self._next]]:
                self._next += 1
            # Setting the fields in place takes half as long as passing a nested message.
            command = matches_pb2.Command()
            fire = command.fire
            fire.match_id = self.match_id
            fire.at = self._order[self._next]
            fire.shot_number = self._shot_number
            commands.append(command)
            # A shot that is sent again keeps its first time: the wait for a reconnect is latency too.
            self.fired_at = self.fired_at or now
        elif self._duty == "place":
            fleet = matches_pb2.ConfirmFleetRequest(match_id=self.match_id, fleet=encode_fleet(self._fleet))
            commands.append(matches_pb2.Command(confirm_fleet=fleet))
        elif self._duty == "accept":
            commands.append(matches_pb2.Command(accept=matches_pb2.AcceptRequest(match_id=self.match_id)))
