"""A generated player in a competition. Its games are short, so that many results are recorded amid faults."""

from random import Random

from salvo._wire.game import encode_fleet
from salvo.load.generator.player import GeneratedPlayer
from salvo.load.generator.seat import GeneratedSeat
from salvo.load.generator.tally import LoadTally
from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.rules import Rules
from salvo.v1.matches_pb2 import PlayResponse

_MOST_MISSES = 5


class _KnowingSeat(GeneratedSeat):
    """Both seats draw one fleet from the match's id, and sink it after a few shots at random."""

    def __init__(self, match_id: str, index: int, rules: Rules, tally: LoadTally) -> None:
        super().__init__(match_id, index, rules, tally)
        fleet = random_fleet(rules, Random(match_id))
        self._fleet = encode_fleet(fleet)
        ships = [str(cell) for ship in fleet for cell in ship.cells]
        self._order = (*self._order[: Random().randint(0, _MOST_MISSES)], *ships)


class CompetingPlayer(GeneratedPlayer):
    """A competition may give it either seat, and the match's first event says which."""

    def receive(self, frame: PlayResponse, now: float) -> None:
        for event in frame.events:
            if event.HasField("created") and (seat := self._seats.get(event.match_id)):
                seat.index = list(event.created.players).index(self.name)
        super().receive(frame, now)

    def _sit(self, match_id: str, index: int) -> None:
        self._seats[match_id] = _KnowingSeat(match_id, index, self._plan.rules, self._tally)
        self._follow(self._seats[match_id])
