"""How a seat's lead from play and from luck grew, shot by shot. Each line has its own character."""

import math

from rich.text import Text

from salvo.cli.drawing.appearance import Appearance
from salvo.cli.drawing.coaching import MISTAKE, Review, signed

_AXIS_WIDTH = 6
_PLAY, _LUCK = "bold #6fdc8c", "bold #7cc4ff"


def draw_chart(
    review: Review, seat: int, appearance: Appearance, width: int, rows: int, at: int | None = None
) -> Text:
    """A title, `rows` of chart, and a row that marks the seat's mistakes. Shot `at` has an upright line."""
    splits = [split.seen_by(seat) for split in review.grade.running]
    last, columns = len(splits) - 1, _columns(width)
    values = [value for split in splits for value in (split.play, split.luck)]
    low, high = min(values), max(values)
    # A whole number of half hits to a row, with zero on a row of its own.
    step = max(1, math.ceil(2 * (high - low) / (rows - 1))) / 2
    while round(high / step) - round(low / step) >= rows:
        step += 0.5
    top = (round(high / step) + round(low / step) + rows - 1) // 2
    play, luck, level, upright = "#o-|" if appearance.ascii else "■o─│"

    def column_of(number: int) -> int:
        return round(number * (columns - 1) / max(1, last))

    grid = [[(level, "dim") if row == top else (" ", "")] * columns for row in range(rows)]
    for row in grid if at is not None else ():
        row[column_of(at or 0)] = upright, "#ffd75f"
    for column in range(columns):
        split = splits[shot_at(review, width, _AXIS_WIDTH + column)]
        grid[top - round(split.luck / step)][column] = luck, _LUCK
        grid[top - round(split.play / step)][column] = play, _PLAY
    below = [(" ", "")] * columns
    for number in review.mistakes_of(seat):
        below[column_of(number)] = "!", MISTAKE
    if at is not None:
        below[column_of(at)] = "^", "bold #ffd75f"
    now = splits[last if at is None else at]
    title = Text.assemble(
        f"Lead in hits {now.lead:+}:  ",
        (f"{play} play {signed(now.play)}  ", _PLAY),
        (f"{luck} luck {signed(now.luck)}  ", _LUCK),
        f"openings {signed(now.openings)}  ",
        ("! mistake", MISTAKE),
    )
    labels = [f"{(top - row) * step:+.{int(step % 1 > 0)}f}" if row != top else "0" for row in range(rows)]
    lines = [
        Text.assemble(f"{label:>{_AXIS_WIDTH - 1}} ", *row)
        for label, row in zip([*labels, ""], [*grid, below], strict=True)
    ]
    return Text("\n").join([title, *lines])


def shot_at(review: Review, width: int, x: int) -> int:
    """How many shots had been fired at this character of a chart."""
    share = min(1, max(0, (x - _AXIS_WIDTH) / (_columns(width) - 1)))
    return round(share * len(review.grade.shots))


def _columns(width: int) -> int:
    return max(2, width - _AXIS_WIDTH)
