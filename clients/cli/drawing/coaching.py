"""A graded game in words and pictures, for both ways of showing it.

Shots are numbered from 1 over both seats, as in a replay. A heat map shows no more than its seat knew.
"""

from collections.abc import Sequence

from rich.text import Text

from salvo._analysis.coach import GameGrade, Habits, ShotGrade
from salvo.cli.drawing.appearance import Appearance
from salvo.cli.drawing.boards import Squares, draw_key
from salvo.cli.drawing.narration import shot_call
from salvo.cli.drawing.square_marks import Mark, lengths_afloat, sea_marks
from salvo.cli.drawing.tables import table
from salvo.cli.text import one_line
from salvo.server.engine.records.positions import positions

HEAT_TILE = (4, 1)
MISTAKE = "bold #ff6b6b"
TERMS = """\
chance    how likely a square was to hold a ship, given all that the seat knew
accuracy  100, less the share of shots that was wasted on less likely squares
luck      hits, less the hits that the chances promised
play      the hits gained by wasting fewer shots than the opponent
openings  the rest of a lead: more shots, or likelier squares to choose from"""


class Review:
    def __init__(self, grade: GameGrade) -> None:
        self.grade, self.rules = grade, grade.record.rules
        self.names = [one_line(name) for name in grade.record.players]
        self._positions = positions(grade.record)

    def shot(self, number: int) -> ShotGrade:
        return self.grade.shots[number - 1]

    def shots_of(self, seat: int) -> list[int]:
        return [number for number, each in enumerate(self.grade.shots, 1) if each.shot.seat == seat]

    def mistakes_of(self, seat: int) -> list[int]:
        return [number for number in self.shots_of(seat) if self.shot(number).mistake]

    def heading(self) -> str:
        record = self.grade.record
        return one_line(f"Match {record.id}: {' against '.join(self.names)}, {self.rules.name} rules")

    def result(self) -> str:
        winner = self.grade.record.winner
        return ("" if winner is None else f"{self.names[winner]} won. ") + self.grade.verdict()

    def scores(self, width: int = 79) -> list[str]:
        """Where the names need the room, mistakes go by their mark on the chart."""
        mistakes = (
            "mistakes" if max(map(len, self.names)) + len("  accuracy  -10.0  mistakes") <= width else "!"
        )
        name_width = width - len("  accuracy  -10.0  10")
        return table(
            [
                {
                    "": name if len(name) <= name_width else f"{name[: name_width - 1]}~",
                    "accuracy": None if seat.accuracy is None else f"{seat.accuracy:.0f}",
                    "luck": signed(seat.luck),
                    mistakes: seat.mistakes,
                }
                for name, seat in zip(self.names, self.grade.seats, strict=True)
            ]
        )

    def heat(self, number: int) -> Squares:
        graded = self.shot(number)
        marks = sea_marks(self._positions[self._before_turn(number)], 1 - graded.shot.seat)
        return {
            cell: float(graded.heat[cell]) if mark in (Mark.OPEN, Mark.SHIP) else mark
            for cell, mark in marks.items()
        }

    def afloat(self, number: int) -> list[int]:
        return lengths_afloat(self._positions[self._before_turn(number)], 1 - self.shot(number).shot.seat)

    def _before_turn(self, number: int) -> int:
        """A volley is named before any of it lands."""
        while number > 1 and self.shot(number - 1).shot.more:
            number -= 1
        return number - 1

    def call(self, number: int, appearance: Appearance) -> str:
        shot = self.shot(number).shot
        square = appearance.lettered(shot.cell) + " (automatic)" * shot.automatic
        words = f"{self.names[shot.seat]} fires at {square}: {shot_call(self.rules, shot, appearance)}"
        return one_line(f"Shot {number} of {len(self.grade.shots)}: {words}")

    def odds(self, number: int, appearance: Appearance) -> str:
        graded = self.shot(number)
        best = f"the best was {_percent(graded.best_chance)}, at {appearance.lettered(graded.best_at)}"
        margin = "" if graded.exact else f" (within {max(0.1, 100 * graded.error):.1f} points)"
        rank = "the best there was" if graded.chance >= graded.best_chance - 1e-9 else best
        return f"Chance {_percent(graded.chance)}{margin}; {rank}."

    def mistake(self, number: int, appearance: Appearance) -> Text:
        reason = self.shot(number).reason
        return Text.assemble(("Mistake: ", MISTAKE), f"{appearance.lettered(reason)}.") if reason else Text()

    def key(self, appearance: Appearance) -> Text:
        marks = [Mark.MISS, Mark.HIT, Mark.SUNK, *[Mark.WATER] * self.rules.mark_water]
        return Text.assemble("% chance  !! sure  [ ] shot  > < best  ", draw_key(marks, appearance))


def next_after(numbers: Sequence[int], at: int, step: int) -> int | None:
    """The first of these shots after `at`, or with a `step` of -1 the last before it."""
    return next((number for number in numbers[::step] if (number - at) * step > 0), None)


def signed(hits: float) -> str:
    return f"{round(hits, 1) + 0.0:+.1f}"


def habit_lines(found: Habits, appearance: Appearance) -> list[str]:
    accuracy = "no shot judged" if found.accuracy is None else f"accuracy {found.accuracy:.0f}"
    games = f"{found.games:,} game{'s' * (found.games != 1)}"
    lines = [f"{one_line(found.player)} in {games}: {accuracy}, luck {signed(found.luck)} hits a game."]
    for title, habits in (("Firing", found.firing), ("Placing", found.placing)):
        lines.append(f"  {title}:" if habits else f"  {title}: these games show no costly habit.")
        lines += [f"    {rank}. {appearance.lettered(each.words)}" for rank, each in enumerate(habits, 1)]
    return lines


def _percent(chance: float) -> str:
    return "under 1%" if 0 < chance < 0.005 else f"{chance:.0%}"
