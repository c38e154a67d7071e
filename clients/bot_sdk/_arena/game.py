"""One offline game, through the engine's own `decide` and `apply`.

A game depends only on its series, its number and the bots' memories. So that
it repeats, the engine's clock stands still, and the stopwatch limits each call
to all the time that the clock shows. A bot's fault resigns its seat.
"""

import json
import random
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from random import Random
from typing import Any, TypeVar

from salvo.sdk._arena.call_timer import CallTimer, Faulted, LostCalls
from salvo.sdk._arena.series import ArenaGame, ArenaSeries, BotFault
from salvo.sdk._game.bot import Bot
from salvo.sdk._game.conduct import BotError, checked_fleet, checked_shot, new_bot
from salvo.sdk._game.view import View
from salvo.server.engine.cell import Cell
from salvo.server.engine.commands import Accept, Command, ConfirmFleet, Fire, Resign
from salvo.server.engine.decide import decide
from salvo.server.engine.events import Created, Ended, Event, Reason
from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.match import apply, begin
from salvo.server.engine.records.record import match_record

_Move = TypeVar("_Move")


def play_series(
    series: ArenaSeries, kinds: Sequence[type[Bot]], timer: CallTimer, lost: LostCalls
) -> Iterator[ArenaGame]:
    memories: list[dict[str, Any]] = [{}, {}]
    for number in series.numbers:
        timer.start_game(number, lost)
        game = _OfflineMatch(series, number, timer).play(kinds, memories if len(kinds) == 2 else [{}])
        yield game
        if game.faults and series.until_fault:
            return


class _OfflineMatch:
    def __init__(self, series: ArenaSeries, number: int, timer: CallTimer) -> None:
        self._series, self._number, self._timer = series, number, timer
        self._first = number % 2 if len(series.bots) == 2 else 0
        self._bots: list[Bot] = []
        self._seeds: list[int] = []
        self._slowest = [0.0] * len(series.bots)
        self._rng = Random(f"{series.seed}/{number}")
        match_id = (
            f"{'arena' if len(series.bots) == 2 else 'score'}-{series.rules.name}-{series.seed}-{number + 1}"
        )
        terms = Created(match_id, series.rules, series.clock, series.players, first=self._first)
        self._match = begin(Event(0, terms))
        self._do(Accept(series.players[1]))

    def play(self, kinds: Sequence[type[Bot]], memories: Sequence[dict[str, Any]]) -> ArenaGame:
        _seed_global_sources(self._rng.getrandbits(32))
        faults = []
        try:
            self._place(kinds, memories)
            self._battle()
        except Faulted as failed:
            faults.append(failed.fault)
            self._do(Resign(failed.fault.seat))
        limit = (self._series.clock.shot_ms + self._series.clock.reserve_ms) / 1000
        for seat, bot in enumerate(self._bots):
            try:
                self._timer.call("on_result", bot.on_result, View(self._match, seat), limit)
            except Faulted as failed:
                if all(fault.seat != seat for fault in faults):
                    faults.append(failed.fault)
        for fault in faults:
            fault.error.seed = self._seeds[fault.seat]
        return self._result(tuple(faults))

    def _place(self, kinds: Sequence[type[Bot]], memories: Sequence[dict[str, Any]]) -> None:
        series = self._series
        for seat, kind in enumerate(kinds):
            # With the same fleets, a pair's second game hands each bot the fleet and the luck of the other.
            role = f"{series.seed}/pair {self._number // 2}/{seat ^ self._first}"
            luck = Random(role) if series.same_fleets else self._rng
            self._seeds.append(luck.getrandbits(48))
            view = View(self._match, seat)

            def make(view: View, kind: type[Bot] = kind) -> Bot:
                return new_bot(kind, self._seeds[view.seat], memories[view.seat])

            bot = self._timer.call("__init__", make, view, view.time_left)
            self._bots.append(bot)
            ships = self._timer.call("place", bot.place, view, view.time_left)
            if isinstance(ships, Iterator):  # A generator's body runs only now, and may hang too.
                ships = self._timer.call("place", partial(_drained, ships), view, view.time_left)
            fleet = _judged(checked_fleet, ships, view)
            self._do(ConfirmFleet(seat, random_fleet(series.rules, luck) if series.same_fleets else fleet))
        if len(kinds) == 1:
            self._do(ConfirmFleet(1, random_fleet(series.rules, self._rng)))

    def _battle(self) -> None:
        bots, timer, slowest = self._bots, self._timer, self._slowest
        harmless = iter(self._water_first() if len(bots) == 1 else ())
        while self._match.outcome is None:
            seat = self._match.turn
            if seat == len(bots):
                self._do(Fire(seat, next(harmless)))
                continue
            view = View(self._match, seat)
            answer = timer.call("fire", bots[seat].fire, view, view.time_left)
            slowest[seat] = max(slowest[seat], timer.took)
            self._do(Fire(seat, _judged(checked_shot, answer, view)))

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
        shots = bytearray(), bytearray()
        for shot in match.shots:
            shots[shot.seat].append(shot.cell.row * width + shot.cell.column)
        seeds = [*self._seeds, None, None][:2]
        return ArenaGame(
            self._number,
            ended.winner,
            ended.reason is Reason.FLEET_SUNK,
            ended.fleets,
            (bytes(shots[0]), bytes(shots[1])),
            faults,
            tuple(self._slowest),
            json.dumps(match_record(match) | {"seeds": seeds}) if self._series.records else "",
        )


def _drained(ships: Iterator[object], view: View) -> list[object]:
    return list(islice(ships, len(view.rules.sea.cells)))


def _judged(check: Callable[[Any, View], _Move], answer: Any, view: View) -> _Move:
    try:
        return check(answer, view)
    except BotError as error:
        raise Faulted(BotFault(view.seat, "crash" if error.__cause__ else "illegal", error)) from None


def _seed_global_sources(seed: int) -> None:
    """Many bots draw from these instead of `self.rng`, and their games should repeat too."""
    random.seed(seed)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(seed)
