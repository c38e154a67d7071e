import pytest

from salvo._analysis.coach import grade
from salvo.cli.drawing.appearance import Appearance
from salvo.cli.drawing.coaching import Review
from salvo.cli.drawing.lead_chart import draw_chart
from salvo.server.engine.records.reader import read_record
from support.game_logs import record_of
from support.pond import POND


@pytest.mark.parametrize("seed", range(8))
def test_play_runs_from_zero_to_its_total_on_the_scale_shown(seed):
    review, seat = Review(grade(read_record(record_of(POND, seed=seed)))), seed % 2
    _, *rows, marks = draw_chart(review, seat, Appearance(ascii=True), 70, 4 + seed).plain.split("\n")
    levels = [float(row[:6]) for row in rows]
    assert len(rows) == 4 + seed and {len(row) for row in rows} == {70}
    [start], [end] = ([float(row[:6]) for row in rows if row[column] == "#"] for column in (6, -1))
    assert start == 0 and abs(end - review.grade.split.seen_by(seat).play) <= (levels[0] - levels[1]) / 2
    assert marks.count("!") == review.grade.seats[seat].mistakes
