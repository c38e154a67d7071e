"""The habits that cost a player most over many games.

A habit of placing is named only if uniformly random fleets would hardly ever show it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import sqrt
from typing import Any, NamedTuple

from salvo._analysis.coach.grades import GameGrade, Mistake, ShotGrade, accuracy_of
from salvo.server.engine.cell import Cell
from salvo.server.engine.events import Result, turns_of
from salvo.server.engine.rules import Rules

LEAST_COST = 0.1
"""A habit that costs less than this in a game is not worth naming."""
STANDARD_ERRORS = 3

_FIRING = {
    Mistake.NO_FIT: "Fires where no ship afloat fits",
    Mistake.LEFT_HIT: "Leaves a hit to fire elsewhere",
    Mistake.POOR_FOLLOW_UP: "Follows up a hit on its less likely side",
    Mistake.POOR_SEARCH: "Searches where the ships afloat have little room",
}
_PLACING = {
    "edge": "Puts ships on the edge, and opponents find them there",
    "middle": "Keeps ships off the edge, and opponents find them there",
    "touching": "Puts ships side by side, so that finding one gives away the next",
}


class Habit(NamedTuple):
    """`cost` is for one game: in shots wasted for firing, and in hits given away for placing.

    `words` is a whole sentence, which includes the cost.
    """

    kind: str
    cost: float
    words: str


class Habits(NamedTuple):
    """Each list has the costliest habit first. `luck` is the mean for a game."""

    player: str
    games: int
    accuracy: float | None
    luck: float
    firing: tuple[Habit, ...]
    placing: tuple[Habit, ...]

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {
            "firing": [habit._asdict() for habit in self.firing],
            "placing": [habit._asdict() for habit in self.placing],
        }


class _Seated(NamedTuple):
    game: GameGrade
    seat: int


def habits(grades: Iterable[GameGrade], player: str) -> Habits:
    """Raise ValueError if `player` is in none of the games. A game against itself counts twice."""
    games = [_Seated(game, seat) for game in grades for seat in (0, 1) if game.record.players[seat] == player]
    if not games:
        raise ValueError(f"{player[:40]!r} played none of these games.")
    own = [graded for game, seat in games for graded in game.shots if graded.shot.seat == seat]
    return Habits(
        player,
        len(games),
        accuracy_of(own),
        sum(graded.luck for graded in own) / len(games),
        _costliest(_firing(own, len(games))),
        _costliest([*_found(games), *_repeated(games)]),
    )


def _costliest(found: Iterable[Habit]) -> tuple[Habit, ...]:
    return tuple(sorted((each for each in found if each.cost >= LEAST_COST), key=lambda each: -each.cost))


def _firing(shots: Sequence[ShotGrade], games: int) -> Iterator[Habit]:
    for kind, habit in _FIRING.items():
        costs = [graded.cost for graded in shots if graded.mistake is kind]
        cost, often = sum(costs) / games, len(costs) / games
        yield Habit(kind.value, cost, f"{habit}: {often:.1f} times a game, which wastes {cost:.1f} shots.")


def _found(games: Sequence[_Seated]) -> Iterator[Habit]:
    """Where opponents hit more often than the odds say, which against uniform fleets is nowhere."""
    luck: defaultdict[str, list[float]] = defaultdict(list)
    for game, seat in games:
        rules, hit = game.record.rules, set[Cell]()
        theirs = {graded.shot: graded for graded in game.shots if graded.shot.seat != seat}
        for turn in turns_of(theirs):
            for shot in turn:
                luck[_zone(rules, shot.cell, hit)].append(theirs[shot].luck)
            hit.update(shot.cell for shot in turn if shot.result is not Result.MISS)
    for zone, habit in _PLACING.items():
        if sum(luck[zone]) > STANDARD_ERRORS * sqrt(sum(each**2 for each in luck[zone])):
            cost = sum(luck[zone]) / len(games)
            yield Habit(zone, cost, f"{habit}: {cost:.1f} more hits a game than the odds give.")


def _zone(rules: Rules, cell: Cell, hit: set[Cell]) -> str:
    row, column = cell
    if hit & {(row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)}:
        return "touching" if rules.ships_may_touch else ""
    return "edge" if row in (0, rules.height - 1) or column in (0, rules.width - 1) else "middle"


def _repeated(games: Sequence[_Seated]) -> Iterator[Habit]:
    """What an opponent would gain by opening on the squares that the player's earlier fleets used most."""
    used: defaultdict[Rules, Counter[Cell]] = defaultdict(Counter)
    gains = []
    for game, seat in games:
        if not game.shots:
            continue
        squares = [cell for ship in game.record.fleets[seat] for cell in ship.cells]
        before, empty_sea = used[game.record.rules], game.shots[0].heat
        if guesses := [cell for cell, _ in before.most_common(len(squares))]:
            gains.append(sum((cell in squares) - float(empty_sea[cell]) for cell in guesses))
        before.update(squares)
    if sum(gains) > STANDARD_ERRORS * sqrt(sum(gain**2 for gain in gains)):
        cost = sum(gains) / len(gains)
        favourites = max(used.values(), key=Counter.total).most_common(3)
        yield Habit(
            "repeats",
            cost,
            f"Uses the same squares again, such as {', '.join(str(cell) for cell, _ in favourites)}: "
            f"an opponent who opens on them gains {cost:.1f} hits a game.",
        )
