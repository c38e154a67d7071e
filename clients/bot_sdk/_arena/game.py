"""One offline game, through the engine's own `decide` and `apply`.

A game depends only on its series, its number and the bots' memories. So that
it repeats, the engine's clock stands still, and each turn may take
all the time that the clock shows. A bot's fault resigns its seat.
"""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from random import Random
from time import monotonic

from salvo.sdk._arena.contestants import Contestant
from salvo.sdk._arena.series import ArenaGame, ArenaSeries, BotFault
from salvo.sdk._game.conduct import Faulted
from salvo.sdk._game.turn import whole_turn
from salvo.sdk._game.view import View
from salvo.server.engine.cell import Cell
from salvo.server.engine.commands import Accept, Command, ConfirmFleet, Fire, Resign
from salvo.server.engine.decide import decide
from salvo.server.engine.events import Created, Ended, Event, Reason
from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.match import apply, begin
from salvo.server.engine.records.record import match_record


def play_series(series: ArenaSeries, bots: Sequence[Contestant]) -> Iterator[ArenaGame]:
    remembering: set[int] = set()
    for number in series.numbers:
        if len(bots) == 1:
            remembering.clear()
        game = _OfflineMatch(series, number, bots).play(remembering)
        yield game
        if game.faults and series.until_fault:
            return


class _OfflineMatch:
    def __init__(self, series: ArenaSeries, number: int, bots: Sequence[Contestant]) -> None:
        self._series, self._number, self._bots = series, number, bots
        self._first = number % 2 if len(series.bots) == 2 else 0
        self._seeds: list[int] = []
        self._slowest = [0.0] * len(series.bots)
        self._rng = Random(f"{series.seed}/{number}")
        match_id = (
            f"{'arena' if len(series.bots) == 2 else 'score'}-{series.rules.name}-{series.seed}-{number + 1}"
        )
        terms = Created(match_id, series.rules, series.clock, series.players, first=self._first)
        self._match = begin(Event(0, terms))
        self._do(Accept(series.players[1]))

    def play(self, remembering: set[int]) -> ArenaGame:
        """`remembering` has the seats whose memories this series has begun; the others start empty."""
        self._rng.getrandbits(32)  # A seed gives the games that it gave in earlier releases.
        faults: dict[int, Faulted] = {}
        try:
            self._place(remembering)
            self._battle()
        except Faulted as failed:
            faults[failed.error.view.seat] = failed
            self._do(Resign(failed.error.view.seat))
        limit = (self._series.clock.shot_ms + self._series.clock.reserve_ms) / 1000
        for seat, bot in enumerate(self._bots[: len(self._seeds)]):
            try:
                bot.call("on_result", View(self._match, seat, limit))
            except Faulted as failed:
                faults.setdefault(seat, failed)
        for seat, fault in faults.items():
            fault.error.seed = self._seeds[seat]
        return self._result(tuple(BotFault(seat, fault.kind, fault.error) for seat, fault in faults.items()))

    def _place(self, remembering: set[int]) -> None:
        series = self._series
        for seat, bot in enumerate(self._bots):
            # With the same fleets, a pair's second game hands each bot the fleet and the luck of the other.
            role = f"{series.seed}/pair {self._number // 2}/{seat ^ self._first}"
            luck = Random(role) if series.same_fleets else self._rng
            self._seeds.append(luck.getrandbits(48))
            view, forget = View(self._match, seat), seat not in remembering
            remembering.add(seat)
            bot.begin(view, self._seeds[seat], forget)
            fleet = bot.call("place", view)
            self._do(ConfirmFleet(seat, random_fleet(series.rules, luck) if series.same_fleets else fleet))
        if series.fleets:
            self._do(ConfirmFleet(1, series.fleets[series.numbers.index(self._number) % len(series.fleets)]))
        elif len(self._bots) == 1:
            self._do(ConfirmFleet(1, random_fleet(series.rules, self._rng)))

    def _battle(self) -> None:
        bots, slowest = self._bots, self._slowest
        harmless = iter(self._water_first() if len(bots) == 1 else ())
        while self._match.outcome is None:
            seat = self._match.turn
            if seat == len(bots):
                self._do(Fire(seat, tuple(islice(harmless, self._match.shots_due()))))
                continue
            started = monotonic()
            squares = whole_turn(partial(bots[seat].call, "fire"), View(self._match, seat))
            slowest[seat] = max(slowest[seat], (monotonic() - started) / len(squares))
            self._do(Fire(seat, squares))

    def _water_first(self) -> tuple[Cell, ...]:
        """The target's shots. It fires second and needs every square, so the game is legal and it loses."""
        sea, ships = self._series.rules.sea, self._match.sides[0].ships
        return sea.cells_of(sea.everything & ~ships) + sea.cells_of(ships)

    def _do(self, command: Command) -> None:
        for event in decide(self._match, command, 0, self._rng):
            self._match = apply(self._match, event)

    def _result(self, faults: tuple[BotFault, ...]) -> ArenaGame:
        match, width = self._match, self._series.rules.width
        ended = match.outcome
        assert isinstance(ended, Ended) and ended.winner is not None
        shots: tuple[list[int], list[int]] = [], []
        for shot in match.shots:
            shots[shot.seat].append(shot.cell.row * width + shot.cell.column)
        seeds = [*self._seeds, None, None][:2]
        return ArenaGame(
            self._number,
            ended.winner,
            ended.reason is Reason.FLEET_SUNK,
            ended.fleets,
            shots,
            faults,
            tuple(self._slowest),
            json.dumps(match_record(match) | {"seeds": seeds}) if self._series.records else "",
            tuple(warning for bot in self._bots for warning in bot.warnings),
        )
